"""The Cohort page's Plotly figures."""

from __future__ import annotations

import numpy as np
import plotly.graph_objects as go

from lynx.cohort import summary
from lynx.cohort.results import Evaluation
from lynx.labels import FAST_BPM, LABELS, LONG_PR_MS, SLOW_BPM, WIDE_QRS_MS

CONFIG = {"displaylogo": False, "modeBarButtonsToRemove": ["autoScale2d", "zoomIn2d", "zoomOut2d"]}
# Streamlit ignores clicks on points while the box tool is on, so the tools stay in sight instead.
SCATTER_CONFIG = CONFIG | {"displayModeBar": True}
MEASURES = {
    "heart_rate_bpm": "Rate (beats/min)",
    "pr_ms": "PR (ms)",
    "qrs_ms": "QRS (ms)",
    "rr_cv": "RR variation (SD / mean)",
}
# The measurement that goes with each label, and its criterion there.
CRITERIA = {
    "1dAVb": ("pr_ms", LONG_PR_MS),
    "RBBB": ("qrs_ms", WIDE_QRS_MS),
    "LBBB": ("qrs_ms", WIDE_QRS_MS),
    "SB": ("heart_rate_bpm", SLOW_BPM),
    "AF": ("rr_cv", None),
    "ST": ("heart_rate_bpm", FAST_BPM),
}
# In drawing order: errors lie on top. Shape as well as colour tells them apart.
OUTCOMES = {
    "tn": ("True negative", "#9aa7b4", "circle"),
    "unknown": ("Label unknown", "#17222e", "square-open"),
    "tp": ("True positive", "#0072b2", "circle"),
    "fp": ("False positive", "#e69f00", "triangle-up"),
    "fn": ("False negative", "#b3261e", "triangle-down"),
}
_SCORE_TICKS = (0.0001, 0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999, 0.9999)
_LAYOUT = {"margin": {"l": 8, "r": 8, "t": 36, "b": 8}, "plot_bgcolor": "#ffffff"}


def short_name(label: str) -> str:
    """A bare "ST" would be read as the segment."""
    return {"SB": "Sinus brady", "ST": "Sinus tachy"}.get(label, label)


def curves(kind: str, by_model_and_label: dict[tuple[str, str], dict[str, summary.Curve]]) -> go.Figure:
    title, x_name, y_name = summary.CURVES[kind]
    figure = go.Figure(layout=_LAYOUT)
    for (letter, label), found in by_model_and_label.items():
        if not found:
            continue
        curve, colour, second = found[kind], summary.LABEL_COLOURS[label], letter == "B"
        name = short_name(label) + " (B)" * second
        marker: dict[str, object] = {"color": colour, "symbol": "diamond-open" if second else "circle"}
        if curve.y_interval is None:
            line = {"color": colour, "dash": "dot" if second else "solid"}
            look = {"mode": "lines", "line": line, "showlegend": kind == "roc" and not second}
        else:
            below, above = np.abs(curve.y_interval - curve.y)
            error = {"array": above, "arrayminus": below, "thickness": 0.5, "width": 0, "color": colour}
            look = {"mode": "markers", "marker": marker, "error_y": error, "showlegend": False}
        figure.add_scatter(x=curve.x, y=curve.y, name=name, **look)
        if curve.operating_point:
            x, y = curve.operating_point
            marker |= {"size": 9, "line": {"width": 1, "color": "#17222e"}}
            figure.add_scatter(
                x=[x], y=[y], mode="markers", marker=marker, name=f"{name} at its threshold", showlegend=False
            )
    if kind == "calibration":
        figure.add_shape(
            type="line", x0=0, y0=0, x1=1, y1=1, line={"dash": "dot", "color": "grey", "width": 1}
        )
    axis = {"range": (-0.02, 1.02), "showgrid": True, "hoverformat": ".3f"}
    return figure.update_layout(
        title=title,
        height=295,
        xaxis={"title": x_name, **axis},
        yaxis={"title": y_name, **axis},
        legend={
            "x": 0.98,
            "y": 0.03,
            "xanchor": "right",
            "yanchor": "bottom",
            "font": {"size": 11},
            "itemclick": False,
            "itemdoubleclick": False,
        },
    )


def scatter(evaluation: Evaluation, cells: dict[str, np.ndarray], label: str, measure: str) -> go.Figure:
    """Score against a measurement. Each point's `customdata` is its row."""
    column = LABELS.index(label)
    measured, scores = evaluation.exams[measure].to_numpy(), evaluation.probabilities[:, column]
    names = evaluation.exams["id"].str.partition(":")[2].str.replace("&", "&amp;").str.replace("<", "&lt;")
    figure = go.Figure(layout=_LAYOUT)
    for cell, (name, colour, symbol) in OUTCOMES.items():
        rows = np.flatnonzero(cells[cell] & ~np.isnan(measured))
        figure.add_scattergl(
            x=measured[rows],
            y=_logit(scores[rows]),
            customdata=rows.tolist(),
            text=names.iloc[rows].tolist(),
            hovertemplate=f"%{{text}}<br>{MEASURES[measure]}: %{{x:.3~r}}<extra>{name}</extra>",
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 5 if len(rows) > 1000 else 8, "opacity": 0.75},
            name=name,
        )
    guide = {"line": {"dash": "dot", "color": "#17222e", "width": 1}}
    figure.add_hline(float(_logit(evaluation.about.thresholds[column])), annotation_text="threshold", **guide)
    if (expected := CRITERIA[label])[0] == measure and expected[1]:
        figure.add_vline(
            expected[1],
            annotation_text=f"criterion {expected[1]}",
            annotation_position="bottom right",
            **guide,
        )
    ticks = {"tickvals": _logit(np.array(_SCORE_TICKS)), "ticktext": [f"{100 * p:g}%" for p in _SCORE_TICKS]}
    return figure.update_layout(
        height=430,
        margin_t=64,
        xaxis={"title": f"Measured {MEASURES[measure].replace('Rate', 'rate')}", "showgrid": True},
        yaxis={"title": "Score", "zeroline": False, **ticks},
        legend={"orientation": "h", "y": 1, "yanchor": "bottom"},
    )


def score_range(scores: np.ndarray) -> tuple[float, float]:
    """A score axis that holds them all, so that two charts can share it."""
    logits = _logit(scores)
    return np.nanmin(logits, initial=0) - 0.5, np.nanmax(logits, initial=0) + 0.5


def _logit(probability: np.ndarray | float) -> np.ndarray:
    """The axis spreads out the scores near 0 and 1, where most of them lie."""
    clipped = np.clip(probability, 1e-6, 1 - 1e-6)
    return np.log(clipped / (1 - clipped))
