"""The matcher's and the enhancer's error rates on real prints and photos."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from data import ScoredSet, arguments, print_sets, scored_set

import edgefq
from edgefq.datasets import LabelledImage, read_dataset
from edgefq.evaluation.nbis import Nbis, bozorth3
from edgefq.evaluation.trials import Enrolled, choose_pairs, enrol, score_pairs
from edgefq.evaluation.verification import ErrorCurve

MATED_SHARE = 0.25  # the pre-training paper's protocol: one mated pair to three non-mated


def rates(name: str, curves: list[ErrorCurve]) -> None:
    eers, misses = [100 * c.eer for c in curves], [100 * c.fnmr_at(1e-3) for c in curves]
    by_set = f" (EER by set {np.round(eers, 1)})" if len(curves) > 1 else ""
    print(f"{name}: EER {np.mean(eers):.2f} %, FNMR {np.mean(misses):.1f} %{by_set}")


def without_options(matcher: edgefq.Matcher, images: list[LabelledImage]) -> list[Enrolled]:
    return enrol(matcher, [replace(image, dpi=None) for image in images])


def cosines(enrolled: list[Enrolled], pairs: np.ndarray) -> np.ndarray:
    vectors = np.array([e.template.embedding if e.template else np.zeros(512) for e in enrolled])
    return (vectors @ vectors.T)[tuple(pairs.T)]


def report_prints(matcher: edgefq.Matcher, sets: list[ScoredSet], minex: ScoredSet) -> None:
    enrolled = [without_options(matcher, each.images) for each in sets]
    scores = [
        score_pairs(matcher, e, e, s.pairs).scores for e, s in zip(enrolled, sets, strict=True)
    ]
    rates("prints", [ErrorCurve.of(x, s.mated) for x, s in zip(scores, sets, strict=True)])
    for peer in sets[0].peers:
        rates(f"prints, {peer}", [ErrorCurve.of(each.peers[peer], each.mated) for each in sets])
    print("refused:", sum(e.template is None for each in enrolled for e in each))
    mated = np.concatenate([each.mated for each in sets])
    default_threshold("prints", matcher, np.concatenate(scores), mated)

    held = without_options(matcher, [image for image in minex.images if image.split == "test"])
    trial = score_pairs(matcher, held, held, choose_pairs(held, held))
    rates("minex3 test split", [ErrorCurve.of(trial.scores, trial.mated)])
    default_threshold("minex3 test split", matcher, trial.scores, trial.mated)

    # The embedding's threshold is set on other prints than it is judged on.
    held_curve = ErrorCurve.of(cosines(held, choose_pairs(held, held)), trial.mated)
    found = np.concatenate([cosines(e, s.pairs) for e, s in zip(enrolled, sets, strict=True)])
    own_curve = ErrorCurve.of(found, mated)
    for source, curve in (("minex3's test split", held_curve), ("these prints", own_curve)):
        right = (found >= curve.most_accurate_threshold(MATED_SHARE)) == mated
        accuracy = MATED_SHARE * right[mated].mean() + (1 - MATED_SHARE) * right[~mated].mean()
        print(f"embedding alone, threshold from {source}: accuracy {accuracy:.3f}")


def default_threshold(
    name: str, matcher: edgefq.Matcher, scores: np.ndarray, mated: np.ndarray
) -> None:
    matched = scores >= matcher.threshold()
    print(
        f"{name} at the default threshold: {matched[~mated].sum()} of {(~mated).sum()} strangers "
        f"match, FNMR {1 - matched[mated].mean():.1%}"
    )


def report_photos(matcher: edgefq.Matcher, photos: Path) -> None:
    tips = enrol(matcher, read_dataset(photos / "fingertips"))
    prints = enrol(matcher, read_dataset(photos / "fingertips_contact"))
    for name, references in (("photo to photo", tips), ("photo to contact", prints)):
        trial = score_pairs(matcher, tips, references, choose_pairs(tips, references))
        rates(name, [ErrorCurve.of(trial.scores, trial.mated)])
        default_threshold(name, matcher, trial.scores, trial.mated)


def report_enhancement(enhancer: edgefq.Enhancer, sets: list[ScoredSet]) -> None:
    def minutiae(image: LabelledImage) -> object:
        try:
            return Nbis().extract(enhancer.enhance(image.path))
        except edgefq.NoFingerError:
            return None

    curves = []
    for each in sets:
        found = [minutiae(image) for image in each.images]
        scores = np.array([bozorth3(found[a], found[b]) for a, b in each.pairs])
        curves.append(ErrorCurve.of(scores, each.mated))
    rates("prints, bozorth3 after the enhancer", curves)


if __name__ == "__main__":
    data, settings = arguments(__doc__)
    matcher, sets = edgefq.Matcher(**settings), print_sets(data)
    report_prints(matcher, sets, scored_set(data / "minex3"))
    report_photos(matcher, data / "photos")
    report_enhancement(edgefq.Enhancer(**settings), sets)
