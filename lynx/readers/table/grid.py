"""Find the block of samples among a table's titles, headers and footers."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from lynx.errors import UnreadableFile
from lynx.readers import limits
from lynx.readers.leads import lead_named
from lynx.readers.table.cells import Row, bare, thousands_mark, value

FEWEST_SAMPLES = 20
NOT_A_TABLE = "The file is not an ECG in any format that can be read: it holds no table of samples."
_DECLARED_ROWS = re.compile(r"signal:\s*(\d+)\s*x\s*\d+", re.IGNORECASE)  # GE: "Rhythm signal: 5000 X 12"


@dataclass(frozen=True)
class Grid:
    above: list[list[str]]  # the rows of text before the samples
    values: np.ndarray  # (columns, samples); NaN in blank cells and in columns of text
    places: list[int]  # where each sample stands in the file, for messages
    unit: str  # what `places` count: "line" or "column"


def find(rows: list[Row]) -> Grid:
    wide = [row for row in rows if _width(row) > limits.CHANNELS]
    if not wide:
        return _grid(rows, [], "line")
    # Leads in rows.
    limits.check(len(wide), limits.CHANNELS, "The number of channels")
    if len({len(row.cells) for row in wide}) > 1:
        longest = max(wide, key=_width)
        if short := [row for row in wide if len(row.cells) < _width(longest)]:
            raise UnreadableFile(
                f"Line {short[0].line} is shorter than line {longest.line}: a lead is cut short."
            )
    turned = [
        Row(number, list(cells))
        for number, cells in enumerate(zip(*(r.cells for r in wide), strict=False), 1)
    ]
    titles = [row.cells for row in rows if row.line < wide[0].line]
    return _grid([row for row in turned if _width(row)], titles, "column")


def _width(row: Row) -> int:
    """The number of cells up to the last that is filled."""
    width = len(row.cells)
    while width and not row.cells[width - 1].strip():
        width -= 1
    return width


def _grid(rows: list[Row], titles: list[list[str]], unit: str) -> Grid:
    blocks = [list(block) for numeric, block in groupby(_uncommented(rows), _is_numeric) if numeric]
    blocks = [block for block in blocks if len(block) >= FEWEST_SAMPLES]
    if not blocks:
        raise UnreadableFile(NOT_A_TABLE)
    block = _only_block(blocks, rows, unit)
    columns = Counter(len(row.cells) for row in block).most_common(1)[0][0]
    usual = Counter(map(_width, block)).most_common(1)[0][0]
    # Titles and footers may hold numbers too, but fewer than a row of samples does.
    while len(block) > 1 and _is_title(block[0], usual):
        block = block[1:]
    above = [*titles, *(row.cells for row in rows if row.line < block[0].line)]
    _check_alone(block, rows, usual, unit)
    for row in block:
        if len(row.cells) < usual or (_width(row) > columns and _is_number(row.cells[_width(row) - 1])):
            ending = (
                "the file is cut short"
                if row is block[-1] and len(row.cells) < usual
                else "check its separators"
            )
            raise UnreadableFile(
                f"{unit.title()} {row.line:,} has {_width(row)} values, not {usual}: {ending}."
            )
    declared = _DECLARED_ROWS.findall(" ".join(map(" ".join, above)))
    if declared and len(block) < int(declared[-1]):
        raise UnreadableFile(
            f"The file is cut short: it holds {len(block):,} of {int(declared[-1]):,} declared samples."
        )
    return Grid(above, _values(block, columns, unit), [row.line for row in block], unit)


def _uncommented(rows: list[Row]) -> list[Row]:
    return [row for row in rows if not re.match(r"\s*(#(?!N/?[AV])|%|//)", row.cells[0])]


def _is_number(cell: str) -> bool:
    try:
        return not math.isnan(float(cell))
    except ValueError:
        return not math.isnan(number) if (number := value(cell)) is not None else False


def _is_numeric(row: Row) -> bool:
    """Whether numbers and blanks outweigh the words, such as an annotation, in a row."""
    if all(map(_is_number, row.cells[:1] + row.cells[-1:])) and not lead_named(
        row.cells[len(row.cells) // 2]
    ):
        return True
    values = [value(cell) for cell in row.cells if cell.strip()]
    return 2 * values.count(None) < len(values)


def _is_title(row: Row, usual_width: int) -> bool:
    """A short row, or the header of column numbers that pandas writes."""
    filled = [bare(cell) for cell in row.cells if bare(cell)]
    counts = [[str(number + first) for number in range(len(filled))] for first in (0, 1)]
    is_short = _width(row) < usual_width and (len(row.cells) < usual_width or len(filled) <= usual_width / 4)
    return is_short or (len(filled) > 2 and filled in counts)


def _only_block(blocks: list[list[Row]], rows: list[Row], unit: str) -> list[Row]:
    """GE's text export may put a median beat before the rhythm; other files must hold one block."""
    if len(blocks) == 1:
        return blocks[0]
    rhythm_at = {
        rows[at + 1].line for at in range(len(rows) - 1) if bare(rows[at].cells[0]).startswith("Rhythm")
    }
    titled = [block for block in blocks if block[0].line in rhythm_at]
    if len(titled) != 1:
        stray = next(row.line for row in _uncommented(rows) if row.line > blocks[0][-1].line)
        raise UnreadableFile(
            f"{unit.title()} {stray:,} interrupts the samples with text; a file must hold one recording."
        )
    return titled[0]


def _check_alone(block: list[Row], rows: list[Row], usual_width: int, unit: str) -> None:
    """A few samples beyond a line of text would otherwise be dropped as a title or a footer."""
    after = [row for row in _uncommented(rows) if row.line > block[-1].line]
    if (
        len(after) > 1
        and _is_numeric(after[1])
        and _width(after[1]) >= usual_width > 2
        and len(after) <= FEWEST_SAMPLES
    ):
        raise UnreadableFile(
            f"{unit.title()} {after[0].line:,} interrupts the samples with text; a file must hold one recording."
        )


def _values(block: list[Row], columns: int, unit: str) -> np.ndarray:
    grouping = thousands_mark(block)
    values = np.full((columns, len(block)), np.nan)
    for column in range(columns):
        cells = [row.cells[column] if column < len(row.cells) else "" for row in block]
        try:
            values[column] = [float(cell.replace(grouping, "").replace(",", ".")) for cell in cells]
        except ValueError:
            numbers = [value(cell, grouping) for cell in cells]
            words = numbers.count(None)
            if words and words >= sum(number is not None and not math.isnan(number) for number in numbers):
                continue  # a column of names or annotations
            if words:
                line = block[numbers.index(None)].line
                raise UnreadableFile(
                    f"{unit.title()} {line:,} has text where its value {column + 1} should be."
                ) from None
            values[column] = numbers
    return values
