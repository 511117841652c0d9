"""CSV and text: samples in columns or rows, under whatever titles and headers people give them."""

import re
from pathlib import Path

import numpy as np

from lynx.errors import UnreadableFile
from lynx.exam import LEADS
from lynx.readers.decoding import decoded
from lynx.readers.leads import lead_named
from lynx.readers.recording import Recording
from lynx.readers.table import cells, clock, grid, header
from lynx.readers.units import SECONDS, millivolts

_TIME = r"t|(date|elapsed|rel|relative|sample)?[\W_]?time([\W_]?stamp)?|zeit|temps|ti?empo|tijd"


def load(path: Path) -> Recording:
    table = grid.find(cells.split(decoded(path.read_bytes())))
    columns = header.columns(table)

    rates, channels = header.title_rates(table), []
    for number, (column, values) in enumerate(zip(columns, table.values, strict=True)):
        name = column.name.casefold()
        unit_s = SECONDS.get(column.unit.casefold()) or SECONDS.get(name)
        if lead_named(name):
            channels.append(number)
        elif unit_s or re.fullmatch(_TIME, name) or (not name and clock.is_ramp(values)):
            rates += filter(None, [clock.rate(values, unit_s, table.place)])
        elif re.fullmatch(header.RATE, name):
            rates += np.unique(values[values > 0]).tolist()
        elif not re.fullmatch(header.COUNTER, name) and not clock.is_ramp(values):
            channels.append(number)
    if rates and max(rates) > 1.005 * min(rates):
        raise UnreadableFile(f"The file gives two sampling rates, {min(rates):g} and {max(rates):g} Hz.")

    channels = _without_spare(channels, table.values, columns)
    title_mv = header.title_mv(table)
    return Recording.of_array(
        table.values[channels],
        fs=rates[0] if rates else None,
        names=[columns[number].name for number in channels],
        mv_per_unit=[millivolts(columns[number].unit) or title_mv for number in channels],
    )


def _without_spare(channels: list[int], values: np.ndarray, columns: list[header.Column]) -> list[int]:
    """Drop the empty columns that margins and trailing separators make, but keep a file's empty leads."""
    filled = [k for k in channels if lead_named(columns[k].name) or not np.isnan(values[k]).all()]
    if not filled:
        raise UnreadableFile(grid.NOT_A_TABLE)
    twelve = channels[: len(LEADS)]
    is_unnamed = not any(column.name for column in columns)
    return twelve if is_unnamed and len(twelve) == len(LEADS) and set(filled) <= set(twelve) else filled
