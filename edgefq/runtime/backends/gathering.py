"""Joins the batches of threads that are waiting for a GPU. No batch waits for company."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from ...errors import BackendError

Result = TypeVar("Result")


@dataclass(eq=False)
class _Request(Generic[Result]):
    batch: np.ndarray
    outcome: Result | BaseException | None = None


class Gatherer(Generic[Result]):
    """A lane runs some batches as one, for one caller at a time, in that caller's thread."""

    def __init__(
        self, lanes: Sequence[Callable[[list[np.ndarray]], list[Result]]], most_images: int
    ) -> None:
        self._free, self._most = list(lanes), most_images
        self._waiting: list[_Request[Result]] = []
        self._changed = threading.Condition()

    def run(self, batch: np.ndarray) -> Result:
        own: _Request[Result] = _Request(batch)
        with self._changed:
            self._waiting.append(own)
            try:
                self._changed.wait_for(
                    lambda: own.outcome is not None or (self._free and own in self._waiting)
                )
            finally:
                if own in self._waiting:
                    self._waiting.remove(own)
            if own.outcome is None:
                # The last to come back, so that a lone thread never needs a second lane.
                lane, requests = self._free.pop(), self._with_company(own)
            elif isinstance(own.outcome, BaseException):
                raise BackendError(f"a shared batch failed: {own.outcome!r}") from own.outcome
            else:
                return own.outcome
        outcomes: Sequence[Result | BaseException] = []
        try:
            outcomes = results = lane([request.batch for request in requests])
            return results[0]
        except BaseException as error:
            outcomes = [error] * len(requests)
            raise
        finally:
            with self._changed:
                for request, outcome in zip(requests, outcomes, strict=True):
                    request.outcome = outcome
                self._free.append(lane)
                self._changed.notify_all()

    def _with_company(self, first: _Request[Result]) -> list[_Request[Result]]:
        requests, room = [first], self._most - len(first.batch)
        while self._waiting and len(self._waiting[0].batch) <= room:
            requests.append(self._waiting.pop(0))
            room -= len(requests[-1].batch)
        return requests
