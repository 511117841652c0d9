"""What the text above a table's samples says: column names, units and the sampling rate."""

import re
from typing import NamedTuple

import numpy as np

from lynx.errors import UnreadableFile
from lynx.exam import FS_RANGE_HZ
from lynx.readers.leads import lead_named
from lynx.readers.table.cells import bare
from lynx.readers.table.grid import Grid
from lynx.readers.units import SECONDS, millivolts

RATE = r"(?:fs|sampl(?:e|ing)[ _]?(?:rate|freq(?:uency)?)|abtastrate)\W?_?\W*(?:hz\W*)?"
COUNTER = r"(sample|row|frame)s?([\W_]?(no|nr|num|number|index|idx))?\W*|index|idx|n|n[or]\.?"
_NAME_AND_UNIT = re.compile(r"(.*?)(?:[\s_/,-]+(?:in[ _])?([^\s_/,()\[\]-]+)|[\s_]*[(\[](?:in )?(.*)[)\]])")
_TITLE_RATE = re.compile(rf"\b{RATE}(\d+(?:[.,]\d+)?) ?(khz)?(?![\d.,]* ?[mμu]s)")
_TITLE_UNIT = re.compile(r"\b(?:units?|einheit|(?:amplitude|value|voltage)s? in)\b[ :=]*((?:[\d.,]+ ?)?\w+)")
_TITLE_GAIN = re.compile(r"gain|resolution|scale|factor|lsb")
_MOST_TITLES = 200


class Column(NamedTuple):
    name: str = ""
    unit: str = ""


def columns(table: Grid) -> list[Column]:
    """From the row that names the most leads, and any row of units under it."""
    count = len(table.values)
    above = [[bare(cell) for cell in row[: 2 * count + 1]] for row in table.above[-_MOST_TITLES:]]
    above = [row[1:] if len(row) == count + 1 and not row[0] else row for row in above]  # "# I II III"
    leads = [sum(bool(lead_named(_column(cell).name)) for cell in row) for row in above]
    if max(leads, default=0) >= 2:
        at = max(range(len(above)), key=lambda row: (leads[row], row))
    elif above and len(above[-1]) == count:
        at = len(above) - 1
    else:
        return [Column()] * count

    header = _aligned([_column(cell) for cell in above[at]], table.values)
    for row in above[at + 1 :]:
        if len(row) >= min(count, len(above[at])):
            units = [cell.strip("()[]_") for cell in row]
            header[: len(units)] = [
                column._replace(unit=unit) if _is_unit(unit) else column
                for column, unit in zip(header, units, strict=False)
            ]
    return header


def title_rates(table: Grid) -> list[float]:
    found = (match for title in _titles(table) for match in _TITLE_RATE.findall(title))
    rates = (float(rate.replace(",", ".")) * (1000 if kilo else 1) for rate, kilo in found)
    return [rate for rate in rates if FS_RANGE_HZ[0] <= rate <= FS_RANGE_HZ[1]]


def title_mv(table: Grid) -> float | None:
    """The unit that a title states, unless another hints that the numbers are counts of it."""
    titles = _titles(table)
    sizes = {millivolts(unit) for title in titles for unit in _TITLE_UNIT.findall(title)} - {None}
    return sizes.pop() if len(sizes) == 1 and not any(map(_TITLE_GAIN.search, titles)) else None


def _titles(table: Grid) -> list[str]:
    return [" ".join(map(bare, row[:20]))[:200].casefold() for row in table.above[:_MOST_TITLES]]


def _aligned(header: list[Column], values: np.ndarray) -> list[Column]:
    filled = int(np.flatnonzero(~np.isnan(values).all(axis=1)).max(initial=-1)) + 1
    counts_rows = np.array_equal(values[0], np.arange(values.shape[1]) + 1)
    if (
        len(header) == filled - 1
        and counts_rows
        and not re.fullmatch(f"|{COUNTER}", header[0].name.casefold())
    ):
        header = [Column(), *header]  # R gives its row numbers no header cell
    if len(header) < filled or any(lead_named(column.name) for column in header[len(values) :]):
        raise UnreadableFile(
            f"The header has {len(header)} names but the rows have {filled} values: check the separators."
        )
    return [*header, *[Column()] * len(values)][: len(values)]


def _column(cell: str) -> Column:
    """A cell such as "II (mV)", "II_uV" or "Time [ms]" comes apart; "Lead II" stays whole."""
    match = _NAME_AND_UNIT.fullmatch(cell[:80])
    unit = (match[2] or match[3] or "") if match else ""
    return Column(match[1], unit) if match and _is_unit(unit) else Column(cell[:80])


def _is_unit(text: str) -> bool:
    return bool(millivolts(text)) or text.casefold() in SECONDS
