"""Find the block of samples among a table's titles, headers and footers."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from lynx.errors import UnreadableFile
from lynx.readers import limits
from lynx.readers.table.cells import Row, bare, thousands_mark, value

FEWEST_SAMPLES = 20
NOT_A_TABLE = "The file is not an ECG in any format that can be read: it holds no table of samples."
_DECLARED_ROWS = re.compile(r"signal:\s*(\d{1,9})\s*x\s*\d+", re.IGNORECASE)  # GE: "Rhythm signal: 5000 X 12"
_COMMENT = re.compile(r"\s*(#(?!N/?[AV]|[A-Z/0]+[!?]|##+$)|%|//)")  # but not a spreadsheet's #DIV/0!


@dataclass(frozen=True)
class Grid:
    above: list[list[str]]  # the rows of text before the samples
    values: np.ndarray  # (columns, samples); NaN in blank cells and in columns of text
    lines: list[int]  # where each sample stands in the file
    word: str  # what `lines` count: "Line", or "Column" if the leads are in rows

    def place(self, sample: int) -> str:
        return f"{self.word} {self.lines[sample]:,}"


def find(rows: list[Row]) -> Grid:
    wide = [row for row in rows if row.width > limits.CHANNELS]
    if not wide:
        return _grid(rows, [], "Line")
    limits.check(len(wide), limits.CHANNELS, "The number of channels")
    longest = max(wide, key=lambda row: row.width)
    limits.check(longest.width, limits.TABLE_LINES, "The number of samples per lead")
    if short := [row for row in wide if len(row.cells) < longest.width]:
        raise UnreadableFile(
            f"Line {short[0].line} is shorter than line {longest.line}: a lead is cut short."
        )
    columns = zip(*(row.cells for row in wide), strict=False)
    turned = [Row(number, list(cells)) for number, cells in enumerate(columns, 1)]
    titles = [row.cells for row in rows if row.line < wide[0].line]
    return _grid([row for row in turned if row.width], titles, "Column")


def _grid(rows: list[Row], titles: list[list[str]], word: str) -> Grid:
    block = _samples([row for row in rows if not _COMMENT.match(row.cells[0])], word)
    above = [*titles, *(row.cells for row in rows if row.line < block[0].line)]
    columns, usual = _mode(len(row.cells) for row in block), _mode(row.width for row in block)
    limits.check(usual, limits.CHANNELS, "The number of channels")
    for row in block:
        is_short = len(row.cells) < usual
        if is_short or (row.width > columns and value(row.cells[row.width - 1]) is not None):
            cause = "the file is cut short" if is_short and row is block[-1] else "check its separators"
            raise UnreadableFile(f"{word} {row.line:,} has {row.width} values, not {usual}: {cause}.")
    declared = [int(count) for row in above for count in _DECLARED_ROWS.findall(" ".join(row))]
    if declared and len(block) < declared[-1]:
        raise UnreadableFile(
            f"The file is cut short: it holds {len(block):,} of {declared[-1]:,} declared samples."
        )
    return Grid(above, _values(block, min(columns, limits.CHANNELS), word), [row.line for row in block], word)


def _mode(numbers: Iterable[int]) -> int:
    return Counter(numbers).most_common(1)[0][0]


def _samples(rows: list[Row], word: str) -> list[Row]:
    """The one run of numeric rows. Samples beyond a line of text must not pass for a title or a footer."""
    runs = [list(run) for numeric, run in groupby(rows, _is_numeric) if numeric]
    if max(map(len, runs), default=0) < FEWEST_SAMPLES:
        raise UnreadableFile(NOT_A_TABLE)
    usual = _mode(row.width for row in max(runs, key=len))
    runs = [run for run in (_untitled(run, usual) for run in runs) if len(run) > 1]
    # GE's text export may put a median beat before the rhythm.
    rhythm_at = {row.line for title, row in pairwise(rows) if title.cells[0].strip().startswith("Rhythm")}
    if len(titled := [run for run in runs if run[0].line in rhythm_at]) == 1:
        return titled[0]
    if len(runs) > 1:
        stray = next(row.line for row in rows if row.line > runs[0][-1].line)
        raise UnreadableFile(
            f"{word} {stray:,} interrupts the samples with text; a file must hold one recording."
        )
    if not runs:
        raise UnreadableFile(NOT_A_TABLE)
    return runs[0]


def _is_numeric(row: Row) -> bool:
    """Whether numbers outweigh the words, such as an annotation, in a row."""
    try:
        float(row.cells[0].replace(",", ".")), float(row.cells[row.width // 2].replace(",", "."))
    except ValueError:
        values = [value(cell) for cell in row.cells]
        return None not in values or values.count(None) < _numbers(values)
    return True


def _numbers(values: list[float | None]) -> int:
    return sum(number is not None and not math.isnan(number) for number in values)


def _untitled(run: list[Row], usual_width: int) -> list[Row]:
    """Titles may hold numbers too: fewer than a row of samples, or pandas's column numbers."""
    for start, row in enumerate(run):
        filled = [bare(cell) for cell in row.cells if bare(cell)]
        counting = [[str(first + number) for number in range(len(filled))] for first in (0, 1)]
        is_short = len(row.cells) < usual_width or len(filled) <= usual_width / 4
        if not (is_short and row.width < usual_width) and not (len(filled) > 2 and filled in counting):
            return run[start:]
    return []


def _values(block: list[Row], columns: int, word: str) -> np.ndarray:
    grouping = thousands_mark(block)
    values = np.full((columns, len(block)), np.nan)
    for column in range(columns):
        cells = [row.cells[column] if column < len(row.cells) else "" for row in block]
        try:
            values[column] = [float(cell.replace(grouping, "").replace(",", ".") or "nan") for cell in cells]
        except ValueError:
            numbers = [value(cell, grouping) for cell in cells]
            words = numbers.count(None)
            if not words:
                values[column] = numbers
            elif words < _numbers(numbers):
                line = block[numbers.index(None)].line
                raise UnreadableFile(
                    f"{word} {line:,} has text where its value {column + 1} should be."
                ) from None
    return values
