"""The matcher's and the enhancer's error rates on real prints and photos."""

from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
from data import ScoredSet, arguments, print_sets

import edgefq
from edgefq.evaluation.datasets import LabelledImage, read_dataset
from edgefq.evaluation.nbis import Nbis, bozorth3
from edgefq.evaluation.trials import PairScores, choose_pairs, enrol, score_pairs
from edgefq.evaluation.verification import ErrorCurve

MATED_SHARE = 0.25  # the pre-training paper's protocol: one mated pair to three non-mated


def rates(name: str, curves: list[ErrorCurve]) -> None:
    eers, misses = [100 * c.eer for c in curves], [100 * c.fnmr_at(1e-3) for c in curves]
    by_set = f" (EER by set {np.round(eers, 1)})" if len(curves) > 1 else ""
    print(f"{name}: EER {np.mean(eers):.2f} %, FNMR {np.mean(misses):.1f} %{by_set}")


def trials(matcher: edgefq.Matcher, images: list[LabelledImage], pairs: np.ndarray):
    """By the full comparison and by the embedding alone, from the raw files with no option set."""
    templates = [enrol(matcher, replace(image, dpi=None)) for image in images]
    return [
        PairScores.of(images, pairs, score_pairs(templates, compare, pairs))
        for compare in (matcher.scorer.score, lambda a, b: a.embedding @ b.embedding)
    ]


def pooled(parts: list[PairScores]) -> PairScores:
    return PairScores(*map(np.concatenate, zip(*map(astuple, parts), strict=True)))


def report_prints(
    matcher: edgefq.Matcher, sets: list[ScoredSet], minex: list[LabelledImage]
) -> None:
    both = [trials(matcher, each.images, each.peers["bozorth3"].pairs) for each in sets]
    full, by_embedding = zip(*both, strict=True)
    rates("prints", [each.curve for each in full])
    for peer in sets[0].peers:
        rates(f"prints, {peer}", [each.peers[peer].curve for each in sets])
    default_threshold("prints", matcher, pooled(full))

    held = [image for image in minex if image.split == "test"]
    trial, held_by_embedding = trials(matcher, held, choose_pairs(held))
    rates("minex3 test split", [trial.curve])
    default_threshold("minex3 test split", matcher, trial)

    # The embedding's threshold is set on other prints than it is judged on.
    found, threshold = (
        pooled(by_embedding),
        held_by_embedding.curve.most_accurate_threshold(MATED_SHARE),
    )
    right = (found.scores >= threshold) == found.mated
    accuracy = (
        MATED_SHARE * right[found.mated].mean() + (1 - MATED_SHARE) * right[~found.mated].mean()
    )
    print(f"embedding alone: accuracy {accuracy:.3f}")


def default_threshold(name: str, matcher: edgefq.Matcher, trial: PairScores) -> None:
    matched, mated = trial.scores >= matcher.threshold(), trial.mated
    print(
        f"{name} at the default threshold: {matched[~mated].sum()} of {(~mated).sum()} impostors "
        f"match, FNMR {1 - matched[mated].mean():.1%}"
    )


def report_photos(matcher: edgefq.Matcher, photos: Path) -> None:
    tips, prints = (read_dataset(photos / name) for name in ("fingertips", "fingertips_contact"))
    for name, images, probes in (
        ("photo to photo", tips, None),
        ("photo to contact", tips + prints, len(tips)),
    ):
        trial = trials(matcher, images, choose_pairs(images, probes))[0]
        rates(name, [trial.curve])
        default_threshold(name, matcher, trial)


def report_enhancement(enhancer: edgefq.Enhancer, sets: list[ScoredSet]) -> None:
    def minutiae(image: LabelledImage) -> object:
        try:
            return Nbis().extract(enhancer.enhance(image.path))
        except edgefq.NoFingerError:
            return None

    curves = []
    for each in sets:
        found = [minutiae(image) for image in each.images]
        given = each.peers["bozorth3"]
        curves.append(replace(given, scores=score_pairs(found, bozorth3, given.pairs)).curve)
    rates("prints, bozorth3 after the enhancer", curves)


if __name__ == "__main__":
    data, settings = arguments(__doc__)
    matcher, sets = edgefq.Matcher(**settings), print_sets(data)
    report_prints(matcher, sets, read_dataset(data / "minex3"))
    report_photos(matcher, data / "photos")
    report_enhancement(edgefq.Enhancer(**settings), sets)
