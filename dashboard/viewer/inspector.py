"""One beat of one lead, enlarged: its nodes, edges, regions and attribution."""

from __future__ import annotations

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from dashboard import pacing
from lynx.audit import words
from lynx.case import Case, View
from lynx.exam import LEADS
from lynx.graph.edges import Graph
from lynx.graph.nodes import node_regions
from lynx.probes.probe import REGIONS, Probe
from lynx.waves.filter import FS

MS = 1000 / FS
# The colours of the sheet.
GRAPH = "#5a49b8"
FOR = {"color": "#d55e00"}
AGAINST = {"color": "#0072b2", "symbol": "circle-open", "line": {"width": 2}}


@st.dialog("Beat inspector", width="large")
def inspect_beat(case: Case, probe: Probe, lead: str, beat: int, label: str) -> None:
    view, graph = case.view(probe), case.graph(probe)
    leads = [LEADS[k] for k in np.unique(graph.lead) if probe.leads is None or LEADS[k] in probe.leads]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        lead = st.selectbox("Lead", leads, leads.index(lead) if lead in leads else 0, width=110)
        beat = st.number_input("Beat", 1, len(view.strip.r), beat + 1, width=140) - 1
        names = {key: label.short for key, label in case.labels.items()}
        first = case.labels.index(label) if label in names else 0
        label = st.selectbox("Attribution for", list(names), first, names.__getitem__, width=280)
        if not probe.is_empty:
            st.badge(f"SIMULATED: {probe.describe()}", color="violet")
    chart, note = st.empty(), st.empty()
    # The graph shows at once, and the attribution joins it when it is ready.
    chart.plotly_chart(figure(view, graph, lead, beat, case.exam.calibrated), config={"displaylogo": False})
    note.caption("Computing the attribution…")
    with pacing.auditing():
        found = case.attribution(label, probe=probe)
    chart.plotly_chart(
        figure(view, graph, lead, beat, case.exam.calibrated, found.values), config={"displaylogo": False}
    )
    note.caption(
        f"0.5-40 Hz signal. A node's area is its attribution, scaled within this beat. {found.caption}"
    )


def figure(
    view: View, graph: Graph, lead: str, beat: int, calibrated: bool, values: np.ndarray | None = None
) -> go.Figure:
    """Time runs from the beat's QRS peak; `values` has one attribution for each node of the whole graph."""
    strip, row, peak = view.strip, LEADS.index(lead), view.strip.r[beat]
    own = np.flatnonzero(graph.lead == row)
    unit = own[np.abs(graph.units["r"][own] - peak).argmin()]  # some models find beats lead by lead
    spans = {region: view.spans[region][row, beat] for region in REGIONS}
    reach = [graph.units["start"][unit], graph.units["stop"][unit] - 1, *np.concatenate([*spans.values()])]
    samples = np.arange(max(0, int(np.nanmin(reach))), min(strip.mv.shape[1], int(np.nanmax(reach)) + 1))

    plot = _paper(strip.mv[row, samples], "mV" if calibrated else "uncalibrated")
    line = {"color": "#10161d", "width": 2}
    plot.add_scatter(
        x=(samples - peak) * MS, y=strip.mv[row, samples], line=line, name=lead, hoverinfo="skip"
    )
    _add_graph(plot, view, graph, unit, peak, values)
    for region, (start, end) in spans.items():
        if start < end:
            _add_region(plot, region, (start - peak) * MS, (end - peak) * MS, region in view.probe.delete)
    return plot


def _paper(mv: np.ndarray, unit: str) -> go.Figure:
    major = {"gridcolor": "#eeb3b0", "showgrid": True, "zeroline": False}
    minor = {"gridcolor": "#f9e3e1", "showgrid": True}
    middle, half = (mv.max() + mv.min()) / 2, 0.6 * max(1, np.ptp(mv))  # a small beat must not look tall
    plot = go.Figure()
    plot.update_xaxes(
        title="ms from the R peak, which the leads share", dtick=200, minor={"dtick": 40, **minor}, **major
    )
    plot.update_yaxes(title=unit, dtick=0.5, minor={"dtick": 0.1, **minor}, **major)
    return plot.update_layout(
        yaxis_range=[middle - half, middle + half],
        height=440,
        margin={"t": 50, "b": 40, "l": 10, "r": 10},
        plot_bgcolor="#fffdfc",
        legend={"orientation": "h", "y": 1.14},
    )


def _add_graph(
    plot: go.Figure, view: View, graph: Graph, unit: int, peak: int, values: np.ndarray | None
) -> None:
    first, stop = graph.node_start[unit : unit + 2]
    ms, mv = (graph.sample[first:stop] - peak) * MS, graph.amplitude[first:stop] * view.strip.scale_mv
    edges = graph.edges[:, (graph.edges[0] >= first) & (graph.edges[0] < stop)] - first
    breaks = np.full(edges.shape[1], np.nan)
    x, y = (np.column_stack([*axis[edges], breaks]).ravel() for axis in (ms, mv))
    look = {"mode": "lines", "line": {"color": GRAPH, "width": 0.8}, "opacity": 0.45, "hoverinfo": "skip"}
    plot.add_scatter(x=x, y=y, name=f"{len(breaks)} edges", **look)

    notes = np.array([*REGIONS, "between waves"])[node_regions(graph, view.spans)[first:stop]].tolist()
    if values is not None:
        own = values[first:stop]
        notes = [f"{note}, {value:+.4f} logits" for note, value in zip(notes, own, strict=True)]
        size = 34 * np.sqrt(np.abs(own) / (np.abs(own).max() or 1))
        for name, side, marker in (("for the label", own > 0, FOR), ("against it", own < 0, AGAINST)):
            look = {"mode": "markers", "marker": {**marker, "size": size[side]}, "hoverinfo": "skip"}
            plot.add_scatter(x=ms[side], y=mv[side], name=name, **look)
    look = {"mode": "markers", "marker": {"size": 6, "color": GRAPH}, "text": notes}
    hover = "%{x:.0f} ms, %{y:.2f}<br>%{text}<extra></extra>"
    plot.add_scatter(x=ms, y=mv, name=f"{len(ms)} nodes", hovertemplate=hover, **look)


def _add_region(plot: go.Figure, region: str, start_ms: float, end_ms: float, deleted: bool) -> None:
    plot.add_vrect(
        start_ms,
        end_ms,
        fillcolor="#6b7785" if deleted else words.REGION_COLOURS[region],
        opacity=0.15,
        line_width=0,
        layer="below",
        annotation_text=f"{region} deleted" if deleted else region,
        annotation_position="top",
    )
