"""A Markdown table of estimates, and a sentence on what its paired intervals support."""

from collections.abc import Iterable

import numpy as np

from .intervals import interval

Rows = dict[str, dict[str, np.ndarray]]  # estimates, by row and column


def cell(estimate: np.ndarray, scale: float, digits: int) -> str:
    figures = (round(scale * float(x), digits) + 0 for x in (estimate[0], *interval(estimate)))
    value, low, high = (f"{x:.{digits}f}" for x in figures)
    return f"{value} ({low} to {high})"


def table(rows: Rows, scale: float = 100, digits: int = 1) -> str:
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    return text_table(
        columns,
        {
            name: [cell(row[c], scale, digits) if c in row else "" for c in columns]
            for name, row in rows.items()
        },
    )


def text_table(columns: list[str], rows: dict[str, list[str]]) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    header = [line(["Method", *columns]), line(["---"] * (len(columns) + 1))]
    return "\n".join([*header, *(line([name, *cells]) for name, cells in rows.items())])


def verdict(rows: Rows, column: str, reference: str, lower_is_better: bool = False) -> str:
    """Calls a difference only where its paired interval excludes zero."""
    better, worse = [], []
    for name, row in rows.items():
        lead = (row[column] - rows[reference][column]) * (-1 if lower_is_better else 1)
        low, high = interval(lead)
        better += [f'"{name}"'] * (low > 0)
        worse += [f'"{name}"'] * (high < 0)
    return (
        f'By {column}, the rows that are better than "{reference}" are'
        f" {', '.join(better) or 'none'}, and those that are worse are"
        f" {', '.join(worse) or 'none'}. Any other row cannot be told from it."
    )
