"""Each lead's median beat, with the global boundaries that the intervals were measured between."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lynx.waves.delineation import within_strip
from lynx.waves.filter import FS, median
from lynx.waves.measurements import MS, Measurements, measured_beats
from lynx.waves.strip import QRS_ONSET, Strip

BEFORE_MS, AFTER_MS, MARGIN_MS = 400, 600, 60


@dataclass(frozen=True, eq=False)
class MedianBeats:
    """Times are in ms from the centre of the QRS."""

    mv: np.ndarray  # (12, points) of the 0.5-40 Hz signal, zero at the QRS onset; NaN in an unusable lead
    ms: np.ndarray  # (points,)
    boundaries_ms: dict[str, float | None]  # by key of `corrections.BOUNDARIES`; None where not measured
    beats_s: np.ndarray  # (beats,) the time of every beat of the strip
    used: np.ndarray  # (beats,) bool


def median_boundaries(strip: Strip, measured: Measurements) -> dict[str, float | None]:
    """Set out from the QRS onset, so that the distances between them are the intervals that are shown."""
    marks = strip.global_marks
    onsets = (within_strip(marks, strip)[:, QRS_ONSET] - strip.r)[measured_beats(strip, marks)]
    onset_ms = MS * float(median(onsets)) if len(onsets) else None
    pr_ms = measured.pr_ms and -measured.pr_ms
    from_onset_ms = {
        "p_onset": pr_ms,
        "qrs_onset": 0,
        "qrs_offset": measured.qrs_ms,
        "t_offset": measured.qt_ms,
    }
    return {
        name: None if onset_ms is None or ms is None else onset_ms + ms for name, ms in from_onset_ms.items()
    }


def median_beats(strip: Strip, measured: Measurements) -> MedianBeats | None:
    """None if no beat could be measured."""
    boundaries = median_boundaries(strip, measured)
    if (onset_ms := boundaries["qrs_onset"]) is None:
        return None
    known = [ms for ms in boundaries.values() if ms is not None]
    first, last = min(-BEFORE_MS, min(known) - MARGIN_MS), max(AFTER_MS, max(known) + MARGIN_MS)
    offsets = np.arange(round(first / MS), round(last / MS) + 1)
    used = measured_beats(strip, strip.global_marks)
    r = strip.r[used]
    beats = strip.mv.take(offsets[:, None] + r, axis=1, mode="clip")
    beats -= strip.mv.take(r + round(onset_ms / MS), axis=1, mode="clip")[:, None]
    mv = np.where(strip.usable[:, None], median(beats), np.nan)
    return MedianBeats(mv, offsets * MS, boundaries, strip.r / FS, used)
