"""The audit panel's Plotly figures. With `deep`, they show logits, and each seed beside the ensemble."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from lynx.audit.record import Record
from lynx.audit.timing import TippingPoint
from lynx.audit.words import REGION_COLOURS, percent
from lynx.labels import sigmoid
from lynx.probes.probe import RATE_MODES

INK, CALLED, NOT_CALLED, CRITERION = "#17222e", "#0b5cad", "#9aa7b4", "#b3261e"
SEED_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x")
CURVE_POINTS = 200
MODE_LINES = {
    "preserve": (CALLED, "solid", 5),
    "adaptive": (CALLED, "solid", 2),
    "uniform": (NOT_CALLED, "dash", 2),
}


def _figure(y_title: str, level: float) -> go.Figure:
    figure = go.Figure()
    figure.update_layout(
        height=270,
        margin={"l": 8, "r": 8, "t": 28, "b": 8},
        plot_bgcolor="#ffffff",
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom"},
        xaxis={"fixedrange": True},
        yaxis={"title": y_title, "fixedrange": True, "zeroline": False},
        uniformtext={"minsize": 10, "mode": "show"},
    )
    return figure.add_hline(level, line={"color": INK, "width": 1, "dash": "dot"})


def _score_figure(deep: bool) -> go.Figure:
    if deep:
        return _figure("Logit (a call is 0 or more)", 0)
    return _figure("Probability", 0.5).update_yaxes(
        range=(-0.04, 1.14), tickvals=(0, 0.5, 1), tickformat=".0%"
    )


def _height(score: Record | None, deep: bool) -> float | None:
    return score["logit" if deep else "probability"] if score else None


def _add_seeds(figure: go.Figure, x: Sequence, seeds: Sequence[Sequence[float | None] | None]) -> None:
    # The markers take the place of the bars' figures.
    figure.update_traces(
        textposition=["none" if values else "outside" for values in seeds], selector={"type": "bar"}
    )
    known = [(at, values) for at, values in zip(x, seeds, strict=True) if values]
    for seed, y in enumerate(zip(*(values for _, values in known), strict=True)):
        figure.add_scatter(
            x=[at for at, _ in known],
            y=y,
            name=f"Seed {seed + 1}",
            mode="markers",
            marker={"color": "#ffffff", "line": {"color": INK, "width": 1}, "size": 6},
            marker_symbol=SEED_SYMBOLS[seed % len(SEED_SYMBOLS)],
            hovertemplate="%{y:+.2f}",
        )


def _add_bars(
    figure: go.Figure, heights: Mapping[str, float | None], texts: Sequence[str], colour: object
) -> None:
    figure.add_bar(
        x=list(heights),
        y=[height or 0 for height in heights.values()],
        text=texts,
        textposition="outside",
        cliponaxis=False,
        marker_color=colour,
        showlegend=False,
        hovertemplate="%{x}: %{text}<extra></extra>",
    )


def scores(by_name: Mapping[str, Record | None], deep: bool, absent: str = "infeasible") -> go.Figure:
    figure, found = _score_figure(deep), list(by_name.values())
    _add_bars(
        figure,
        {name: _height(score, deep) for name, score in by_name.items()},
        [absent if not s else f"{s['logit']:+.1f}" if deep else percent(s["probability"]) for s in found],
        [CALLED if score and score["logit"] >= 0 else NOT_CALLED for score in found],
    )
    if deep:
        _add_seeds(figure, list(by_name), [score["seed_logits"] if score else None for score in found])
    return figure


def values(
    by_name: Mapping[str, Record], deep: bool, y_title: str, colours: Sequence[str] = (), level: float = 0
) -> go.Figure:
    figure, heights = _figure(y_title, level), {name: found["ensemble"] for name, found in by_name.items()}
    texts = ["absent" if value is None else f"{value:.1f}" for value in heights.values()]
    _add_bars(figure, heights, texts, colours or [CALLED if h > 0 else NOT_CALLED for h in heights.values()])
    if deep:
        _add_seeds(figure, list(by_name), [found["seeds"] for found in by_name.values()])
    return figure


def control(by_region: Mapping[str, Record | None]) -> go.Figure:
    figure = _figure("Fall in the logit", 0)
    heights = {region: found["effect"]["ensemble"] if found else None for region, found in by_region.items()}
    texts = ["absent" if height is None else "" for height in heights.values()]
    _add_bars(figure, heights, texts, [REGION_COLOURS[region] for region in by_region])
    draws = [
        (r, draw["ensemble"]) for r, found in by_region.items() if found for draw in found["random_effects"]
    ]
    return figure.add_scatter(
        x=[region for region, _ in draws],
        y=[effect for _, effect in draws],
        mode="markers",
        marker={"color": INK, "symbol": "circle-open", "size": 8},
        showlegend=False,
        hovertemplate="Random stretch: %{y:+.2f}<extra></extra>",
    )


def _add_curve(figure: go.Figure, name: str, found: Record, deep: bool) -> None:
    """Logits are joined, as in the report: straight lines would cross 50% far from the tipping point."""
    colour, dash, width = MODE_LINES.get(name, MODE_LINES["adaptive"])
    x, scored = zip(*((point["value"], point["score"]) for point in found["points"]), strict=True)
    fine = np.union1d(x, np.linspace(x[0], x[-1], CURVE_POINTS))
    logits = np.interp(fine, x, [score["logit"] if score else np.nan for score in scored])
    figure.add_scatter(
        x=fine,
        y=logits if deep else sigmoid(logits),
        name=RATE_MODES.get(name, ""),
        showlegend=name in RATE_MODES,
        legendgroup=name,
        mode="lines",
        opacity=0.35 if name == "preserve" else 1,
        line={"color": colour, "dash": dash, "width": width},
        hoverinfo="skip",
    )
    figure.add_scatter(
        x=x,
        y=[_height(score, deep) for score in scored],
        text=[score and percent(score["probability"]) for score in scored],
        name=RATE_MODES.get(name, ""),
        showlegend=False,
        legendgroup=name,
        mode="markers",
        marker_color=colour,
        hovertemplate=f"%{{x}} {found['unit']}: %{{text}}",
    )


def sweep(
    by_name: Mapping[str, Record], intact: Record | None, tipping: TippingPoint | None, deep: bool
) -> go.Figure:
    """Sweeps of one quantity. The first has its seeds shown."""
    figure, first = _score_figure(deep), next(iter(by_name.values()))
    grid = [point["value"] for point in first["points"]]
    for name, found in by_name.items():
        _add_curve(figure, name, found, deep)
    if deep:
        _add_seeds(
            figure, grid, [point["score"] and point["score"]["seed_logits"] for point in first["points"]]
        )
    if first["recorded"] is None:
        figure.add_annotation(
            text="Not measurable", xref="paper", yref="paper", x=0.5, y=0.7, showarrow=False
        )
    else:
        marker = {"color": INK, "symbol": "star", "size": 12}
        x, y = [first["recorded"]], [_height(intact, deep)]
        figure.add_scatter(
            x=x, y=y, name="As recorded", mode="markers", marker=marker, hoverinfo="name", showlegend=True
        )
    if tipping and tipping.criterion:
        figure.add_vline(
            tipping.criterion, line={"color": CRITERION, "width": 1}, annotation_text="Criterion"
        )
    spanned = [*grid, first["recorded"] or grid[0]]
    return figure.update_xaxes(title=first["unit"], range=(min(spanned) - 5, max(spanned) + 5))
