"""A frame is one message with a trace and everything that is shown beside it."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from dashboard.viewer.readout import facts, readout
from dashboard.viewer.station import Station
from lynx import sheet
from lynx.errors import InfeasibleProbe
from lynx.exam import LEADS, Exam
from lynx.probes.probe import REGIONS, Probe
from lynx.waves.filter import FS

if TYPE_CHECKING:
    from lynx.case import Case, View

# In a low window the sheet shrinks before its rows crowd; in a tall one they spread only so far.
HEIGHT_RANGE_MM = {"3x4": (105, 185), "6x2": (130, 215), "12x1": (200, 310)}

Frame = dict[str, Any]


def sheet_frame(
    station: Station,
    settings: sheet.Settings,
    probe: Probe,
    *,
    page: int = 0,
    aspect: float = 2.0,
    nodes: bool = False,
    pins: Sequence[dict[str, Any]] = (),
) -> bytes:
    """`aspect` is the canvas's width over its height, and `nodes` whether the graph is wanted."""
    exam, case = station.exam, station.case
    frame: Frame = {"calibrated": exam.calibrated, "synthetic": exam.synthetic, "filter_fixed": False}
    frame |= {"lead_notes": [None] * len(LEADS), "dropped": [], "deleted": []}
    frame |= {"facts": facts(exam), "cautions": exam.notes, "shortest_cycle_s": sheet.SHORTEST_CYCLE_S}
    simulated_s = None
    if case is not None:
        try:
            view = case.view(probe)
        except InfeasibleProbe as error:
            view = case.view()
            frame["infeasible"] = f"Not possible: {error} The trace shown is the recording."
        frame |= readout(case, view, withhold_scores="infeasible" in frame)
        frame["pins"] = [(pin, Probe(**pin).describe()) for pin in pins]
        frame |= _model_layers(case, view, nodes)
        simulated_s = None if view.probe.is_empty else view.strip.duration_s
    if frame["filter_fixed"]:
        settings = replace(settings, display_filter=sheet.MODEL_FILTER)
    else:
        frame["trace"], frame["fs"] = sheet.displayed(exam, settings.display_filter)
    frame["sheet"] = _paper(exam, settings, page, aspect, simulated_s)
    return pack(frame)


def attribution_frame(case: Case, probe: Probe, label: str) -> bytes:
    """One share for each node of the probe's graph, from -1 to 1."""
    found = case.attribution(label, probe=probe)
    shares = found.values / (np.abs(found.values).max() or 1)
    note = f"{found.unexplained_share:.0%} not explained by nodes; error {found.completeness_error:.0%}"
    return pack({"shares": shares, "note": note, "caption": found.caption})


def _paper(
    exam: Exam, settings: sheet.Settings, page: int, aspect: float, simulated_s: float | None
) -> Frame:
    height_mm = float(np.clip(sheet.WIDTH_MM / aspect, *HEIGHT_RANGE_MM[settings.layout]))
    paper = sheet.lay_out(exam, settings, height_mm=height_mm, page=page, simulated_s=simulated_s)
    return vars(paper) | {
        "settings": asdict(settings),
        "panels": [vars(panel) | {"name": LEADS[panel.lead]} for panel in paper.panels],
        "pulses": [pulse.tolist() for pulse in paper.pulses],
        "ticks": [tick.tolist() for tick in paper.ticks],
    }


def _model_layers(case: Case, view: View, nodes: bool) -> Frame:
    """What is drawn on the trace. An exam that cannot be scored gets no waves and no graph."""
    probe, strip, graph = view.probe, view.strip, view.graph
    usable = np.isin(range(len(LEADS)), case.graph().lead)
    if case.refusal:
        return {"usable": usable.tolist(), "lead_notes": [case.quality.leads.get(lead) for lead in LEADS]}
    dropped = [k for k, lead in enumerate(LEADS) if probe.leads is not None and lead not in probe.leads]
    notes = [None if k not in dropped else "dropped" for k in range(len(LEADS))]
    for k in np.flatnonzero(~usable):
        notes[k] = f"{case.quality.leads.get(LEADS[k], 'unusable')}, not scored"
    layers: Frame = {
        "usable": usable.tolist(),
        "lead_notes": notes,
        "dropped": dropped,
        "deleted": sorted(probe.delete),
        "regions": REGIONS,
        "spans": np.stack([view.spans[region] for region in REGIONS]) / FS,
        "bounds_s": (strip.bounds / FS).tolist(),
    }
    if nodes or not probe.is_empty:
        recorded = sheet.blank_unrecorded(case.strip.mv, case.exam)
        edited = {"trace": strip.mv, "original": recorded} if strip is not case.strip else {"trace": recorded}
        layers |= edited | {"fs": FS, "filter_fixed": True}
    if nodes:
        lead_nodes = graph.node_start[np.searchsorted(graph.lead, range(len(LEADS) + 1))]
        layers |= {
            "node_s": graph.sample / FS,
            "node_mv": graph.amplitude * strip.scale_mv,
            "edges": graph.edges,
            "lead_nodes": lead_nodes.tolist(),
            "lead_edges": np.searchsorted(graph.edges[0], lead_nodes).tolist(),
        }
    return layers


def pack(frame: Frame) -> bytes:
    """The header's length, the header as JSON, then each array flat, in four bytes a value."""
    arrays = {
        name: value.astype("<f4" if value.dtype.kind == "f" else "<i4")
        for name, value in frame.items()
        if isinstance(value, np.ndarray)
    }
    header = {name: value for name, value in frame.items() if name not in arrays}
    header["arrays"] = [(name, array.dtype.name, array.size) for name, array in arrays.items()]
    text = json.dumps(header, allow_nan=False).encode()
    text += b" " * (-len(text) % 4)  # a typed array must start on a multiple of its item size
    return b"".join([len(text).to_bytes(4, "little"), text, *(array.tobytes() for array in arrays.values())])
