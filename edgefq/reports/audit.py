"""What an operator needs to know of a folder of captures."""

from bisect import insort
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from ..errors import Error
from ..results import Assessment
from . import page

_MAPS_SHOWN = 24
_BANDS = [f"{low} to {low + 9 + (low == 90)}" for low in range(0, 100, 10)]
_NO_SCORE = "No score"
_UNREADABLE_RANK, _NO_SCORE_RANK = -2, -1  # below every score


class Audit:
    """Keeps a line for each failure, and pictures of the worst only, to stay small."""

    def __init__(self, skipped: Iterable[str] = ()) -> None:
        """`skipped` names what was in the folders and not taken for an image, such as raw files."""
        self._skipped = [page.Entry("Skipped", name, "") for name in skipped]
        self._scores = dict.fromkeys([_NO_SCORE, *_BANDS], 0)
        self._faults: Counter[str] = Counter()
        self._acceptable = 0
        self._failures: list[tuple[int, page.Entry]] = []
        self._worst: list[tuple[str, Assessment]] = []

    def add(self, name: str, result: Assessment | Error) -> None:
        if isinstance(result, Error):
            self._failures.append((_UNREADABLE_RANK, page.Entry("Unreadable", name, str(result))))
            return
        self._scores[_NO_SCORE if result.score is None else _BANDS[min(result.score // 10, 9)]] += 1
        if result.acceptable:
            self._acceptable += 1
            return
        self._faults.update(hint.text for hint in result.feedback[:1])
        rank = _NO_SCORE_RANK if result.score is None else result.score
        self._failures.append((rank, page.Entry.of(name, result)))
        if result.fingers:
            insort(self._worst, (name, result), key=lambda each: each[1].score or 0)
            del self._worst[_MAPS_SHOWN:]

    def write(self, path: Path, model_id: str, threshold: float) -> None:
        private = " This page shows fingerprints." if self._worst else ""
        parts = [
            page.note(f"Model {model_id}. A score of {threshold:g} or more passes.{private}"),
            page.findings(self._findings()),
            page.heading("Scores"),
            page.bars(self._scores),
        ]
        if self._faults:
            parts.append(page.heading("The first advice for each failure"))
            parts.append(page.bars(dict(self._faults.most_common())))
        if self._failures:
            parts.append(page.heading("Every file that failed, worst first"))
            parts.append(page.files(entry for _, entry in sorted(self._failures)))
        if self._worst:
            parts.append(page.heading("The lowest scores, with their quality maps"))
            parts.append(page.captures(self._worst))
        if self._skipped:
            parts.append(page.heading("Files that were not taken for images"))
            parts.append(page.files(self._skipped))
        page.write_page(path, "Capture audit", parts)

    def _findings(self) -> list[str]:
        total, unscored = self._acceptable + len(self._failures), self._scores[_NO_SCORE]
        poor = sum(self._scores.values()) - unscored - self._acceptable
        failures = {
            "Scored too low": poor,
            "No finger to score": unscored,
            "Could not be read": len(self._failures) - poor - unscored,
            "Other files, which were skipped": len(self._skipped),
        }
        return [
            f"{self._acceptable} of {total} captures are acceptable.",
            *(f"{reason}: {count}." for reason, count in failures.items() if count),
        ]
