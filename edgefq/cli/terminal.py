"""Tables and progress bars. Rich is imported late, since JSON and CSV runs do not need it."""

import sys
from collections.abc import Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")

_WIDTH_IN_A_PIPE = 1000  # so that no path is folded where a program may read it
_STYLES = {"acceptable": "green", "retake": "yellow", "error": "red"}


def with_progress(
    items: Sequence[Item], label: str, prints_meanwhile: bool = False
) -> Iterable[Item]:
    """Shows a bar on a terminal, unless rows are being printed there."""
    if len(items) < 2 or not sys.stderr.isatty() or (prints_meanwhile and sys.stdout.isatty()):
        yield from items
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        yield from bar.track(items, description=label)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[str]], caption: str = "") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(name, overflow="fold") for name in columns), box=box.SIMPLE_HEAD)
    for row in rows:
        # File names are shown as they are: never as markup, nor as a terminal's control codes.
        cells = (cell if cell.isprintable() else repr(cell)[1:-1] for cell in row)
        table.add_row(*(Text(cell, _STYLES.get(cell, "")) for cell in cells))
    console = Console(width=None if sys.stdout.isatty() else _WIDTH_IN_A_PIPE)
    console.print(table)
    if caption:
        console.print(Text(f"  {caption}", "dim"))
