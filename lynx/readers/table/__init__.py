"""CSV and text: samples in columns or rows, under whatever titles and headers people give them."""

import re
from pathlib import Path

import numpy as np
from charset_normalizer import from_bytes

from lynx.errors import UnreadableFile
from lynx.exam import LEADS
from lynx.readers.leads import lead_named
from lynx.readers.recording import Recording, number
from lynx.readers.table import cells, clock, grid
from lynx.readers.units import SECONDS, millivolts

_TIME = re.compile(r"t|(elapsed|rel(ative)?|sample)?\W?_?time(\W?_?stamp)?|zeit|temps|t[i]?empo|tijd")
_COUNTER = re.compile(r"(sample|row|frame)s?(\W?_?(no|nr|num|number|index|idx))?\W*|index|idx|n|no\.?|nr\.?")
_NAME_AND_UNIT = re.compile(r"(.*?)(?:[\s_/,-]+(?:in[ _])?([^\s_/,()\[\]-]+)|[\s_]*[(\[](?:in )?(.*)[)\]])")
_STATED_RATE = re.compile(
    r"\b(?:fs|sampl(?:e|ing)[ _]?(?:rate|freq(?:uency)?)|abtastrate)(?:_hz)?\W*(?:hz\W*)?(\d+(?:[.,]\d+)?) ?(k?)(?![\d.,]*\s*ms)",
    re.IGNORECASE,
)
_STATED_UNIT = re.compile(
    r"\b(?:units?|einheit|(?:amplitudes?|values|voltages?) in)\b[\s:=]*((?:[\d.,]+ ?)?\w+)", re.IGNORECASE
)


def load(path: Path) -> Recording:
    text = str(
        from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best() or ""
    )
    table = grid.find(cells.split(text))
    names, units = _header(table)
    titles = "\n".join(" ".join(map(cells.bare, row))[:1000] for row in table.above[:1000])

    rates = {float(number(rate) or 0) * (1000 if kilo else 1) for rate, kilo in _STATED_RATE.findall(titles)}
    places = [f"{table.unit.title()} {place:,}" for place in table.places]
    kept = []
    for column, (name, unit) in enumerate(zip(names, units, strict=True)):
        values, folded = table.values[column], name.casefold()
        unit_s = SECONDS.get(unit.casefold()) or SECONDS.get(folded)
        is_time = unit_s or _TIME.fullmatch(folded)
        if lead_named(name) or not (is_time or _COUNTER.fullmatch(folded) or clock.is_ramp(values)):
            kept.append(column)
        elif (
            (is_time or not name)
            and not np.isnan(values).all()
            and (fs := clock.rate(values, unit_s, places))
        ):
            rates.add(fs)
    if rates and max(rates) > 1.005 * min(rates):
        raise UnreadableFile(f"The file gives two sampling rates, {min(rates):g} and {max(rates):g} Hz.")

    kept = _without_spare_columns(kept, table.values, names)
    title_units = {size for unit in _STATED_UNIT.findall(titles) if (size := millivolts(unit))}
    title_mv = title_units.pop() if len(title_units) == 1 else None
    return Recording.of_array(
        table.values[kept],
        fs=min(rates, default=None),
        names=[names[column] for column in kept],
        mv_per_unit=[millivolts(units[column]) if units[column] else title_mv for column in kept],
    )


def _header(table: grid.Grid) -> tuple[list[str], list[str]]:
    """Each column's name and unit, from the row that names the most leads and any row of units under it."""
    columns = len(table.values)
    above = [[cells.bare(cell) for cell in row] for row in table.above[-20:]]
    above = [row[1:] if len(row) == columns + 1 and not row[0] else row for row in above]  # "# I II III"
    lead_counts = [
        sum(bool(lead_named(_name_and_unit(cell)[0])) for cell in row[: columns + 1]) for row in above
    ]
    if max(lead_counts, default=0) >= 2:
        at = max(range(len(above)), key=lambda row: (lead_counts[row], row))
    elif above and len(above[-1]) == columns:
        at = len(above) - 1
    else:
        return [""] * columns, [""] * columns

    header = above[at]
    filled = int(np.flatnonzero(~np.isnan(table.values).all(axis=1)).max(initial=-1)) + 1
    while len(header) > filled and not header[-1]:
        header = header[:-1]
    if (
        len(header) == filled - 1
        and clock.is_ramp(table.values[0])
        and lead_named(_name_and_unit(header[0])[0])
    ):
        header = ["", *header]  # R gives its row numbers no header cell
    if not filled <= len(header) <= columns:
        raise UnreadableFile(
            f"The header has {len(header)} names but the rows have {filled} values: check the separators."
        )
    pairs = [_name_and_unit(cell) for cell in [*header, *[""] * columns][:columns]]
    names, units = [name for name, _ in pairs], [unit for _, unit in pairs]
    for row in above[at + 1 :]:
        for column, cell in enumerate(cell.strip("()[]_") for cell in row[:columns]):
            if len(row) >= filled and (millivolts(cell) or cell.casefold() in SECONDS):
                units[column] = cell
    return names, units


def _name_and_unit(cell: str) -> tuple[str, str]:
    """ "II (mV)", "II_uV" and "Time [ms]" come apart; "Lead II" stays whole."""
    match = _NAME_AND_UNIT.fullmatch(cell[:80])
    unit = (match[2] or match[3] or "") if match else ""
    return (match[1], unit) if match and (millivolts(unit) or unit.casefold() in SECONDS) else (cell, "")


def _without_spare_columns(kept: list[int], values: np.ndarray, names: list[str]) -> list[int]:
    """Drop the empty columns that margins and trailing separators make, but not a 12-lead file's empty leads."""
    empty = {column for column in kept if np.isnan(values[column]).all() and not lead_named(names[column])}
    filled = [column for column in kept if column not in empty]
    twelve = kept[: len(LEADS)]
    unnamed_twelve = len(twelve) == len(LEADS) and set(filled) <= set(twelve) and not any(names)
    if not filled:
        raise UnreadableFile(grid.NOT_A_TABLE)
    return twelve if unnamed_twelve else filled
