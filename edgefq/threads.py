"""How many threads to use, and work spread over them in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from .errors import check_count

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_BY_DEFAULT = 4  # the networks are too small to gain from more
_MOST = 256
_AHEAD = 3  # items for each thread, so that one slow item does not idle the others


def thread_count(asked: int | None) -> int:
    if asked is not None:
        return check_count("threads", asked, _MOST)
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, _MOST_BY_DEFAULT)


def map_ahead(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Like `map`. Unlike an executor's, it takes only a few items before they are asked for."""
    if threads == 1:
        yield from map(work, items)
        return
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            while pending and (len(pending) >= _AHEAD * threads or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
