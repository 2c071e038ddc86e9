"""Shows how far a stage has come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from .run import Run


@contextmanager
def progress(run: Run, name: str, total: float) -> Iterator[Callable[[float, str], None]]:
    """A bar on a terminal, and a line for every fiftieth of the work in a log."""
    console = run.console
    columns = (TextColumn(name), BarColumn(), TimeRemainingColumn(), "{task.description}")
    logged = 0
    with Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=total)

        def show(done: float, note: str) -> None:
            nonlocal logged
            bar.update(task, completed=done, description=note)
            if not console.is_terminal and int(50 * done / total) > logged:
                logged = int(50 * done / total)
                console.print(f"{name} {min(done / total, 1):.0%} {note}", soft_wrap=True)

        yield show
