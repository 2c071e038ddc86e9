"""What an operator needs to know of a folder of captures."""

from bisect import insort
from collections import Counter
from pathlib import Path

from ..errors import Error
from ..results import Assessment
from . import page

_WORST_SHOWN = 24
_ERRORS_SHOWN = 50
_BANDS = [f"{low} to {low + 9 + (low == 90)}" for low in range(0, 100, 10)]
_NO_SCORE = "No score"


class Audit:
    """Keeps counts and the worst captures only, so that memory does not grow with the folder."""

    def __init__(self) -> None:
        self._scores = dict.fromkeys([_NO_SCORE, *_BANDS], 0)
        self._faults: Counter[str] = Counter()
        self._acceptable = 0
        self._errors: list[str] = []
        self._worst: list[tuple[str, Assessment]] = []

    def add(self, name: str, result: Assessment | Error) -> None:
        if isinstance(result, Error):
            self._errors.append(str(result))
            return
        self._acceptable += result.acceptable
        self._faults.update(hint.text for hint in result.feedback[:1])
        self._scores[_NO_SCORE if result.score is None else _BANDS[min(result.score // 10, 9)]] += 1
        if result.fingers:
            insort(self._worst, (name, result), key=lambda each: each[1].score or 0)
            del self._worst[_WORST_SHOWN:]

    def write(self, path: Path, model_id: str, threshold: float) -> None:
        summary = (
            f"{self._acceptable} of {sum(self._scores.values())} captures are acceptable, with a "
            f"score of {threshold:g} or more by model {model_id}. This page shows fingerprints."
        )
        parts = [
            page.paragraph(summary),
            page.heading("Scores"),
            page.bars(self._scores),
            page.heading("The commonest faults, by the first advice given"),
            page.bars(dict(self._faults.most_common())),
            page.heading("The worst captures, with their quality maps"),
            page.captures(self._worst),
        ]
        if self._errors:
            parts.append(page.heading(f"Files that could not be read: {len(self._errors)}"))
            parts += map(page.paragraph, self._errors[:_ERRORS_SHOWN])
        page.write_page(path, "Capture audit", parts)
