"""CSV files as spreadsheets save them."""

import csv
import io
import math
import re
from dataclasses import dataclass
from pathlib import Path

from ..errors import ArgumentError

_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL = re.compile(r"[-+]?\d+([.,])\d+")
_GROUPED = re.compile(r"[-+]?\d{1,3}(?P<mark>[.,])\d{3}((?P=mark)\d{3})*(?!(?P=mark))[.,]\d+")


@dataclass(frozen=True)
class Row:
    source: Path
    line: int
    cells: dict[str, str]  # under lower-case column names
    decimal_marks: set[str]  # of its file

    def error(self, cause: str) -> ArgumentError:
        return ArgumentError(f"{self.source}, line {self.line}: {cause}")

    def path(self, column: str) -> Path:
        return Path(self.cells[column].replace("\\", "/"))

    def number(self, column: str, if_empty: float) -> float:
        text = self.cells.get(column)
        if not text:
            return if_empty
        if _THOUSANDS_OR_DECIMAL.fullmatch(text) and text[-4] not in self.decimal_marks:
            raise self.error(f"the {column} {text!r} is ambiguous: write no mark for thousands")
        plain = "".join(text.replace("\N{MINUS SIGN}", "-").split())
        if grouped := _GROUPED.fullmatch(plain):
            plain = plain.replace(grouped["mark"], "")
        try:
            value = float(plain.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"the {column} {text!r} is not a number")
        return value


def read_table(path: Path, required: tuple[str, ...]) -> list[Row]:
    """The rows below the first one that names all the `required` columns, without blank ones."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        for delimiter in ",;\t":
            if (rows := _rows(path, text, delimiter, required)) is not None:
                return rows
    except UnicodeDecodeError:
        raise ArgumentError(f"{path} is not UTF-8 text: save it as CSV UTF-8") from None
    except csv.Error as error:
        raise ArgumentError(f"{path} is not CSV: {error}") from None
    except OSError as error:
        raise ArgumentError(f"cannot read {path}: {error.strerror}") from error
    raise ArgumentError(f"{path} needs a header row with the columns {' and '.join(required)}")


def _rows(path: Path, text: str, delimiter: str, required: tuple[str, ...]) -> list[Row] | None:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    lines = ([cell.strip() for cell in line] for line in reader)
    headings = ([cell.lower() for cell in cells] for cells in lines)
    header = next((names for names in headings if set(required) <= set(names)), None)
    if header is None:
        return None
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise ArgumentError(f"{path} has two columns named {twice[0]!r}")
    # Spreadsheets separate with semicolons where the comma is the decimal mark.
    rows, marks = [], {"," if delimiter == ";" else "."}
    for cells in filter(any, lines):
        padded = cells + [""] * len(header)
        row = Row(path, reader.line_num, dict(zip(header, padded, strict=False)), marks)
        if any(cells[len(header) :]):
            raise row.error("it has more cells than the header: quote a cell that holds a comma")
        if empty := [name for name in required if not row.cells[name]]:
            raise row.error(f"{empty[0]} is empty")
        sure = (cell for cell in cells if not _THOUSANDS_OR_DECIMAL.fullmatch(cell))
        marks.update(number[1] for number in map(_DECIMAL.fullmatch, sure) if number)
        rows.append(row)
    return rows
