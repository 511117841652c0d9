"""Impose a heart rate, PR, QRS or RR variation by stretching chosen parts of each cardiac cycle."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from lynx.errors import InfeasibleProbe
from lynx.probes.probe import Probe
from lynx.probes.time_map import warp
from lynx.waves.delineation import within_strip
from lynx.waves.filter import FS, median
from lynx.waves.measurements import measure
from lynx.waves.strip import P_OFFSET, P_ONSET, QRS_OFFSET, QRS_ONSET, T_OFFSET, Strip

# A beat is five stretches between six knots: P onset, P offset, QRS onset, R, QRS offset, T offset.
P_WAVE, PR_SEGMENT, BEFORE_R, AFTER_R, ST_T = range(5)
R = 3  # among the knots
FIRST_KNOT, LAST_KNOT = [0, 0, 2, 2, 4, 4], [1, 1, 4, 4, 5, 5]  # of the wave that each mark belongs to
MIN_DIASTOLE = round(0.020 * FS)
MIN_ST_T = round(0.060 * FS)
MIN_PR_SEGMENT = round(0.010 * FS)
MIN_P_WAVE = round(0.030 * FS)
MAX_CRAMPED_SHARE = 0.10  # the paper's feasibility rule


def scale_cycles(strip: Strip, heart_rate_bpm: float) -> Strip:
    """The paper's uniform change: every wave is scaled with the rate."""
    old = np.r_[-1, strip.r, strip.mv.shape[1]]
    rr, (qrs_ms, t_ms) = 60 * FS / heart_rate_bpm, strip.offset_shifts_ms
    recorded_rr = float(np.diff(strip.r).mean())
    lengths = np.diff(old) * rr / recorded_rr
    strip = replace(strip, offset_shifts_ms=(qrs_ms * rr / recorded_rr, t_ms * rr / recorded_rr))
    return warp(strip, old, np.append(0, np.cumsum(np.maximum(np.round(lengths), 1))))


def retime(strip: Strip, probe: Probe) -> Strip:
    """Diastole absorbs every change; in the adaptive mode, ST-T gives way once diastole has run out."""
    old, has_p = knots(strip)
    stretches = np.diff(old)
    if probe.pr_ms is not None:
        _set_pr(stretches, has_p, _change(strip, "pr_ms", probe.pr_ms))
    if probe.qrs_ms is not None:
        _set_qrs(stretches, _change(strip, "qrs_ms", probe.qrs_ms))

    # A cycle runs from R to R. One that is already tighter than a limit may stay as tight.
    pause = np.minimum(old[1:, 0] - old[:-1, -1], MIN_DIASTOLE)
    shortest = stretches[:-1, AFTER_R:].sum(1) + pause + stretches[1:, :AFTER_R].sum(1)
    rr = _cycles(strip, probe, shortest)
    if rr is None and probe.rate_mode != "preserve":
        rr = _cycles(strip, probe, shortest - np.maximum(stretches[:-1, ST_T] - MIN_ST_T, 0))
    if rr is None:
        kept = "PR, QRS and QT" if probe.rate_mode == "preserve" else "PR, QRS and a T wave"
        raise InfeasibleProbe(f"There is no room for {kept} with {probe.signal_part().describe()}.")
    cut = np.maximum(shortest - rr, 0)
    # The last T wave has no next beat to make room for, but should look like the others.
    stretches[:, ST_T] = np.maximum(stretches[:, ST_T] - np.append(cut, int(median(cut))), 1)

    new = np.cumsum(np.column_stack([np.zeros(len(old), int), stretches]), axis=1)
    new += (np.append(0, np.cumsum(rr)) - new[:, R])[:, None]
    warped = warp(strip, *_with_unseen_beats(old, new, strip.mv.shape[1]))
    return replace(warped, marks=move_marks(strip.marks, old, new + warped.r[1] - new[1, R]))


def _with_unseen_beats(old: np.ndarray, new: np.ndarray, samples: int) -> tuple[np.ndarray, np.ndarray]:
    """The flattened knots, with a beat imagined beyond each end of the strip.

    Without them the first and last beats would keep half a cycle at the recorded rate.
    """
    old_rr, new_rr = (float(median(np.diff(each[:, R]))) for each in (old, new))
    added = []
    for end, way, margin in ((0, -1, old[0, R]), (-1, 1, samples - old[-1, R])):
        away = max(old_rr, margin, np.ptp(old[end]) + 1)
        moved = max(away * new_rr / old_rr, np.ptp(new[end]) + 1)
        added.append((old[end] + way * round(away), new[end] + way * round(moved)))
    (old_before, new_before), (old_after, new_after) = added
    return np.concatenate([old_before, *old, old_after]), np.concatenate([new_before, *new, new_after])


def move_marks(marks: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """A lead's mark may lie just outside its wave's knots: it moves with the wave, not with the gap."""
    inside = marks.clip(old[:, FIRST_KNOT], old[:, LAST_KNOT])
    moved = np.interp(inside, old.ravel(), new.ravel()) + (marks - inside)
    # Where a gap has closed, the QRS keeps its place and its neighbours give way.
    before, after = moved[..., :QRS_ONSET], moved[..., QRS_OFFSET + 1 :]
    np.minimum(before, np.nan_to_num(moved[..., QRS_ONSET, None], nan=np.inf), out=before)
    np.maximum(after, np.nan_to_num(moved[..., QRS_OFFSET, None], nan=-np.inf), out=after)
    next_onset = np.fmin(moved[:, 1:, P_ONSET], moved[:, 1:, QRS_ONSET])
    np.minimum(after[:, :-1], np.nan_to_num(next_onset, nan=np.inf)[..., None], out=after[:, :-1])
    return moved


def _cycles(strip: Strip, probe: Probe, shortest: np.ndarray) -> np.ndarray | None:
    """The new RR intervals, or None if too many would be shorter than their waves allow."""
    rr = np.diff(strip.r)
    mean = rr.mean() if probe.heart_rate is None else 60 * FS / probe.heart_rate
    wanted = mean * (1 + probe.rr_variation * (rr / rr.mean() - 1))
    if np.mean(np.round(wanted) < shortest) > MAX_CRAMPED_SHARE:
        return None
    for _ in range(8):  # the few cramped cycles stay longer than wanted, and the others make up for it
        wanted *= mean / np.maximum(wanted, shortest).mean()
    return np.maximum(np.round(wanted).astype(int), shortest)


def knots(strip: Strip) -> tuple[np.ndarray, np.ndarray]:
    """(beats, 6) whole samples, strictly increasing when flattened, and which beats have a P wave."""
    seen = strip.global_marks[:, [P_ONSET, P_OFFSET, QRS_ONSET, QRS_OFFSET, T_OFFSET]]
    found = ~np.isnan(within_strip(seen, strip))
    if not found[:, 2:].any(axis=0).all():
        raise InfeasibleProbe("The waves could not be delineated, so only a uniform rate change is possible.")
    # A wave missed in one beat, or cut by an end of the strip, is protected where the other beats have it.
    marks = seen - strip.r[:, None]
    for column, known, outermost in zip(marks.T, found.T, [np.fmin] * 3 + [np.fmax] * 2, strict=True):
        column[~known] = outermost(column[~known], median(column[known]) if known.any() else np.nan)
    has_p = found[:, 0] | (found[:, 0].mean() >= 0.5)
    marks[~has_p, :2] = marks[~has_p, 2:3]
    onsets, offsets = np.hsplit(np.round(marks).astype(int) + strip.r[:, None], [R])

    # Where a P wave rides on the T before it, they part halfway.
    overlap = np.maximum(offsets[:-1, -1] - onsets[1:, 0], 0)
    offsets[:-1, -1] -= overlap // 2
    onsets[1:, 0] += overlap - overlap // 2
    flat = np.column_stack([onsets, strip.r, offsets]).ravel()
    rank, is_r = np.arange(len(flat)), np.arange(len(flat)) % 6 == R
    ceiling = np.minimum.accumulate(np.where(is_r, flat - rank, np.inf)[::-1])[::-1]
    ordered = np.maximum.accumulate(np.minimum(flat - rank, ceiling)) + rank
    return ordered.astype(int).reshape(-1, 6), has_p


def _change(strip: Strip, interval: str, target_ms: float) -> int:
    """How many samples the measured interval is short of its target."""
    measurements = measure(strip)
    measured_ms = getattr(measurements, interval)
    if measured_ms is None:
        name = interval.removesuffix("_ms").upper()
        raise InfeasibleProbe(f"{name} cannot be set because it cannot be measured in this exam.")
    return round((target_ms - measured_ms) * FS / 1000)


def _set_pr(stretches: np.ndarray, has_p: np.ndarray, change: int) -> None:
    """The PR segment takes the change, as in AV delay; the P wave shrinks only once it is used up."""
    p_wave, segment = stretches[has_p, P_WAVE], stretches[has_p, PR_SEGMENT]
    new_segment = np.maximum(segment + change, np.minimum(segment, MIN_PR_SEGMENT))
    new_p_wave = p_wave + segment + change - new_segment
    floor = np.minimum(p_wave, MIN_P_WAVE)
    if np.mean(new_p_wave < floor) >= 0.5:
        raise InfeasibleProbe("That PR interval is too short to hold this exam's P wave.")
    stretches[has_p, P_WAVE], stretches[has_p, PR_SEGMENT] = np.maximum(new_p_wave, floor), new_segment


def _set_qrs(stretches: np.ndarray, change: int) -> None:
    width = stretches[:, BEFORE_R] + stretches[:, AFTER_R]
    new_width = np.maximum(width + change, 2)
    stretches[:, BEFORE_R] = np.clip(np.round(stretches[:, BEFORE_R] * new_width / width), 1, new_width - 1)
    stretches[:, AFTER_R] = new_width - stretches[:, BEFORE_R]
