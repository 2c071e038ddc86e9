"""CSV files as spreadsheets save them."""

import csv
import io
import logging
import math
import os
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from ..errors import ArgumentError

_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL = re.compile(r"[-+]?\d+([.,])\d+")
_GROUPED = re.compile(r"[-+]?\d{1,3}(?P<mark>[.,])\d{3}((?P=mark)\d{3})*(?!(?P=mark))[.,]\d+")
_FILE_NAME = re.compile(r"\.\d?[A-Za-z]\w*$")

_log = logging.getLogger(__name__)


def plain_text(text: str) -> str:
    """One spelling for what looks alike: wide digits, odd spaces and dashes, invisible marks."""
    if not text.isascii():
        kinds = ((x, unicodedata.category(x)) for x in unicodedata.normalize("NFKC", text))
        text = "".join("-" if kind == "Pd" else x for x, kind in kinds if kind != "Cf")
    return " ".join(text.split())


@dataclass(frozen=True)
class Row:
    source: Path
    line: int
    cells: dict[str, str]  # under lower-case column names
    decimal_marks: set[str]  # of its file

    def error(self, cause: str) -> ArgumentError:
        return ArgumentError(f"{self.source}, line {self.line}: {cause}")

    def text(self, column: str) -> str:
        return plain_text(self.cells.get(column, ""))

    def path(self, column: str) -> Path:
        """As it is written if there is such a file, since a file's name may be odd too."""
        written = self.cells[column].replace("\\", "/")
        is_there = os.path.exists(self.source.parent / written)  # noqa: PTH110
        return Path(written if is_there else plain_text(written))

    def names_a_file(self, column: str) -> bool:
        return bool(_FILE_NAME.search(self.text(column))) or os.path.isfile(  # noqa: PTH113
            self.source.parent / self.path(column)
        )

    def number(self, column: str, if_empty: float) -> float:
        text = self.text(column)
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
    """The rows below the first one that names all the `required` columns, without blank ones.

    The first of those columns names a file, which tells the table from totals and notes below it.
    """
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
    headings = ([plain_text(cell).lower() for cell in cells] for cells in lines)
    header = next((names for names in headings if set(required) <= set(names)), None)
    if header is None:
        return None
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise ArgumentError(f"{path} has two columns named {twice[0]!r}")
    # Spreadsheets separate with semicolons where the comma is the decimal mark.
    marks = {"," if delimiter == ";" else "."}
    rows: list[Row] = []
    footer: list[Row] = []
    for cells in lines:
        names = [plain_text(cell).lower() for cell in cells]
        if not any(names) or names == header:
            continue
        padded = cells + [""] * len(header)
        row = Row(path, reader.line_num, dict(zip(header, padded, strict=False)), marks)
        if rows and rows[0].names_a_file(required[0]) and not any(map(row.names_a_file, required)):
            footer.append(row)
            continue
        if footer:
            raise footer[0].error(f"{footer[0].cells[required[0]]!r} is not the name of a file")
        if any(cells[len(header) :]):
            raise row.error("it has more cells than the header: quote a cell that holds a comma")
        if empty := [name for name in required if not row.text(name)]:
            raise row.error(f"{empty[0]} is empty")
        sure = (cell for cell in names if not _THOUSANDS_OR_DECIMAL.fullmatch(cell))
        marks.update(number[1] for number in map(_DECIMAL.fullmatch, sure) if number)
        rows.append(row)
    for row in footer:
        _log.warning("%s", row.error("it names no file, and is taken for a total or a note"))
    return rows
