"""Digitised paper. A printout shows most leads for a part of the time, and tools fill the rest with zeros."""

import numpy as np

from lynx.exam import LEADS

_FEWEST_PARTIAL_LEADS = 6
_LARGEST_SHARE = 0.7  # of the record; a layout of two columns gives each lead half
_SHORTEST_GAP_S = 1.0


def with_gaps(signal: np.ndarray, fs: float) -> np.ndarray:
    """`signal` with NaN where a lead was not printed, if most leads cover only a part of it."""
    spans = _partial_spans(signal, fs)
    if not spans:
        return signal
    blanked = signal.copy()
    for lead, (start, stop) in spans.items():
        blanked[lead, :start] = blanked[lead, stop:] = np.nan
    return blanked


def layout(signal: np.ndarray, fs: float) -> str | None:
    """Such as "3x4", in rows by columns, if the leads follow one another as on paper."""
    spans = sorted(_partial_spans(signal, fs).values())
    columns, column_end = 0, 0.0
    for start, stop in spans:
        if start >= column_end:
            columns, column_end = columns + 1, (start + stop) / 2
    return f"{-(-len(LEADS) // columns)}x{columns}" if columns > 1 else None


def _partial_spans(signal: np.ndarray, fs: float) -> dict[int, tuple[int, int]]:
    """By lead, the stretch outside which it is empty or holds one value. Empty unless most leads have one."""
    samples, spans = signal.shape[1], {}
    quarter = signal[:, : samples // 4 : 4], signal[:, -(samples // 4) :: 4]
    if samples < 8 or np.sum([~(np.ptp(end, axis=1) > 0) for end in quarter]) < _FEWEST_PARTIAL_LEADS:
        return {}  # the usual case, told quickly
    for lead, values in enumerate(signal):
        moves = np.flatnonzero(np.abs(np.diff(values)) > 0)
        if len(moves) < 2:
            continue
        # The step from the filler to the trace is a move too, whereas that from an empty sample is none.
        start = moves[0] + (moves[0] > 0 and not np.isnan(values[moves[0] - 1]))
        stop = moves[-1] + 1 + (moves[-1] + 2 == samples or np.isnan(values[moves[-1] + 2]))
        # A noise-free trace also rests between its beats, but not for much longer at its ends.
        is_gap = max(start, samples - stop) > max(_SHORTEST_GAP_S * fs, 2 * np.diff(moves).max())
        if is_gap and stop - start <= _LARGEST_SHARE * samples:
            spans[lead] = (int(start), int(stop))
    at_different_times = len({round(8 * (start + stop) / samples) for start, stop in spans.values()}) > 1
    return spans if len(spans) >= _FEWEST_PARTIAL_LEADS and at_different_times else {}
