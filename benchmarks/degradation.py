"""How the score and its map follow changes to real captures, beside NFIQ2 and edge sharpness."""

import tempfile
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from data import arguments, print_sets, score_bands, utility_with_interval

import edgefq
from edgefq.evaluation.datasets import LabelledImage, read_dataset
from edgefq.evaluation.discard import Discarding
from edgefq.evaluation.nbis import bozorth3
from edgefq.evaluation.quality_trial import NIST_MEASURES, OWN_MEASURES, measure_images
from edgefq.evaluation.trials import PairScores, choose_pairs, enrol, finger_numbers, score_pairs

RIDGES_ACROSS = 45  # of these photos, which are cropped to the tip


def blurred(image, periods):
    return cv2.GaussianBlur(image, (0, 0), periods * image.shape[1] / RIDGES_ACROSS)


def shaken(image, periods):
    length = round(periods * image.shape[1] / RIDGES_ACROSS / 2**0.5)
    return cv2.filter2D(image, -1, np.eye(length) / length)


def noisy(image, deviation):
    noise = np.random.default_rng(0).normal(0, deviation, (*image.shape[:2], 1))
    return (image + noise).clip(0, 255).astype(np.uint8)


def glaring(image, radius):
    y, x = np.indices(image.shape[:2]) / image.shape[1] - [[[0.6]], [[0.5]]]
    light = 400 * np.exp(-(x * x + y * y) / (2 * radius**2))
    return (image + light[..., None]).clip(0, 255).astype(np.uint8)


def further(image, width):
    scale = width / image.shape[1]
    return cv2.resize(image, None, None, scale, scale, cv2.INTER_AREA)


def compressed(image, quality):
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], -1)


def turned(image, degrees):
    size = np.array(image.shape[1::-1])
    matrix = cv2.getRotationMatrix2D((size - 1) / 2, degrees, 1)
    enlarged = np.rint(abs(matrix[:, :2]) @ size).astype(int)
    matrix[:, 2] += (enlarged - size) / 2
    ground = np.median(np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]]), 0)
    return cv2.warpAffine(image, matrix, enlarged, flags=cv2.INTER_CUBIC, borderValue=ground)


DEGRADATIONS = {
    "blur": (blurred, (0.15, 0.3, 0.45, 0.6)),
    "motion": (shaken, (0.5, 1, 1.5, 2.5)),
    "noise": (noisy, (10, 20, 40, 70)),
    "glare": (glaring, (0.08, 0.16, 0.24, 0.32)),
    "distance": (further, (240, 170, 120, 85)),
    "compression": (compressed, (20, 10, 5, 2)),
}
HARMLESS = {
    "turned 30": lambda image: turned(image, 30),
    "turned 90": np.rot90,
    "turned 180": lambda image: np.rot90(image, 2),
    "mirrored": np.fliplr,
    "JPEG 85": lambda image: compressed(image, 85),
}


def report_degradations(assessor, matcher, originals: list[LabelledImage], scratch: Path) -> None:
    """Each degraded photo is a probe against the untouched other photos of its finger.

    The matchers' thresholds come from the non-mated pairs of untouched photos.
    """
    count, images = len(originals), list(originals)
    for name, (degrade, levels) in DEGRADATIONS.items():
        for level in levels:
            for image in originals:
                path = scratch / f"{name}-{level}-{image.path.stem}.bmp"
                cv2.imwrite(str(path), degrade(cv2.imread(str(image.path)), level))
                images.append(replace(image, path=path))
    measures = NIST_MEASURES | OWN_MEASURES
    qualities, minutiae, _ = measure_images(assessor, images, measures, "photo", with_minutiae=True)
    templates = [enrol(matcher, image, "photo") for image in images]

    pairs = choose_pairs(originals)
    mated = pairs[PairScores.of(originals, pairs, np.zeros(len(pairs))).mated]
    mated = np.concatenate([mated, mated[:, ::-1]])
    mated = np.concatenate([mated + np.array([at, 0]) for at in range(0, len(images), count)])
    failed = {}
    for judge, both in {
        "edgefq": (templates, matcher.scorer.score),
        "bozorth3": (minutiae, bozorth3),
    }.items():
        threshold = PairScores.of(originals, pairs, score_pairs(*both, pairs)).curve.threshold_at(
            1e-3
        )
        failed[judge] = score_pairs(*both, mated) < threshold

    def utilities(chosen: np.ndarray, matchers) -> str:
        lower = {name: quality[mated[chosen]].min(1) for name, quality in qualities.items()}
        trials = {k: [Discarding(failed[j][chosen], x) for j in matchers] for k, x in lower.items()}
        fingers = [finger_numbers(images)[mated[chosen, 0]]] * len(matchers)
        return ", ".join(f"{k} {utility_with_interval(x, fingers)}" for k, x in trials.items())

    means = np.maximum(qualities["edgefq"], 0).reshape(-1, count).mean(1)
    step = mated[:, 0] // count
    for number, name in enumerate(DEGRADATIONS):
        steps = [0, *range(4 * number + 1, 4 * number + 5)]
        print(f"{name}: scores {means[steps].round(1)}; {utilities(np.isin(step, steps), failed)}")
    for judge in failed:
        print(f"all, by {judge} (FNMR {failed[judge].mean():.0%}): {utilities(step >= 0, [judge])}")
    print(f"all, by both: {utilities(step >= 0, failed)}")
    for low, high in pairwise(score_bands(assessor)):
        lower = np.maximum(qualities["edgefq"][mated].min(1), 0)
        band = (lower >= low) & (lower < high)
        rates = ", ".join(f"{judge} {x[band].mean():.0%}" for judge, x in failed.items())
        print(f"scores {low:g} to {high - 1:g}: {band.sum()} pairs, FNMR {rates}")


def report_harmless(assessor, title: str, paths: list[Path]) -> None:
    images = [cv2.imread(str(path)) for path in paths]

    def scores(change) -> np.ndarray:
        return np.array([assessor.assess(change(x), color="bgr").score or 0 for x in images])

    before = scores(np.asarray)
    moves = {name: abs(scores(change) - before).mean() for name, change in HARMLESS.items()}
    print(f"{title}:", ", ".join(f"{name} {move:.1f}" for name, move in moves.items()))


def report_maps(assessor, title: str, paths: list[Path]) -> None:
    """A disc of 0.4 finger widths is blurred or covered. Elsewhere starts 0.15 widths from it."""
    changes = {"blurred": [], "covered": []}
    for image in (cv2.imread(str(path)) for path in paths):
        finger = assessor.assess(image, color="bgr").fingers[0]
        centre, width = (
            finger.crop_to_image @ (112, 130, 1),
            240 * np.hypot(*finger.crop_to_image[0, :2]),
        )
        distance = np.hypot(*(np.indices(image.shape[:2])[::-1] - centre[:, None, None])) / width
        before, on_finger = in_image(finger, distance.shape)
        inside, elsewhere = on_finger & (distance < 0.15), on_finger & (distance > 0.35)
        fills = {"blurred": cv2.GaussianBlur(image, (0, 0), width / 40), "covered": np.uint8(110)}
        for name, fill in fills.items():
            result = assessor.assess(np.where(distance[..., None] < 0.2, fill, image), color="bgr")
            if not result.fingers:  # too little is left of a small print
                continue
            after, still_on = in_image(result.fingers[0], distance.shape)
            moved = abs(after - before)[elsewhere & still_on].mean()
            changes[name].append((before[inside].mean(), after[inside].mean(), moved))
    for name, rows in changes.items():
        before, after, moved = np.nanmean(rows, 0)  # a small print has no elsewhere
        print(f"{title}, {name}: from {before:.2f} to {after:.2f}; elsewhere {moved:.3f}")


def in_image(finger: edgefq.Finger, shape) -> tuple[np.ndarray, np.ndarray]:
    inner = cv2.erode(finger.mask.view(np.uint8), np.ones((25, 25), np.uint8), borderValue=0)
    planes = (cv2.resize(finger.quality_map, finger.crop.shape[::-1]), inner)
    quality, mask = (cv2.warpAffine(x, finger.crop_to_image, shape[::-1]) for x in planes)
    return quality, mask > 0


if __name__ == "__main__":
    data, settings = arguments(__doc__)
    assessor, tips = edgefq.Assessor(**settings), read_dataset(data / "photos" / "fingertips")
    groups = {
        "fingertips": [image.path for image in tips],
        "closeups": sorted((data / "photos" / "closeups").glob("[gd]*.jpg")),
        "prints": [image.path for each in print_sets(data) for image in each.images][::5],
    }
    for title, paths in groups.items():
        report_harmless(assessor, title, paths)
    for title in ("fingertips", "prints"):
        report_maps(assessor, title, groups[title])
    with tempfile.TemporaryDirectory() as scratch:
        report_degradations(assessor, edgefq.Matcher(**settings), tips, Path(scratch))
