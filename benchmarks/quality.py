"""How well scores, advice and block maps do on real prints and photos."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from itertools import combinations, pairwise
from pathlib import Path

import cv2
import numpy as np
from data import (
    ScoredSet,
    arguments,
    print_sets,
    score_bands,
    scored_set,
    share,
    utility_with_interval,
)

import edgefq
from edgefq.evaluation.discard import utility
from edgefq.evaluation.quality_trial import OWN_MEASURES, measure_images
from edgefq.evaluation.trials import enrol, finger_numbers, score_pairs
from edgefq.images import read_frame

ADVICE = {"blur": "BLURRY", "dark": "TOO_DARK", "glare": "GLARE"}


def report_utility(assessor: edgefq.Assessor, sets: list[ScoredSet], title: str) -> None:
    qualities, fingers = [], []
    for number, each in enumerate(sets):
        pairs = each.peers["bozorth3"]
        own = finger_numbers(each.images)[pairs.pairs[pairs.mated, 0]]
        fingers.append(own + (fingers[number - 1].max() + 1 if number else 0))
        images = [replace(image, dpi=None) for image in each.images]
        qualities.append(measure_images(assessor, images, OWN_MEASURES)[0] | {"NFIQ2": each.nfiq2})
    for measure in qualities[0]:
        trials = {
            judge: [
                each.peers[judge].discarding(quality[measure], 1e-3)
                for each, quality in zip(sets, qualities, strict=True)
            ]
            for judge in sets[0].peers
        }
        apart = "; ".join(
            f"{judge} {utility(judged):.3f}, pAUC {np.mean([x.area() for x in judged]):.5f}"
            for judge, judged in trials.items()
        )
        both = utility_with_interval(trials["bozorth3"] + trials["sourceafis"], 2 * fingers)
        print(f"{title}, {measure}: utility {both} ({apart})")


def report_meaning(assessor: edgefq.Assessor, sets: list[ScoredSet], own: edgefq.Matcher) -> None:
    """Each mated pair counts under the lower of its two scores."""
    lower, failed = [], defaultdict(list)
    for each in sets:
        scores = np.array([assessor.assess(image.path).score or 0 for image in each.images])
        pairs = each.peers["bozorth3"].pairs[each.peers["bozorth3"].mated]
        lower += scores[pairs].min(1).tolist()
        templates = [enrol(own, image) for image in each.images]
        failed["edgefq"] += list(score_pairs(templates, own.scorer.score, pairs) < own.threshold())
        for judge in ("bozorth3", "sourceafis"):
            failed[judge] += each.peers[judge].failed(1e-3).tolist()
    for low, high in pairwise(score_bands(assessor)):
        if (band := (np.array(lower) >= low) & (np.array(lower) < high)).any():
            rates = ", ".join(f"{k} {np.mean(x, where=band):.1%}" for k, x in failed.items())
            print(f"scores {low:g} to {high - 1:g}: {band.sum()} mated pairs, FNMR {rates}")


def report_block_maps(sets: list[ScoredSet]) -> None:
    ours, theirs = [], []
    for each in sets:
        maps = np.load(each.folder / "mindtct_maps.npz")
        ours += [edgefq.block_map(image.path).grades.ravel() >= 2 for image in each.images]
        theirs += [maps[image.path.name].ravel() >= 2 for image in each.images]
    a, b = np.concatenate(ours), np.concatenate(theirs)
    chance = a.mean() * b.mean() + (1 - a.mean()) * (1 - b.mean())
    ratios = np.array([[each.mean() for each in maps] for maps in (ours, theirs)])
    by_set = " ".join(f"{np.corrcoef(part)[0, 1]:.2f}" for part in np.split(ratios, len(sets), 1))
    print(f"block map: kappa {((a == b).mean() - chance) / (1 - chance):.3f}, ", end="")
    print(f"correlation of ratios {np.corrcoef(ratios)[0, 1]:.3f} (by set {by_set})")


def report_photos(assessor: edgefq.Assessor, photos: Path) -> None:
    named, clear = [], []
    for folder in ("closeups", "cluttered", "thumbs", "hands", "fingertips", "macro"):
        groups: dict[str, list[edgefq.Assessment]] = {}
        for path in sorted((photos / folder).glob("*.jpg")):
            condition = "all" if folder in ("fingertips", "macro") else path.stem.partition("_")[0]
            groups.setdefault(condition, []).append(assessor.assess(path))
        for condition, results in groups.items():
            scores = [result.score for result in results if result.score is not None] or [None]
            first = [result.feedback[0].value for result in results if not result.acceptable]
            print(
                f"{folder} {condition}: {len(results)} photos, "
                f"tips {dict(Counter(len(result.fingers) for result in results))}, "
                f"scores {min(scores)} to {max(scores)}, {len(results) - len(first)} acceptable, "
                f"{sum(result.enrollable for result in results)} enrollable, "
                f"first advice {dict(Counter(first))}"
            )
            if condition == "all":
                clear += [result.acceptable for result in results]
            elif condition in ADVICE and folder != "hands":
                named += [hint == ADVICE[condition] for hint in first]
    print(f"photos with clear ridges that are acceptable: {share(clear)}")
    print(f"refusals whose first hint names the publisher's condition: {share(named)}")


def mated_photos(photos: Path) -> dict[str, list[tuple[Path, Path]]]:
    """That `closeups` show one finger, and which of `cluttered` are mates, is model-labelled."""

    def by_name(folder: str) -> list[tuple[Path, Path]]:
        pairs = combinations(sorted((photos / folder).glob("*.jpg")), 2)
        return [(a, b) for a, b in pairs if a.stem.partition("_")[0] == b.stem.partition("_")[0]]

    cluttered = photos / "cluttered"
    return {
        "fingertips": by_name("fingertips"),
        "macro": by_name("macro"),
        "closeups": list(combinations(sorted(photos.glob("closeups/[gd]*.jpg")), 2)),
        "cluttered": [(cluttered / f"good_{n}.jpg", cluttered / f"glare_{n}.jpg") for n in "1234"],
    }


def report_enrolment(assessor: edgefq.Assessor, matcher: edgefq.Matcher, photos: Path) -> None:
    """Of the mated photos of which one is enrollable and the other acceptable."""
    assess, template, failed = cache(assessor.assess), cache(matcher.template), []
    for folder, pairs in mated_photos(photos).items():
        own = [
            not matcher.compare(*map(template, pair)).is_match
            for pair in pairs
            if all(assess(x).acceptable for x in pair) and any(assess(x).enrollable for x in pair)
        ]
        print(f"{folder}: {sum(own)} of {len(own)} such pairs fail, of {len(pairs)} in all")
        failed += own
    print(f"an enrollable photo and an acceptable mate fail to match: {share(failed)}")


def report_blurring(assessor: edgefq.Assessor, photos: Path, periods: float) -> None:
    """Half a period leaves traces of a finger's coarsest ridges; three quarters leaves none."""
    losses = []
    for path in [*photos.glob("closeups/good*"), *photos.glob("fingertips/*.jpg")]:
        pixels = read_frame(path).rgb()
        sharp = assessor.assess(pixels, color="rgb")
        if sharp.acceptable:
            measures = sharp.fingers[0].measures
            blurred = cv2.GaussianBlur(
                pixels, (0, 0), (measures.ridge_period or measures.width / 40) * periods
            )
            losses.append(sharp.score - (assessor.assess(blurred, color="rgb").score or 0))
    print(
        f"a Gaussian of {periods} ridge periods costs {len(losses)} acceptable photos "
        f"{min(losses)} to {max(losses)} points; {sum(loss < 20 for loss in losses)} lose under 20"
    )


if __name__ == "__main__":
    data, settings = arguments(__doc__)
    assessor, sets = edgefq.Assessor(**settings), print_sets(data)
    report_utility(assessor, sets, "prints")
    report_utility(assessor, [scored_set(data / "photos" / "fingertips")], "fingertips")
    report_meaning(assessor, sets, matcher := edgefq.Matcher(**settings))
    report_enrolment(assessor, matcher, data / "photos")
    report_block_maps(sets)
    report_photos(assessor, data / "photos")
    for periods in (0.5, 0.75):
        report_blurring(assessor, data / "photos", periods)
