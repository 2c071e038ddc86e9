"""The two matchers whose scores the quality network learns to predict."""

import math
from dataclasses import dataclass

import numpy as np

from edgefq import Template
from edgefq.evaluation.nbis import Minutiae, Nbis, bozorth3
from edgefq.evaluation.peers import peer_view
from edgefq.fingers.crop import PRINT_ZOOM
from edgefq.matcher import describe
from edgefq.matching.ridges import Ridges
from edgefq.matching.scorer import DEFAULT_FMR, Scorer
from edgefq.runtime import Runtime
from edgefq.runtime.contract import RIDGE_PERIOD

from .probes import Group, Probe, print_crop, read

_SAME_MINUTIA = 1.15 * RIDGE_PERIOD  # on a master
_HOPELESS_EVIDENCE = 25  # a good capture has 300; Mindtct is too slow to run on less


@dataclass(frozen=True)
class Verdict:
    scores: tuple[
        float, float
    ]  # Bozorth3's, or NaN if it was not asked, and that of edgefq's matcher
    minutiae: np.ndarray | None  # Mindtct's in the frame: x, y, reliability, and 1 if genuine


class LabelMatchers:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._nbis, self._scorer = runtime, Nbis(), Scorer(runtime.bundle)

    def verdicts(self, group: Group, with_bozorth3: bool) -> list[Verdict]:
        """Of each probe against the group's mates."""
        crop = print_crop(self._runtime, group.mate)
        mate = template_of(self._runtime, read(self._runtime, crop)) if crop else None
        templates = (template_of(self._runtime, probe.ridges) for probe in group.probes)
        own = [own_score(self._scorer, each, mate) for each in templates]
        if not with_bozorth3:
            return [Verdict((math.nan, score), None) for score in own]

        minutiae_mate = whole = self._nbis.extract(group.minutiae_mate)
        if group.whole is not group.minutiae_mate:
            whole = self._nbis.extract(group.whole)
        middle = (np.array(group.whole.shape[::-1]) - 1) / 2
        true_places = (_table(whole)[:, :2] - middle) / PRINT_ZOOM

        def verdict(probe: Probe, score: float) -> Verdict:
            if probe.ridges.evidence < _HOPELESS_EVIDENCE:
                return Verdict((0, score), None)
            found, table = self._minutiae(probe)
            last = np.array(probe.places.pixels.shape[1::-1]) - 1
            x, y = probe.places.from_frame(table[:, :2]).clip(0, last).astype(int).T
            apart = np.linalg.norm(probe.places.pixels[y, x, None] - true_places, axis=2)
            genuine = (apart < _SAME_MINUTIA).any(1)
            return Verdict((bozorth3(found, minutiae_mate), score), np.c_[table, genuine])

        return list(map(verdict, group.probes, own))

    def _minutiae(self, probe: Probe) -> tuple[Minutiae | None, np.ndarray]:
        crop = probe.ridges.crop
        if crop.kind == "contact":
            found = self._nbis.extract(probe.frame.gray())
            return found, _table(found)
        view = peer_view(probe.frame, "photo", crop)
        table = _table(found := self._nbis.extract(view.print))
        table[:, 0] = view.pose.shape[1] - 1 - table[:, 0]
        table[:, :2] = view.pose.to_frame(table[:, :2])
        return found, table


def template_of(runtime: Runtime, ridges: Ridges) -> Template | None:
    return describe(ridges, runtime.bundle.network("ridges").id) if ridges.evidence else None


def own_score(scorer: Scorer, first: Template | None, second: Template | None) -> float:
    """In default thresholds."""
    return scorer.score(first, second) / scorer.threshold(DEFAULT_FMR) if first and second else 0


def _table(minutiae: Minutiae | None) -> np.ndarray:
    """A row of x, y and Mindtct's reliability for each."""
    rows = [(each.x(), each.y(), each.reliability()) for each in minutiae.get()] if minutiae else []
    return np.array(rows, float).reshape(-1, 3)
