"""The Cohort page's Plotly figures."""

from __future__ import annotations

from html import escape

import numpy as np
import plotly.graph_objects as go

from lynx import stats
from lynx.cohort import summary
from lynx.cohort.evaluation import Evaluation
from lynx.labels import Labels

CONFIG = {"displayModeBar": False}
# Streamlit ignores clicks on points while the box tool is on, so the tools stay in sight instead.
SCATTER_CONFIG = {
    "displayModeBar": True,
    "displaylogo": False,
    "modeBarButtonsToRemove": ["autoScale2d", "zoomIn2d", "zoomOut2d"],
}
MEASURES = {
    "heart_rate_bpm": "Rate (beats/min)",
    "pr_ms": "PR (ms)",
    "qrs_ms": "QRS (ms)",
    "rr_cv": "RR variation (SD / mean)",
}
# In drawing order: errors lie on top. Shape as well as colour tells them apart.
OUTCOMES = {
    "tn": ("True negative", "#9aa7b4", "circle"),
    "unknown": ("Label unknown", "#17222e", "square-open"),
    "tp": ("True positive", "#0072b2", "circle"),
    "fp": ("False positive", "#e69f00", "triangle-up"),
    "fn": ("False negative", "#b3261e", "triangle-down"),
}
MOST_POINTS = 20_000  # of one outcome; more would take seconds to reach the browser
_SCORE_TICKS = (0.0001, 0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999, 0.9999)
_GUIDE = {"line": {"dash": "dot", "color": "#17222e", "width": 1}}
_LAYOUT = {"margin": {"l": 8, "r": 8, "t": 36, "b": 8}, "plot_bgcolor": "#ffffff"}


def curves(
    kind: str, labels: Labels, by_model_and_label: dict[tuple[str, str], dict[str, summary.Curve]]
) -> go.Figure:
    title, x_name, y_name = summary.CURVES[kind]
    figure = go.Figure(layout=_LAYOUT)
    for (letter, label), found in by_model_and_label.items():
        if not found:
            continue
        curve, colour, second = found[kind], summary.colour_of(labels, label), letter == "B"
        name = escape(labels[label].column, quote=False) + " (B)" * second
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


def scatter(evaluation: Evaluation, label: str, measure: str) -> tuple[go.Figure, bool]:
    """Score against a measurement, and whether points were left out. Each point's `customdata` is its row."""
    cells, own = summary.cells(evaluation, label), evaluation.labels[label]
    measured, scores = evaluation.exams[measure].to_numpy(), evaluation.of(label)[1]
    names = evaluation.names.str.replace("&", "&amp;").str.replace("<", "&lt;")
    figure, thinned = go.Figure(layout=_LAYOUT), False
    for cell, (name, colour, symbol) in OUTCOMES.items():
        rows = np.flatnonzero(cells[cell] & ~np.isnan(measured))
        if len(rows) > MOST_POINTS:
            rows, thinned = np.random.default_rng(0).choice(rows, MOST_POINTS, replace=False), True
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
    figure.add_hline(own.threshold_logit, annotation_text="threshold", **_GUIDE)
    if own.definition and own.definition.measurement == measure and own.definition.limit:
        figure.add_vline(
            own.definition.limit,
            annotation_text=f"criterion {own.definition.limit}",
            annotation_position="bottom right",
            **_GUIDE,
        )
    figure.update_layout(
        height=420,
        xaxis={"title": f"Measured {MEASURES[measure].replace('Rate', 'rate')}", "showgrid": True},
        yaxis={"title": "Score", "zeroline": False, **_score_ticks()},
        legend={"orientation": "h", "y": -0.2, "yanchor": "top"},
    )
    return figure, thinned


def trade_off(fitting: Evaluation, label: str, threshold: float) -> go.Figure:
    """What each threshold gives among the patients on whom it is chosen."""
    steps, counts = stats.sweep(*fitting.of(label)[:2])
    logits = _logit(steps)
    kept = np.unique((logits * 20).round(), return_index=True)[1]
    figure = go.Figure(layout=_LAYOUT)
    lines = {"Sensitivity": counts.recall, "Specificity": counts.specificity, "PPV": counts.precision}
    for (name, shares), colour in zip(lines.items(), summary.COLOURS, strict=False):
        line = {"color": colour, "shape": "vh"}
        figure.add_scatter(
            x=logits[kept], y=shares[kept], mode="lines", line=line, name=name, hovertemplate="%{y:.1%}"
        )
    figure.add_vline(float(_logit(threshold)), **_GUIDE)
    return figure.update_layout(
        height=260,
        xaxis={
            "title": f"Threshold, in the fitting half of the patients ({len(fitting):,} exams)",
            "zeroline": False,
            **_score_ticks(),
        },
        yaxis={"tickformat": ".0%", "range": (-0.02, 1.02)},
        legend={"orientation": "h", "y": 1, "yanchor": "bottom"},
    )


def _score_ticks() -> dict[str, object]:
    return {"tickvals": _logit(np.array(_SCORE_TICKS)), "ticktext": [f"{100 * p:g}%" for p in _SCORE_TICKS]}


def score_range(scores: np.ndarray) -> tuple[float, float]:
    """A score axis that holds them all, so that two charts can share it."""
    logits = _logit(scores)
    return np.nanmin(logits, initial=0) - 0.5, np.nanmax(logits, initial=0) + 0.5


def _logit(probability: np.ndarray | float) -> np.ndarray:
    """The axis spreads out the scores near 0 and 1, where most of them lie."""
    clipped = np.clip(probability, 1e-6, 1 - 1e-6)
    return np.log(clipped / (1 - clipped))
