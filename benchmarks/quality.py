"""How well scores, advice and block maps do on real prints and photos."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from data import ScoredSet, arguments, print_sets, scored_set

import edgefq
from edgefq.evaluation.discard import utility
from edgefq.evaluation.quality_trial import OWN_MEASURES, measure_images
from edgefq.evaluation.trials import enrol, score_pairs
from edgefq.images import read_frame

ADVICE = {"blur": "BLURRY", "dark": "TOO_DARK", "glare": "GLARE"}


def report_utility(assessor: edgefq.Assessor, sets: list[ScoredSet], title: str) -> None:
    qualities = []
    for each in sets:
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
        both = utility(trials["bozorth3"] + trials["sourceafis"])
        print(f"{title}, {measure}: utility {both:.3f} ({apart})")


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
    for low, high in pairwise((0, assessor.threshold, 40, 50, 60, 70, 101)):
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
    for folder in ("closeups", "cluttered", "hands", "fingertips"):
        groups: dict[str, list[edgefq.Assessment]] = {}
        for path in sorted((photos / folder).glob("*.jpg")):
            condition = "all" if folder == "fingertips" else path.stem.partition("_")[0]
            groups.setdefault(condition, []).append(assessor.assess(path))
        for condition, results in groups.items():
            scores = [result.score for result in results if result.score is not None] or [None]
            refused = [result for result in results if not result.acceptable]
            named = sum(ADVICE.get(condition) in result.feedback for result in refused)
            print(
                f"{folder} {condition}: {len(results)} photos, "
                f"tips {dict(Counter(len(result.fingers) for result in results))}, "
                f"scores {min(scores)} to {max(scores)}, {len(refused)} not acceptable, "
                f"{named} with the condition named, "
                f"first advice {dict(Counter(result.feedback[0].value for result in refused))}"
            )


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
    report_meaning(assessor, sets, edgefq.Matcher(**settings))
    report_block_maps(sets)
    report_photos(assessor, data / "photos")
    for periods in (0.5, 0.75):
        report_blurring(assessor, data / "photos", periods)
