"""P, QRS and T boundaries in each lead and beat, from a network that knows nothing of the classifier."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from lynx.exam import LEADS
from lynx.support.assets import ASSETS
from lynx.waves.boundaries import SHORTEST_WAVE, P, find_boundaries
from lynx.waves.filter import FS, median
from lynx.waves.strip import MARKS, P_ONSET, P_WAVE, QRS_OFFSET, QRS_ONSET, T_OFFSET, T_ONSET, T_WAVE, Strip

if TYPE_CHECKING:
    from lynx.waves.unet import UNet

DELINEATOR = ASSETS / "delineator.safetensors"
EARLIER_DELINEATORS = (ASSETS / "delineator-1.safetensors",)  # by which older reports are recomputed
SHORTEST_QRS = 0.04 * FS
LEAST_LEADS_WITH_P = 0.5
LEAST_BEATS_WITH_P = 0.3
# At such rates, a P wave of which the network is unsure is a flutter wave or a part of T.
SURE_P_FROM_BPM, SURE_P = 100, 0.75


@dataclass(frozen=True)
class BeatWaves:
    """One beat of one lead, in seconds from the start of the strip. None: absent, or beyond the strip."""

    r: float
    p_onset: float | None
    p_offset: float | None
    qrs_onset: float | None
    qrs_offset: float | None
    t_onset: float | None
    t_offset: float | None


def delineate(strip: Strip, network: UNet | None = None) -> Strip:
    """The strip with marks in its usable leads. A wave that the strip cuts is marked up to the cut."""
    from lynx.waves.unet import shipped_unet  # reading marks needs no torch

    network = network or shipped_unet()
    strip = replace(strip, offset_shifts_ms=network.layout.offset_shifts_ms)
    marks = np.full((len(LEADS), len(strip.r), len(MARKS)), np.nan)
    if len(strip.r) and strip.usable.any():
        probabilities = network.probabilities(strip.mv[strip.usable] / strip.scale_mv)
        found = find_boundaries(probabilities, strip.r)
        _drop_spikes(found, strip)
        _drop_lone_p_waves(found)
        if (strip.heart_rate_bpm or 0) > SURE_P_FROM_BPM:
            _drop_unsure_p_waves(found, probabilities[..., P])
        _end_t_at_next_p(found)
        marks[strip.usable] = found
    return replace(strip, marks=marks)


def _drop_spikes(marks: np.ndarray, strip: Strip) -> None:
    """A beat too brief for a QRS in most of the leads that mark it is a pacing spike or a glitch."""
    widths = np.ptp(within_strip(marks[..., [QRS_ONSET, QRS_OFFSET]], strip), axis=2)
    widths += strip.offset_shifts_ms[0] * FS / 1000
    marks[:, (widths < SHORTEST_QRS).sum(axis=0) > (widths >= SHORTEST_QRS).sum(axis=0)] = np.nan


def _drop_lone_p_waves(marks: np.ndarray) -> None:
    """A bump seen in few leads, or before few beats, is a fibrillatory wave or noise."""
    has_p = (~np.isnan(marks[..., P_ONSET])).mean(axis=0) >= LEAST_LEADS_WITH_P
    marks[:, ~has_p | (has_p.mean() < LEAST_BEATS_WITH_P), P_WAVE] = np.nan


def _drop_unsure_p_waves(marks: np.ndarray, probability: np.ndarray) -> None:
    """All of them, unless the typical one's probability (leads, samples) reaches `SURE_P` at its middle."""
    middles = marks[..., P_WAVE].mean(axis=2)
    lead, beat = np.nonzero(~np.isnan(middles))
    if len(lead) and median(probability[lead, middles[lead, beat].round().astype(int)]) < SURE_P:
        marks[..., P_WAVE] = np.nan


def _end_t_at_next_p(marks: np.ndarray) -> None:
    """Where P rides on T, the overlap is the P wave's, so that no sample lies in two waves."""
    marks[:, :-1, T_OFFSET] = np.minimum(
        marks[:, :-1, T_OFFSET], np.nan_to_num(marks[:, 1:, P_ONSET], nan=np.inf)
    )
    marks[marks[..., T_OFFSET] - marks[..., T_ONSET] < SHORTEST_WAVE, T_WAVE] = np.nan


def within_strip(marks: np.ndarray, strip: Strip) -> np.ndarray:
    """The marks without those that only say where the strip starts or ends."""
    return np.where((marks > 1) & (marks < strip.mv.shape[1] - 2), marks, np.nan)


def wave_table(strip: Strip) -> dict[str, list[BeatWaves]]:
    """For each lead, one record per beat of the strip, whatever was or was not found in it."""
    seconds = (within_strip(strip.marks, strip) / FS).tolist()
    return {
        lead: [
            BeatWaves(r / FS, *(None if math.isnan(mark) else mark for mark in marks))
            for r, marks in zip(strip.r.tolist(), beats, strict=True)
        ]
        for lead, beats in zip(LEADS, seconds, strict=True)
    }
