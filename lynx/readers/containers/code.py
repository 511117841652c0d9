"""What CODE's publisher says of its HDF5 files, which themselves state nothing."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from lynx.readers.details import fitting_orders
from lynx.readers.leads import ORDERS
from lynx.readers.recording import Recording

SHAPE, FS, MV_PER_UNIT = (12, 4096), 400, 0.5
_CONVENTION = "CODE files state no rate or unit; the publisher's are 400 Hz and 2 units per mV."
_ROWS_TO_TRY = 32


def with_conventions(recording: Recording, key: str, other_exams: Iterable[np.ndarray]) -> Recording:
    """The published `tracings` have a known rate and unit. Others of their shape may have any."""
    if (recording.channels, recording.samples) != SHAPE:
        return recording
    # The publisher's notes disagree on the order of aVR, aVL and aVF, so the data decide. A file has one
    # order, which other rows show when this one is flat or faulty.
    values = recording.fetch(0, recording.samples)
    order = next(filter(None, map(_order, chain([values], islice(other_exams, _ROWS_TO_TRY)))), None)
    names = recording.names or order or (None if values.any() else ORDERS["standard"])
    recording = replace(
        recording, fetch=lambda start, stop: values[:, start:stop], names=names, always_padded=True
    )
    if key != "tracings" or recording.fs or recording.mv_per_unit:
        return recording
    return replace(recording, fs=FS, mv_per_unit=MV_PER_UNIT, assumed=("fs", "unit"), notes=(_CONVENTION,))


def _order(values: np.ndarray) -> tuple[str, ...] | None:
    fitting = fitting_orders(values, ("standard", "code-test"))
    return ORDERS[fitting[0]] if len(fitting) == 1 else None
