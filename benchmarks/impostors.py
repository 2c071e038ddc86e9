"""False matches and false non-matches at the default threshold, for each kind of print.

No print here had a part in the calibration, and the small and blurred ones are made in other
ways than those that it was fitted on.
"""

from collections import defaultdict
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from data import arguments

import edgefq
from edgefq.evaluation.datasets import LabelledImage, read_dataset
from edgefq.evaluation.trials import PairScores, choose_pairs, score_pairs
from edgefq_training.shipped.scoring.conditions import CONDITIONS, Original

IMPOSTOR_PAIRS = 160_000  # so that 100,000 remain of each kind, after refusals


def middle(gray: np.ndarray, side: int) -> np.ndarray:
    top, left = (max((each - side) // 2, 0) for each in gray.shape)
    return gray[top : top + side, left : left + side]


def defocused(gray: np.ndarray, radius: int) -> np.ndarray:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2).astype(np.float32)
    return cv2.filter2D(gray, -1, disc / disc.sum())


KINDS = {
    "whole": lambda x, rng: x.gray,
    "160 to 256 px": lambda x, rng: middle(x.gray, rng.integers(160, 257)),
    "208 px": lambda x, rng: middle(x.gray, 208),
    "blurred by 3 px": lambda x, rng: cv2.GaussianBlur(x.gray, (0, 0), 3),
    "defocused": lambda x, rng: defocused(x.gray, rng.integers(4, 6)),
    "rendered as photos": CONDITIONS["photo"],
}
MIXED = [("whole", "160 to 256 px"), ("whole", "blurred by 3 px"), ("whole", "rendered as photos")]


def template(matcher: edgefq.Matcher, image: object) -> edgefq.Template | None:
    try:
        return matcher.template(image)
    except edgefq.NoFingerError:
        return None


def report(name: str, matcher: edgefq.Matcher, trial: PairScores, live: np.ndarray) -> None:
    """A refused image counts in the FNMR, and is left out of the impostor pairs."""
    impostors = trial.scores[~trial.mated & (trial.scores >= 0)]
    mates = trial.scores[trial.mated & live]
    false = (impostors >= matcher.threshold()).sum()
    print(
        f"{name}: {false} of {len(impostors)} impostor pairs match, "
        f"{1e4 * false / len(impostors):.1f} in 10,000, the highest at {impostors.max():.1f}; "
        f"FNMR {(mates < matcher.threshold()).mean():.1%}, {(mates < 0).mean():.1%} by refusal",
        flush=True,
    )


def report_small_gallery(matcher: edgefq.Matcher, images: list, templates: list) -> None:
    """Each small print is sought among all the others. A match of another finger is false."""
    entries = [(image.finger, x) for image, x in zip(images, templates, strict=True) if x]
    with (
        TemporaryDirectory() as folder,
        edgefq.Gallery(Path(folder, "small.db"), model=matcher.runtime) as gallery,
    ):
        gallery.add_many(entries)
        for fpir in (1e-2, 1e-3):
            false = sum(
                any(hit.is_match and hit.id != finger for hit in gallery.search(x, fpir=fpir))
                for finger, x in entries
            )
            print(f"a gallery of small prints, fpir {fpir}: {false} of {len(entries)} searches")


def named(images: list[LabelledImage], source: str) -> list[LabelledImage]:
    return [replace(image, finger=f"{source}/{image.finger}") for image in images]


def report_prints(matcher: edgefq.Matcher, data: Path) -> None:
    # The two FVC2000 sets show the same fingers.
    sets = {x: "2000" if "2000" in x.name else x.name for x in sorted((data / "prints").iterdir())}
    images = [x for folder, source in sets.items() for x in named(read_dataset(folder), source)]
    live_scans = len(images)
    images += [x for x in read_dataset(data / "minex3") if x.split == "test"]
    templates = {kind: [] for kind in KINDS}
    for number, image in enumerate(images):
        original, rng = Original(image), np.random.default_rng([2027, number])
        for kind, draw in KINDS.items():
            templates[kind].append(template(matcher, draw(original, rng)))

    pairs = choose_pairs(images, non_mated=IMPOSTOR_PAIRS)
    folders = np.array([image.path.parent.name for image in images])[pairs]
    one_sensor = (folders[:, 0] == folders[:, 1]) & (pairs < live_scans).all(1)
    for first, second in [(kind, kind) for kind in KINDS] + MIXED:
        both = templates[first] + templates[second]
        scores = score_pairs(both, matcher.scorer.score, np.add(pairs, (0, len(images))).tolist())
        name = first if first == second else f"{first} against {second}"
        report(name, matcher, PairScores.of(images, pairs, scores), one_sensor)
    report_small_gallery(matcher, images, templates["160 to 256 px"])


def report_photos(matcher: edgefq.Matcher, photos: Path) -> None:
    """Within the two labelled sets, and between any two sets, which show different people."""
    labelled = ("fingertips", "fingertips_contact", "macro")
    rows = [
        (folder.name, path.stem.rpartition("_")[0], template(matcher, path))
        for folder in sorted(photos.iterdir())
        for path in sorted(folder.glob("*_*.*"))
    ]
    scores = defaultdict(list)
    for (one, finger, a), (other, mate, b) in combinations(rows, 2):
        one_person = other.startswith(one)
        if one_person and (one not in labelled or one == "fingertips_contact"):
            continue
        group = f"{one} against {other}" if one_person and finger == mate else "impostors"
        scores[group].append(matcher.compare(a, b).score if a and b else -1)
    impostors = np.array([score for score in scores.pop("impostors") if score >= 0])
    false = (impostors >= matcher.threshold()).sum()
    print(f"real photos: {false} of {len(impostors)} impostor pairs, at most {impostors.max():.1f}")
    for name, mates in scores.items():
        missed = sum(score < matcher.threshold() for score in mates)
        print(f"{name}: {missed} of {len(mates)} mated pairs fail, the lowest at {min(mates):.1f}")


if __name__ == "__main__":
    data, settings = arguments(__doc__)
    matcher = edgefq.Matcher(**settings, threads=1)
    report_photos(matcher, data / "photos")
    report_prints(matcher, data)
