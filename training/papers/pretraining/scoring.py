"""Section 3.3: the figures in the paper's tables, as estimates that resample whole fingers."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from edgefq.evaluation.verification import ErrorCurve, cumulative_match

from ..intervals import mean, resampled
from .learning import cosines
from .prints import Prints
from .probing import Verifier

Scores = dict[str, Tensor]  # one verifier's, on one set

_RANKS = 10


@torch.no_grad()
def scores_of(verifier: Verifier, features: Tensor, prints: Prints) -> Scores:
    embedded = verifier.head(features)
    first, second, _ = prints.pairs.T
    unit, (gallery, probes) = F.normalize(embedded), _gallery_and_probes(prints)
    return {
        "classifier": verifier.log_odds(embedded[first], embedded[second]).cpu(),
        "cosine": cosines(embedded, prints).cpu(),
        "search": (unit[probes] @ unit[gallery].T).cpu(),
    }


def _gallery_and_probes(prints: Prints) -> tuple[np.ndarray, np.ndarray]:
    """Each finger's first image is enrolled, and the others search for it."""
    gallery = np.unique(prints.fingers, return_index=True)[1]
    return gallery, np.setdiff1d(np.arange(len(prints)), gallery)


@dataclass(frozen=True)
class Trial:
    """A set's pairs, and how often each counts in each resampling of its fingers."""

    prints: Prints
    mated: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, prints: Prints) -> "Trial":
        first, second, mated = prints.pairs.T
        draws = resampled(prints.fingers)
        return cls(prints, mated == 1, draws[:, first] * np.where(mated == 1, 1, draws[:, second]))

    def curve(self, scores: Tensor) -> ErrorCurve:
        return ErrorCurve.of(scores.numpy(), self.mated)

    def eer(self, scores: Tensor) -> np.ndarray:
        """`ErrorCurve.eer` for every resampling at once."""
        order = scores.numpy().argsort()
        ends = np.flatnonzero(np.diff(scores.numpy()[order], append=np.inf))  # of equal scores

        def share_below(chosen: np.ndarray) -> np.ndarray:
            counts = (self.weights * chosen)[:, order].cumsum(1)[:, ends]
            return counts / np.maximum(counts[:, -1:], 1)

        fmr, fnmr = 1 - share_below(~self.mated), share_below(self.mated)
        crossing = np.abs(fmr - fnmr).argmin(1, keepdims=True)
        return np.take_along_axis(fmr + fnmr, crossing, 1)[:, 0] / 2

    def decisions(self, accepted: np.ndarray) -> dict[str, np.ndarray]:
        """The paper's F1 for the entire data is that of the genuine pairs."""
        mated = self.mated

        def share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
            return mean(part[whole], self.weights[:, whole])

        def f1(said: np.ndarray, true: np.ndarray) -> np.ndarray:
            either = self.weights @ said + self.weights @ true
            return 2 * (self.weights @ (said & true)) / np.maximum(either, 1)

        return {
            "impostor accuracy": share(~accepted, ~mated),
            "genuine accuracy": share(accepted, mated),
            "accuracy": mean(accepted == mated, self.weights),
            "impostor F1": f1(~accepted, ~mated),
            "F1": f1(accepted, mated),
            "precision": share(mated, accepted),
            "recall": share(accepted, mated),
        }

    def cmc(self, search: Tensor) -> np.ndarray:
        """An estimate for each rank. A probe searches only its own source's gallery."""
        prints, (gallery, probes) = self.prints, _gallery_and_probes(self.prints)
        same_source = prints.sources[probes, None] == prints.sources[gallery]
        scores = np.where(same_source, search.numpy(), -np.inf)
        mated = prints.fingers[probes, None] == prints.fingers[gallery]
        found = [
            cumulative_match(row[None], own[None], _RANKS)
            for row, own in zip(scores, mated, strict=True)
        ]
        weights = resampled(prints.fingers)[:, probes]
        return np.array([mean(at_rank, weights) for at_rank in np.transpose(found)])
