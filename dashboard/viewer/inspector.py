"""One beat of one lead, enlarged: its nodes, edges, regions and attribution."""

from __future__ import annotations

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from lynx.audit import words
from lynx.audit.probe import REGIONS, Probe
from lynx.audit.spans import node_regions
from lynx.case import Case, View
from lynx.exam import LABELS, LEADS
from lynx.waves.filter import FS

MS = 1000 / FS
REGION_COLOURS = {"PR": "#e69f00", "QRS": "#0072b2", "T": "#009e73"}  # as in viewer.css
FOR, AGAINST, GRAPH = "#d55e00", "#0072b2", "#5a49b8"


@st.dialog("Beat inspector", width="large")
def inspect_beat(case: Case, probe: Probe, lead: str, beat: int, label: str | None) -> None:
    view = case.view(probe)
    leads = [LEADS[k] for k in np.unique(view.graph.lead) if probe.leads is None or LEADS[k] in probe.leads]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        lead = st.selectbox("Lead", leads, leads.index(lead), width=110)
        beat = st.number_input("Beat", 1, len(view.strip.r), beat + 1, width=140) - 1
        names = words.SHORT_NAMES
        label = st.selectbox(
            "Attribution for", LABELS, LABELS.index(label or LABELS[0]), names.get, width=280
        )
        if not probe.is_empty:
            st.badge(f"SIMULATED: {probe.describe()}", color="violet")
    chart, note = st.empty(), st.empty()
    # The graph shows at once, and the attribution joins it when it is ready.
    chart.plotly_chart(figure(view, lead, beat, case.exam.calibrated), config={"displaylogo": False})
    note.caption("Computing the attribution…")
    found = case.attribution(label, probe=probe)
    chart.plotly_chart(
        figure(view, lead, beat, case.exam.calibrated, found.values), config={"displaylogo": False}
    )
    note.caption(
        f"0.5-40 Hz signal. A node's area is its attribution, scaled within this beat. {found.caption}"
    )


def figure(view: View, lead: str, beat: int, calibrated: bool, values: np.ndarray | None = None) -> go.Figure:
    """Time runs from the beat's R peak; `values` has one attribution for each node of the whole graph."""
    strip, graph, row = view.strip, view.graph, LEADS.index(lead)
    r, unit_of = strip.r[beat], "mV" if calibrated else "uncalibrated"
    own = np.flatnonzero(graph.lead == row)
    unit = own[np.abs(graph.units["r"][own] - r).argmin()]  # some models find beats lead by lead
    nodes = np.arange(*graph.node_start[unit : unit + 2])
    edges = graph.edges[:, np.isin(graph.edges[0], nodes)]
    ms, mv = (graph.sample - r) * MS, graph.amplitude * strip.scale_mv
    spans = {region: view.spans[region][row, beat] for region in REGIONS}
    reach = [graph.units["start"][unit], graph.units["stop"][unit] - 1, *np.concatenate([*spans.values()])]
    samples = np.arange(max(0, int(np.nanmin(reach))), min(strip.mv.shape[1], int(np.nanmax(reach)) + 1))

    plot = go.Figure()
    gaps = np.full(edges.shape[1], np.nan)
    x, y = (np.column_stack([*axis[edges], gaps]).ravel() for axis in (ms, mv))
    line = {"color": GRAPH, "width": 0.8}
    plot.add_scatter(
        x=x, y=y, mode="lines", line=line, opacity=0.45, name=f"{len(gaps)} edges", hoverinfo="skip"
    )
    line = {"color": "#10161d", "width": 2}
    plot.add_scatter(x=(samples - r) * MS, y=strip.mv[row, samples], line=line, name=lead, hoverinfo="skip")
    where = np.array([*REGIONS, "between waves"])[node_regions(graph, view.spans)]
    hover = np.array([f"{ms[k]:+.0f} ms, {mv[k]:.2f} {unit_of}<br>{where[k]}" for k in nodes])

    def add_nodes(chosen: np.ndarray | slice, name: str, **marker: object) -> None:
        picked = nodes[chosen]
        text = (
            hover[chosen]
            if values is None
            else [f"{a}<br>{b:+.4f} logits" for a, b in zip(hover[chosen], values[picked], strict=True)]
        )
        plot.add_scatter(
            x=ms[picked],
            y=mv[picked],
            mode="markers",
            marker=marker,
            name=name,
            hovertext=text,
            hoverinfo="text",
        )

    if values is not None:
        size = 34 * np.sqrt(np.abs(values[nodes]) / (np.abs(values[nodes]).max() or 1))
        supports = values[nodes] > 0
        add_nodes(supports, "for the label", size=size[supports], color=FOR)
        add_nodes(
            ~supports,
            "against it",
            size=size[~supports],
            color=AGAINST,
            symbol="circle-open",
            line={"width": 2},
        )
    add_nodes(slice(None), f"{len(nodes)} nodes", size=6, color=GRAPH)
    for region, (start, end) in spans.items():
        if start < end:
            deleted = region in view.probe.delete
            plot.add_vrect(
                (start - r) * MS,
                (end - r) * MS,
                fillcolor="#6b7785" if deleted else REGION_COLOURS[region],
                opacity=0.15,
                line_width=0,
                layer="below",
                annotation={"text": f"{region} deleted" if deleted else region},
                annotation_position="top",
            )
    paper = {"gridcolor": "#eeb3b0", "showgrid": True, "zeroline": False}
    minor = {"gridcolor": "#f9e3e1", "showgrid": True}
    plot.update_xaxes(title="ms from the QRS peak", dtick=200, minor={"dtick": 40, **minor}, **paper)
    plot.update_yaxes(title=unit_of, dtick=0.5, minor={"dtick": 0.1, **minor}, **paper)
    if np.ptp(strip.mv[row, samples]) < 1:  # a small beat must not look tall
        plot.update_yaxes(
            range=np.mean([strip.mv[row, samples].min(), strip.mv[row, samples].max()])
            + np.array([-0.6, 0.6])
        )
    return plot.update_layout(
        height=440,
        margin={"t": 50, "b": 40, "l": 10, "r": 10},
        plot_bgcolor="#fffdfc",
        legend={"orientation": "h", "y": 1.14},
    )
