"""The measurements that a cart prints: across all leads, on the dominant beats, or withheld with a reason."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from lynx.waves.delineation import within_strip
from lynx.waves.filter import FS, median
from lynx.waves.shapes import dominant_beats
from lynx.waves.strip import P_ONSET, QRS_OFFSET, QRS_ONSET, T_OFFSET, Strip

MS = 1000 / FS
STEADY_PR_MS, STEADY_QRS_MS, STEADY_QT_MS = 25, 20, 40
LEAST_STEADY_SHARE = 0.6
PAUSE_S = 2.5
SHORT_PR_MS = 120
MOST_RR_SKEW = 0.15
# Each limb lead's view of the frontal plane; the augmented leads are shorter by sqrt(3) / 2.
LIMB_VECTORS = np.exp(1j * np.radians([0, 60, 120, -150, -30, 90])) * np.repeat([1, 0.75**0.5], 3)
LEAST_NET_AREA = 0.12  # of the whole QRS area; below it every limb lead is about equiphasic
FIELDS = (
    *("heart_rate_bpm", "median_rate_bpm", "rr_cv", "pr_ms", "qrs_ms", "qt_ms"),
    *("qtc_bazett_ms", "qtc_fridericia_ms", "qrs_axis_deg"),
)


@dataclass(frozen=True)
class Measurements:
    """A field is None exactly when `withheld` holds the reason under its name."""

    heart_rate_bpm: float | None = None
    median_rate_bpm: float | None = None
    rr_cv: float | None = None  # standard deviation over mean of all RR intervals
    pr_ms: float | None = None
    qrs_ms: float | None = None
    qt_ms: float | None = None
    qtc_bazett_ms: float | None = None
    qtc_fridericia_ms: float | None = None
    qrs_axis_deg: float | None = None
    p_waves: bool = False  # before most of the dominant beats
    blocked_p: bool = False  # set by `Tracing`, for P waves that are blocked or dissociated
    withheld: dict[str, str] = field(default_factory=dict)


def measure(strip: Strip, calibrated: bool = True, t_offset_ms: float | None = None) -> Measurements:
    """Measure a delineated strip, recorded or edited. Without calibration the leads' gains give no axis.

    `t_offset_ms` is a reader's, from the centre of the QRS. It stands even inside the next beat, where the
    strip's own marks are cut short.
    """
    if len(strip.r) < 3:
        return Measurements(withheld=dict.fromkeys(FIELDS, "Fewer than three beats were found."))
    marks = within_strip(strip.global_marks, strip)
    dominant = measured_beats(strip, marks)
    next_p = np.append(marks[1:, P_ONSET], np.nan)[dominant]
    if t_offset_ms is not None:
        marks[:, T_OFFSET] = strip.r + t_offset_ms / MS
    marks = marks[dominant]
    rr = _intervals(strip)
    rate, median_rate = 60 * FS / float(rr.mean()), 60 * FS / float(median(rr))
    pr, qrs, qt = (
        MS * (marks[:, end] - marks[:, start])
        for start, end in ((P_ONSET, QRS_ONSET), (QRS_ONSET, QRS_OFFSET), (QRS_ONSET, T_OFFSET))
    )
    # A beat at either end of the strip may have left its P or T outside.
    pr = pr[~np.isnan(pr) | (marks[:, QRS_ONSET] > 0.4 * FS)]
    qt = qt[~np.isnan(qt) | (marks[:, QRS_ONSET] < strip.mv.shape[1] - 0.6 * FS)]
    qt_ms = _steady(qt, STEADY_QT_MS, "The end of the T wave was not found.", "The T wave has no clear end.")
    if t_offset_ms is None and np.sum(marks[:, T_OFFSET] >= next_p) > len(marks) / 2:
        qt_ms = "The next P wave hides the end of the T wave."
    qt_for_rate = qt_ms
    if not isinstance(qt_ms, str) and abs(np.log(rate / median_rate)) > MOST_RR_SKEW:  # as in bigeminy
        qt_for_rate = "The RR intervals are too uneven to correct QT for rate."
    found: dict[str, float | str] = {
        "heart_rate_bpm": rate,
        "median_rate_bpm": median_rate,
        "rr_cv": float(rr.std() / rr.mean()),
        "pr_ms": _steady(
            pr,
            STEADY_PR_MS,
            "No P wave was found before most beats.",
            "The P waves keep no fixed distance from the QRS.",
        ),
        "qrs_ms": _steady(qrs, STEADY_QRS_MS, "The QRS was not delineated.", "No one QRS shape dominates."),
        "qt_ms": qt_ms,
        "qtc_bazett_ms": _corrected(qt_for_rate, rate, 1 / 2),
        "qtc_fridericia_ms": _corrected(qt_for_rate, rate, 1 / 3),
        "qrs_axis_deg": _axis(strip, marks) if calibrated else "The leads' amplitudes are not calibrated.",
    }
    return Measurements(
        **{name: value for name, value in found.items() if not isinstance(value, str)},
        p_waves=_mostly_found(pr),
        blocked_p=False,
        withheld={name: value for name, value in found.items() if isinstance(value, str)},
    )


def _intervals(strip: Strip) -> np.ndarray:
    """RR in samples. An empty end of the strip counts as one, or asystole would leave the rate as it was."""
    rr, ends = np.diff(strip.r), np.array([strip.r[0], strip.mv.shape[1] - strip.r[-1]])
    return np.append(rr, ends[ends >= max(PAUSE_S * FS, rr.mean())])


def measured_beats(strip: Strip, marks: np.ndarray) -> np.ndarray:
    """(beats,) bool, given the global marks."""
    if strip.measured is None:
        return choose_beats(strip, marks, np.zeros(len(marks), bool))
    return strip.measured & ~np.isnan(_qrs_widths(strip, marks))


def choose_beats(strip: Strip, marks: np.ndarray, excluded: np.ndarray) -> np.ndarray:
    """(beats,) bool: the dominant family among the beats that have a whole QRS and are not excluded."""
    widths = _qrs_widths(strip, marks)
    chosen = ~np.isnan(widths) & ~excluded
    chosen[chosen] = dominant_beats(strip.mv[strip.usable], strip.r[chosen], widths[chosen])
    return chosen


def _qrs_widths(strip: Strip, marks: np.ndarray) -> np.ndarray:
    return np.ptp(within_strip(marks[:, [QRS_ONSET, QRS_OFFSET]], strip), axis=1)


def _corrected(qt_ms: float | str, rate_bpm: float, exponent: float) -> float | str:
    return qt_ms if isinstance(qt_ms, str) else qt_ms * (rate_bpm / 60) ** exponent


def _mostly_found(intervals: np.ndarray) -> bool:
    return bool(np.isfinite(intervals).sum() >= max(2, len(intervals) / 2))


def _steady(intervals_ms: np.ndarray, tolerance_ms: float, if_absent: str, if_unsteady: str) -> float | str:
    """The median of an interval that most beats have and agree on, or the reason why there is none."""
    if not _mostly_found(intervals_ms):
        return if_absent
    values = intervals_ms[np.isfinite(intervals_ms)]
    usual = float(median(values))
    return usual if np.mean(np.abs(values - usual) <= tolerance_ms) >= LEAST_STEADY_SHARE else if_unsteady


def _axis(strip: Strip, marks: np.ndarray) -> float | str:
    if strip.usable[:6].sum() < 2:
        return "Fewer than two limb leads are usable."
    if len(marks) < 2:
        return "The QRS was not delineated."
    onsets = np.round(marks[:, QRS_ONSET]).astype(int)
    width = round(float(median(marks[:, QRS_OFFSET] - marks[:, QRS_ONSET])))
    beats = strip.mv[:6].take(np.arange(width + 1)[:, None] + onsets, axis=1, mode="clip")
    axis_deg = frontal_axis(median(beats - beats[:, :1]), strip.usable)
    equiphasic = "The axis is indeterminate: the QRS is about equiphasic in every limb lead."
    return equiphasic if axis_deg is None else axis_deg


def frontal_axis(wave: np.ndarray, usable: np.ndarray) -> float | None:
    """The direction of the net area of a wave (6, points) that fits the usable limb leads best."""
    limb = np.flatnonzero(usable[:6])
    x, y = np.linalg.lstsq(np.column_stack([LIMB_VECTORS.real, LIMB_VECTORS.imag])[limb], wave[limb])[0]
    if len(limb) < 2 or np.hypot(x.sum(), y.sum()) <= LEAST_NET_AREA * np.hypot(x, y).sum():
        return None
    return float(np.degrees(np.arctan2(y.sum(), x.sum())))
