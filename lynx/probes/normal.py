"""Put a normal wave, of normal duration, in the place of PR, QRS or T.

A flattened wave is unlike any ECG, so a model that reads the signal may answer to the flatness instead.
"""

from __future__ import annotations

import json
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

import numpy as np

from lynx.probes.retime import AFTER_R, BEFORE_R, P_WAVE, PR_SEGMENT, ST_T, R, knots, move_marks
from lynx.probes.time_map import linear, warp
from lynx.support.assets import ASSETS
from lynx.waves.filter import FS, bridge_gaps, median
from lynx.waves.strip import P_OFFSET, P_ONSET, QRS_OFFSET, QRS_ONSET, T_OFFSET, T_ONSET, Strip

NORMAL_BEAT = ASSETS / "normal-beat.json"
# The parts of a cycle, in order from the P onset, and the region of each.
PARTS = {"PR": "PR", "QRS": "QRS", "ST segment": "T", "T wave": "T", "between beats": None}
SHORTEST_PART = 0.025 * FS  # a wave pressed into less would be a spike
SHORT_ST_T = 0.12 * FS


@dataclass(frozen=True, eq=False)
class NormalBeat:
    """The mean beat of exams read as normal; `lynx-train normal-beat` makes it."""

    mv: np.ndarray  # (12, points), evenly spaced over each of PR, QRS, ST-T and the rest of the cycle
    scale_mv: float  # as `Strip.scale_mv`
    stretches: np.ndarray  # (5,) samples between the knots of `retime`, at 60 beats/min
    st_share: float  # of ST-T, before the T wave begins


@cache
def normal_beat() -> NormalBeat:
    stored = json.loads(NORMAL_BEAT.read_bytes())
    stretches = np.array(stored["stretches_ms"]) * FS / 1000
    return NormalBeat(np.array(stored["uv"]) / 1000, stored["scale_mv"], stretches, stored["st_share"])


def restore_durations(strip: Strip, regions: Collection[str]) -> Strip:
    """No beat moves, so neither rhythm nor length changes. A beat with no P wave gets room for one."""
    old, _ = knots(strip)
    rr, normal, stretches = np.diff(strip.r), normal_beat(), np.diff(old).astype(float)
    for region, own in (("PR", [P_WAVE, PR_SEGMENT]), ("QRS", [BEFORE_R, AFTER_R])):
        if region in regions:
            stretches[:, own] = normal.stretches[own]
    if "T" in regions:  # QT follows Fridericia's law
        qrs, qt = normal.stretches[BEFORE_R:ST_T].sum(), normal.stretches[BEFORE_R:].sum()
        stretches[:, ST_T] = qt * (median(rr) / FS) ** (1 / 3) - qrs

    # Where a cycle is too short, ST-T gives way first, and then all its waves alike.
    after, before = stretches[:-1, AFTER_R:], stretches[1:, :AFTER_R]
    excess = after.sum(1) + before.sum(1) - (rr - 1)
    stretches[:-1, ST_T] -= excess.clip(0, np.maximum(stretches[:-1, ST_T] - SHORT_ST_T, 0))
    squeeze = np.minimum((rr - 1) / (after.sum(1) + before.sum(1)), 1)[:, None]
    after *= squeeze
    before *= squeeze

    new = np.cumsum(np.column_stack([np.zeros(len(old)), stretches]), axis=1)
    new += (strip.r - new[:, R])[:, None]
    samples = strip.mv.shape[1]
    inside = (np.minimum(old, new) > 0) & (np.maximum(old, new) < samples)
    warped = warp(strip, np.r_[0, old[inside], samples], np.r_[0, new[inside], samples])
    marks = move_marks(strip.marks, old, new)
    t_onset = new[:, 4] + normal.st_share * stretches[:, ST_T]
    placed = {
        "PR": {P_ONSET: new[:, 0], P_OFFSET: new[:, 1]},
        "QRS": {QRS_ONSET: new[:, 2], QRS_OFFSET: new[:, 4]},
        "T": {T_ONSET: t_onset, T_OFFSET: new[:, 5]},
    }
    for region in regions:
        for mark, at in placed[region].items():
            marks[strip.usable, :, mark] = at
    return warped.with_marks(marks, exact=[mark for region in regions for mark in placed[region]])


def parts_of(regions: Collection[str]) -> np.ndarray:
    """(parts,) bool."""
    return np.array([region in regions for region in PARTS.values()])


def locate(strip: Strip, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each instant, its index in `PARTS` (-1 in a part too short to draw) and its place in the cycle.

    The place runs from 0 at the P onset, through 1, 2 and 3 at the QRS onset and offset and T offset, to 4.
    """
    p_onset, _, qrs_onset, _, qrs_offset, t_offset = knots(strip)[0].T
    share = normal_beat().st_share
    t_onset = qrs_offset + share * (t_offset - qrs_offset)
    starts = np.column_stack([p_onset, qrs_onset, qrs_offset, t_onset, t_offset]).ravel()
    part = np.searchsorted(starts, at, side="right") - 1  # -1 is the rest before the first beat
    drawable = np.append(np.diff(starts) >= SHORTEST_PART, True)[part]
    places = np.add.outer(4 * np.arange(len(strip.r)), [0, 1, 2, 2 + share, 3]).ravel()
    return np.where(drawable, part % len(PARTS), -1), np.interp(at, starts, places) % 4


def draw_normal(
    signal: np.ndarray, strip: Strip, at: np.ndarray, where: np.ndarray, gain: float
) -> np.ndarray:
    """`signal`, sampled at the strip's instants `at`, with normal waves `where` (12, parts) says.

    Each stretch is tilted so that it meets the signal at both ends.
    """
    part, place = locate(strip, at)
    beat = normal_beat().mv
    waves = gain * linear(beat, place / 4 * (beat.shape[1] - 1))
    inside = where[:, part] & (part >= 0)
    return np.where(inside, waves + bridge_gaps(np.where(inside, np.nan, signal - waves)), signal).astype(
        signal.dtype
    )
