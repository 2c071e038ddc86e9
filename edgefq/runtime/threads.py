"""How many threads to use, and work spread over them in order."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from ..errors import check_count

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_BY_DEFAULT = 4
_MOST = 256
_AHEAD = 3  # items for each thread, so that one slow item does not idle the others
_this_thread = threading.local()


def mark_as_worker() -> None:
    """The cores are taken, so `map_ahead` starts no further threads from this one."""
    _this_thread.is_worker = True


def thread_count(asked: int | None) -> int:
    if asked is not None:
        return check_count("threads", asked, _MOST)
    return min(every_core(), _MOST_BY_DEFAULT)


def every_core() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, _MOST)


def map_ahead(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Like `map`. Unlike an executor's, it takes only a few items before they are asked for."""
    if threads == 1 or getattr(_this_thread, "is_worker", False):
        yield from map(work, items)
        return
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads, initializer=mark_as_worker) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            while pending and (len(pending) >= _AHEAD * threads or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
