"""Cut each lead into beats and keep the samples that become graph nodes."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from lynx.exam import Exam
from lynx.graph.settings import Preprocessing
from lynx.probes.spans import Spans, is_any_of, paint_regions
from lynx.support.compiled import compiled
from lynx.waves.filter import BAND_HZ, FS, band_pass, median, paper_band_pass
from lynx.waves.prepare import prepare
from lynx.waves.strip import Strip, midpoint_bounds

MAX_GAP = round(0.080 * FS)
UNIFORM_NODES = 30
# A unit is one beat in one lead. Positions and RR intervals are in samples.
UNIT = np.dtype(
    [
        ("lead", "i4"),
        ("start", "i4"),
        ("stop", "i4"),
        ("r", "i4"),
        ("rr_before", "i4"),
        ("rr_after", "i4"),
        ("rr_median", "f4"),
        ("rr_mean", "f4"),
    ]
)


@dataclass(frozen=True, eq=False)
class Nodes:
    """The nodes of many units, laid end to end in order of lead and then time."""

    units: np.ndarray  # (units,) UNIT
    node_start: np.ndarray  # (units + 1,): unit u owns nodes node_start[u]:node_start[u + 1]
    sample: np.ndarray  # (nodes,) position in the strip
    amplitude: np.ndarray  # (nodes,) in units of the strip's scale

    @property
    def lead(self) -> np.ndarray:
        return self.units["lead"]

    @property
    def node_lead(self) -> np.ndarray:
        return self.per_node(self.lead)

    def per_node(self, per_unit: np.ndarray) -> np.ndarray:
        return np.repeat(per_unit, np.diff(self.node_start))

    def select(self, keep_unit: np.ndarray) -> Nodes:
        keep = self.per_node(keep_unit)
        counts = np.diff(self.node_start)[keep_unit]
        return Nodes(self.units[keep_unit], starts(counts), self.sample[keep], self.amplitude[keep])


def starts(counts: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def node_regions(nodes: Nodes, spans: Spans) -> np.ndarray:
    """(nodes,) index into `REGIONS`, or -1 outside them all."""
    return paint_regions(spans, int(nodes.sample.max(initial=0)) + 1)[nodes.node_lead, nodes.sample]


def in_regions(nodes: Nodes, spans: Spans, regions: Collection[str]) -> np.ndarray:
    return is_any_of(node_regions(nodes, spans), regions)


def prepare_strip(exam: Exam, settings: Preprocessing) -> Strip:
    return prepare(exam, paper_band_pass if settings.filter == "paper" else band_pass)


def find_nodes(strip: Strip, settings: Preprocessing) -> Nodes:
    """Each unit keeps its ends, R peak and extrema, with support nodes so that no gap exceeds 80 ms."""
    leads = strip.mv / strip.scale_mv
    units = _shared_units(strip) if settings.beats == "shared" else _per_lead_units(leads, strip.usable)
    set_mean_rr(units)
    if settings.nodes == "turning":
        guide = _smooth_each(leads, units) if settings.smooth_extrema else leads
        columns = (np.ascontiguousarray(units[name]) for name in ("lead", "start", "stop", "r"))
        node_start, sample = _turning_points(guide, *columns)
    else:
        sizes = units["stop"] - units["start"]
        counts = sizes if settings.nodes == "all" else np.minimum(sizes, UNIFORM_NODES)
        node_start = starts(counts)
        rank = np.arange(node_start[-1]) - np.repeat(node_start[:-1], counts)
        step = np.repeat((sizes - 1) / np.maximum(counts - 1, 1), counts)
        sample = (np.repeat(units["start"], counts) + np.round(rank * step)).astype(np.int32)
    return Nodes(units, node_start, sample, leads[np.repeat(units["lead"], np.diff(node_start)), sample])


def set_mean_rr(units: np.ndarray) -> None:
    """From the intervals that each lead's units hold, so that a store need not keep it."""
    lead = units["lead"]
    followed = np.diff(lead, append=-1) == 0
    total, count = (np.bincount(lead, weights) for weights in (units["rr_after"] * followed, followed))
    units["rr_mean"] = total[lead] / count[lead]


def _units(r: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    units = np.zeros(len(r), UNIT)
    rr = np.diff(r)
    units["start"], units["stop"], units["r"] = bounds[:-1], bounds[1:], r
    # The first and last beats have one neighbour, whose interval stands for both.
    units["rr_before"], units["rr_after"] = np.append(rr[0], rr), np.append(rr, rr[-1])
    units["rr_median"] = median(rr)
    return units


def _shared_units(strip: Strip) -> np.ndarray:
    if len(strip.r) < 2:
        return np.zeros(0, UNIT)
    usable = np.flatnonzero(strip.usable)
    units = np.tile(_units(strip.r, strip.bounds), len(usable))
    units["lead"] = np.repeat(usable, len(strip.r))
    return units


def _per_lead_units(leads: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """The paper's detection and quality rules (its Supplementary Note 2)."""
    from lynx.waves.paper import lead_r_peaks  # NeuroKit2 takes seconds to import

    kept = [np.zeros(0, UNIT)]
    for index in np.flatnonzero(usable):
        lead = leads[index]
        r = lead_r_peaks(lead)
        if len(r) < 3 or not 30 <= 60 * FS / np.median(np.diff(r)) <= 240:
            continue
        units = _units(r, midpoint_bounds(r, len(lead)))
        units["lead"] = index
        duration_s = (units["stop"] - units["start"]) / FS
        valid = (duration_s >= 0.25) & (duration_s <= 4)
        valid[[0, -1]] = True
        valid &= np.maximum.reduceat(lead, units["start"]) - np.minimum.reduceat(lead, units["start"]) > 1e-4
        if valid.sum() >= 3:
            kept.append(units[valid])
    return np.concatenate(kept)


def _smooth_each(leads: np.ndarray, units: np.ndarray) -> np.ndarray:
    from scipy.signal import butter, sosfiltfilt  # a slow import that only the paper's settings need

    low_pass = butter(4, BAND_HZ[1], fs=FS, output="sos")
    out = leads.copy()
    sizes = units["stop"] - units["start"]
    for size in np.unique(sizes):  # a call costs far more than its arithmetic, so equal lengths share one
        same = units[sizes == size]
        at = same["lead"][:, None], same["start"][:, None] + np.arange(size)
        out[at] = sosfiltfilt(low_pass, leads[at], padlen=min(15, size - 1))
    return out


@compiled
def _turning_points(
    guide: np.ndarray, lead: np.ndarray, start: np.ndarray, stop: np.ndarray, r: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    node_start = np.zeros(len(lead) + 1, np.int64)
    sample = np.empty((stop - start).sum(), np.int32)
    count = 0
    for unit in range(len(lead)):
        wave = guide[lead[unit], start[unit] : stop[unit]]
        last, peak, previous = len(wave) - 1, r[unit] - start[unit], 0
        for at in range(last + 1):
            if 0 < at < last and at != peak and (wave[at] - wave[at - 1]) * (wave[at + 1] - wave[at]) >= 0:
                continue
            pieces = -((previous - at) // MAX_GAP)
            for piece in range(1, pieces):
                sample[count] = start[unit] + np.rint(previous + piece * ((at - previous) / pieces))
                count += 1
            sample[count] = start[unit] + at
            count += 1
            previous = at
        node_start[unit + 1] = count
    return node_start, sample[:count].copy()
