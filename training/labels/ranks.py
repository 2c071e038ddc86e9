"""From matchers' scores and quality maps to a label for each image (UFQA's section 3.1)."""

import numpy as np

from edgefq.evaluation.trials import PairScores

CLASSES = 10
GOOD_GRADE = 2


def quality_labels(
    matchers: list[PairScores], is_probe: np.ndarray, ratios: np.ndarray
) -> np.ndarray:
    """From 0 to 100; NaN for an image that some matcher compared with no mate."""
    classes = np.full((len(matchers), len(is_probe)), np.nan)
    for row, matcher in zip(classes, matchers, strict=True):
        scores = normalised_mated_scores(matcher, len(is_probe))
        for side in (is_probe, ~is_probe):  # the probes, and then the two sets swapped
            labelled = side & ~np.isnan(scores)
            row[labelled] = ecdf_classes(scores[labelled])
    return classes.mean(0) * ratios * (100 / CLASSES)


def normalised_mated_scores(matcher: PairScores, count: int) -> np.ndarray:
    """How many deviations each image's mean mated score lies above its non-mated scores."""
    scores = floored(matcher.scores)

    def mean_by_image(chosen: np.ndarray, values: np.ndarray) -> np.ndarray:
        images = matcher.pairs[chosen].ravel()
        totals = np.bincount(images, values[chosen].repeat(2), count)
        pairs = np.bincount(images, minlength=count)
        return np.divide(totals, pairs, out=np.full(count, np.nan), where=pairs > 0)

    others = ~matcher.mated
    mean = np.nan_to_num(mean_by_image(others, scores), nan=scores[others].mean())
    variance = np.nan_to_num(mean_by_image(others, scores**2) - mean**2)
    # Shrunk towards the whole set's, or an image that scores 0 with everyone would divide by 0.
    deviation = np.sqrt((variance.clip(0) + scores[others].var()) / 2) + 1e-9
    return (mean_by_image(matcher.mated, scores) - mean) / deviation


def ecdf_classes(scores: np.ndarray) -> np.ndarray:
    """1 to 10, in equal shares. Equal scores take the lowest class that they span."""
    return 1 + np.searchsorted(np.sort(scores), scores) * CLASSES // max(len(scores), 1)


def local_quality_ratios(grades: np.ndarray, on_finger: np.ndarray) -> np.ndarray:
    return ((grades >= GOOD_GRADE) & on_finger).sum((1, 2)) / on_finger.sum((1, 2)).clip(1)


def pair_targets(matchers: list[PairScores]) -> PairScores:
    """Each pair that any matcher scored, with the mean of its scores on a scale from 0 to 1."""
    pairs, mated, scaled = [], [], []
    for matcher in matchers:
        scores = floored(matcher.scores)
        low, high = scores.min(), np.quantile(scores[matcher.mated], 0.99)
        pairs.append(np.sort(matcher.pairs, 1))
        mated.append(matcher.mated)
        scaled.append(((scores - low) / (high - low + 1e-9)).clip(0, 1))
    unique, first, which = np.unique(np.concatenate(pairs), True, True, axis=0)
    means = np.bincount(which.ravel(), np.concatenate(scaled)) / np.bincount(which.ravel())
    return PairScores(unique, means, np.concatenate(mated)[first])


def floored(scores: np.ndarray) -> np.ndarray:
    """A pair that a matcher refused counts as its lowest score."""
    return np.maximum(scores, scores[np.isfinite(scores)].min())
