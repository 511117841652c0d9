"""Where PR, QRS and T lie under each region definition."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from lynx.probes.probe import REGIONS
from lynx.support.compiled import compiled
from lynx.waves.filter import FS
from lynx.waves.strip import P_ONSET, QRS_OFFSET, QRS_ONSET, T_OFFSET, T_ONSET, Strip

Spans = dict[str, np.ndarray]  # region -> (12, beats, 2): start and end in samples, NaN where absent

ENDS = {"PR": [P_ONSET, QRS_ONSET], "QRS": [QRS_ONSET, QRS_OFFSET], "T": [T_ONSET, T_OFFSET]}
# The paper's windows in seconds from R (its Supplementary Note 8); they differ only in T.
FIXED_S = {
    name: {"PR": (-0.35, -0.07), "QRS": (-0.06, 0.12), "T": (0.15, t_end_s)}
    for name, t_end_s in (("fixed", 0.45), ("fixed_av", 0.43), ("fixed_bbb", 0.33))
}


def region_spans(strip: Strip, regions: str = "lynx", availability: str = "any") -> Spans:
    marks = strip.marks
    # The paper compares its fixed windows on the beats that its own delineator completes.
    if regions == "paper" or (regions in FIXED_S and availability == "complete"):
        from lynx.waves.paper import paper_marks  # NeuroKit2 takes seconds to import

        marks = paper_marks(strip)
    spans = {region: marks[..., ends] for region, ends in ENDS.items()}
    available = strip.usable[:, None]
    if availability == "complete":
        available = available & (np.diff(np.concatenate(list(spans.values()), axis=-1)) >= 0).all(axis=-1)
    if regions in FIXED_S:
        spans = {
            name: strip.r[None, :, None] + FS * np.array(ends) for name, ends in FIXED_S[regions].items()
        }
    if regions != "lynx":  # the paper's regions stop at their beat's ends; ours take a P wave whole
        first, last = strip.bounds[:-1], strip.bounds[1:] - 1
        spans = {
            region: np.stack([np.maximum(span[..., 0], first), np.minimum(span[..., 1], last)], axis=-1)
            for region, span in spans.items()
        }
    return {
        region: np.where((available & (span[..., 0] <= span[..., 1]))[..., None], span, np.nan)
        for region, span in spans.items()
    }


def inside_spans(spans: Spans, regions: Collection[str], at: np.ndarray) -> np.ndarray:
    """(12, instants) bool."""
    samples = np.round(at).astype(int)
    return is_any_of(paint_regions(spans, samples.max() + 1)[:, samples], regions)


def paint_regions(spans: Spans, samples: int) -> np.ndarray:
    """(12, samples) index into `REGIONS`, or -1 outside them all. A shared boundary is in QRS."""
    painted = np.full((len(spans["QRS"]), samples), -1, np.int8)
    for region in ("T", "PR", "QRS"):
        _paint(painted, np.ascontiguousarray(spans[region]), REGIONS.index(region))
    return painted


def is_any_of(painted: np.ndarray, regions: Collection[str]) -> np.ndarray:
    return np.array([region in regions for region in REGIONS] + [False])[painted]


def displace(span: np.ndarray, strip: Strip, phase: float) -> np.ndarray:
    """Slide each span off itself: phase 0 starts where it ends, and phase 1 ends where it starts.

    Like a region, the stretch keeps its place in the cycle from beat to beat and from lead to lead.
    """
    length, rr = np.diff(span)[..., 0], np.diff(strip.r)
    side, cycle = (1, np.append(rr, rr[-1])) if phase < 0.5 else (-1, np.append(rr[0], rr))
    room = cycle - 2 * length
    # A region longer than half its cycle cannot be avoided; half a cycle away overlaps it least.
    shift = np.where(room > 0, length + min(phase, 1 - phase) * room, cycle / 2)
    return span + side * shift[..., None]


@compiled
def _paint(painted: np.ndarray, spans: np.ndarray, value: int) -> None:
    for lead in range(len(spans)):
        for start, end in spans[lead]:
            if start <= end and end >= 0:
                painted[lead, max(0, int(np.ceil(start))) : int(end) + 1] = value
