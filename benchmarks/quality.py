"""How well scores, advice and block maps do on real prints and photos."""

from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from data import ScoredSet, arguments, print_sets

import edgefq
from edgefq.evaluation.discard import utility
from edgefq.evaluation.verification import ErrorCurve
from edgefq.frame import read_frame

ADVICE = {"blur": "BLURRY", "dark": "TOO_DARK", "glare": "GLARE"}


def report_utility(assessor: edgefq.Assessor, sets: list[ScoredSet]) -> None:
    results = [list(assessor.assess_many(image.path for image in each.images)) for each in sets]
    ours = [np.array([-1 if r.score is None else r.score for r in each]) for each in results]
    for name, qualities in (("edgefq", ours), ("NFIQ2", [each.nfiq2 for each in sets])):
        trials = {"bozorth3": [], "sourceafis": []}
        for each, quality in zip(sets, qualities, strict=True):
            for judge, judged in trials.items():
                threshold = ErrorCurve.of(each.peers[judge], each.mated).threshold_at(1e-3)
                failed = each.peers[judge][each.mated] < threshold
                judged.append((failed, quality[each.pairs[each.mated]].min(1)))
        apart = ", ".join(f"{judge} {utility(judged):.3f}" for judge, judged in trials.items())
        print(
            f"utility, {name}: {utility(trials['bozorth3'] + trials['sourceafis']):.3f} ({apart})"
        )
    print(
        "prints (kind, acceptable):", Counter((r.kind, r.acceptable) for rs in results for r in rs)
    )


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
        pixels = read_frame(path).pixels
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
    report_utility(assessor, sets)
    report_block_maps(sets)
    report_photos(assessor, data / "photos")
    for periods in (0.5, 0.75):
        report_blurring(assessor, data / "photos", periods)
