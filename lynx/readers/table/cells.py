"""Split delimited text into rows of cells, and read the numbers in them."""

import math
import re
from itertools import islice
from typing import NamedTuple
from unicodedata import normalize

from lynx.errors import UnreadableFile
from lynx.readers import limits
from lynx.readers.table.text import LINE_END, find_delimiter, split_cells

_NO_VALUE = {"", "na", "n/a", "#n/a", "#nv", "null", "none", "-", "--"}
_CLOCK = re.compile(r"(?:[\d./-]{8,10}[ T])?(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)(?:Z|[+-]\d\d:?\d\d)?")
_MINUS_ELSEWHERE = re.compile(
    r"^\(([\d.,]+)\)$|^([\d.,]+)-$"
)  # as a spreadsheet's accounting formats write it
_QUOTES = " \t\xa0'\""
_SAMPLED_LINES = 200
_LONGEST_NUMBER = 64


class Row(NamedTuple):
    line: int  # as an editor counts it
    cells: list[str]

    @property
    def width(self) -> int:
        """The number of cells up to the last that is filled."""
        width = len(self.cells)
        while width and not self.cells[width - 1].strip():
            width -= 1
        return width


def split(text: str) -> list[Row]:
    """The rows that hold anything. The delimiter is read from lines of samples, not from a title."""
    line_ends = max(map(text.count, "\n\r"))
    limits.check(line_ends, limits.TABLE_LINES, "The number of lines")
    numbered = enumerate(LINE_END.split(text), 1)
    lines = [(number, line) for number, line in numbered if line.strip().strip(_QUOTES + ",;|")]
    delimiter = find_delimiter(line for _, line in lines[:: max(1, len(lines) // _SAMPLED_LINES)])
    words = islice(re.finditer(r"\S+", text), limits.TABLE_CELLS + 1)
    if (text.count(delimiter) if delimiter else sum(1 for _ in words)) > limits.TABLE_CELLS:
        raise UnreadableFile(f"The table has more cells than the limit of {limits.TABLE_CELLS:,}.")
    return [Row(number, split_cells(line, delimiter)) for number, line in lines]


def bare(cell: str) -> str:
    return normalize("NFKC", cell).strip(_QUOTES + "#%_")


def value(cell: str, grouping: str = "") -> float | None:
    """The number in a cell, with clock times in seconds; NaN if it is blank, and None if it is text."""
    if len(cell.strip()) > _LONGEST_NUMBER:
        return None
    text = cell.strip(_QUOTES).removeprefix("=").strip('"').replace("−", "-")
    text = _MINUS_ELSEWHERE.sub(r"-\1\2", text if text.isascii() else normalize("NFKC", text))
    text = re.sub(r"(?<=\d) ?m?s$", "", text)  # times with their unit; `clock` finds which it is
    if text.casefold() in _NO_VALUE:
        return math.nan
    text = (text.replace(grouping, "") if grouping else text).replace(",", ".")
    if clock := _CLOCK.fullmatch(text):
        return 3600 * float(clock[1] or 0) + 60 * float(clock[2]) + float(clock[3])
    try:
        return float(re.sub(r"(?<=\d)[ \xa0\u202f'’](?=\d{3})", "", text))
    except ValueError:
        return None


def thousands_mark(rows: list[Row]) -> str:
    """The comma or point with which the table groups digits, as in 1,250 µV, if it does.

    An ECG is mostly near zero, so a decimal mark shows itself in cells such as 0,25 or 12,5.
    """
    text = "\n".join(" ".join(row.cells) for row in rows)
    for mark in map(re.escape, ",."):
        ungrouped = rf"{mark}(?!\d{{3}}(?!\d))|(?<!\d)0?{mark}|\d{{4}}{mark}"
        if mark[-1] in text and not re.search(ungrouped, text) and _comes_and_goes(mark[-1], rows):
            return mark[-1]
    return ""


def _comes_and_goes(mark: str, rows: list[Row]) -> bool:
    """Only large numbers are grouped, whereas a column with three decimals has its mark in every number."""
    columns = zip(*(row.cells for row in rows), strict=False)
    return any(len({mark in cell for cell in column if re.search(r"\d", cell)}) > 1 for column in columns)
