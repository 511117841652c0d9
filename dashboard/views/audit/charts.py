"""The findings panel's Plotly figures. In the advanced view they show logits, and each seed as a mark."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np
import plotly.graph_objects as go

from lynx.audit.sweeps import Sweep
from lynx.audit.tipping import TippingPoint
from lynx.labels import Label, sigmoid
from lynx.model.interface import Scores
from lynx.probes.probe import RATE_MODES

INK, CALLED, NOT_CALLED, CRITERION = "#17222e", "#0b5cad", "#9aa7b4", "#b3261e"
SEED_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x")
CURVE_POINTS = 200
ROW_PX = 26
MODE_LINES = {"preserve": ("#009e73", "dot"), "uniform": (NOT_CALLED, "dash")}

Seeds = np.ndarray  # one value for each seed; NaN where there is none


@dataclass(frozen=True)
class Charts:
    label: Label
    advanced: bool

    def seeds_of(self, scores: Scores | None) -> Seeds:
        return scores.seed_logits[:, scores.labels.index(self.label.key)] if scores else np.array([np.nan])

    def scores(self, logits: Mapping[str, Seeds], absent: str = "not possible") -> go.Figure:
        means = _means(logits)
        texts = [absent if np.isnan(logit) else self._text(logit) for logit in means]
        colours = np.where(self.label.is_over(means), CALLED, NOT_CALLED)
        figure = self._bars(logits, self._scale(means), texts, colours)
        figure.add_vline(self._threshold, line={"color": INK, "width": 1, "dash": "dot"})
        return figure.update_xaxes(self._score_axis)

    def values(
        self,
        values: Mapping[str, Seeds],
        title: str,
        colours: Sequence[str] = (),
        *,
        level: float = 0,
        errors: Sequence[float] | None = None,
    ) -> go.Figure:
        """`errors` are standard errors; the whiskers span two on either side."""
        means = _means(values)
        texts = ["absent" if np.isnan(value) else f"{value:z.1f}" for value in means]
        figure = self._bars(values, means, texts, colours or np.where(means > 0, CALLED, NOT_CALLED))
        if errors is not None:
            whiskers = {"array": 2 * np.array(errors), "color": INK, "thickness": 1}
            figure.update_traces(error_x=whiskers, selector={"type": "bar"})
        figure.add_vline(level, line={"color": INK, "width": 1, "dash": "dot"})
        return figure.update_xaxes(title=title)

    def sweep(self, sweeps: Mapping[str, Sweep], recorded: Scores, tipping: TippingPoint | None) -> go.Figure:
        """Sweeps of one quantity. The first has its seeds shown."""
        figure, first = _figure(290), next(iter(sweeps.values()))
        for name, sweep in sweeps.items():
            self._add_curve(figure, name, sweep, named=len(sweeps) > 1)
        self._add_seeds(figure, {at: self.seeds_of(trial.scores) for at, trial in first.items()}, "y")
        if first.recorded is not None:
            figure.add_scatter(
                x=[first.recorded],
                y=[self._scale(self.seeds_of(recorded).mean())],
                name="As recorded",
                mode="markers",
                marker={"color": INK, "symbol": "star", "size": 12},
                hoverinfo="name",
                showlegend=True,
            )
        if tipping and tipping.criterion:
            line = {"color": CRITERION, "width": 1}
            figure.add_vline(tipping.criterion, line=line, annotation_text="Criterion")
        figure.add_hline(self._threshold, line={"color": INK, "width": 1, "dash": "dot"})
        spanned = [*first, first.recorded or min(first)]
        figure.update_xaxes(title=first.axis.unit, range=(min(spanned) - 5, max(spanned) + 5))
        return figure.update_yaxes(self._score_axis)

    @property
    def _threshold(self) -> float:
        return self.label.threshold_logit if self.advanced else self.label.threshold

    @property
    def _score_axis(self) -> dict:
        if self.advanced:
            return {"title": f"Logit (called from {self._threshold:z.2g})"}
        title = f"Probability (called from {100 * self._threshold:.3g}%)"
        return {"title": title, "range": (-0.04, 1.12), "tickvals": (0, 0.5, 1), "tickformat": ".0%"}

    def _scale(self, logits: np.ndarray) -> np.ndarray:
        return logits if self.advanced else sigmoid(logits)

    def _text(self, logit: float) -> str:
        return f"{logit:+.1f}" if self.advanced else self.label.percent(float(sigmoid(logit)))

    def _bars(
        self, seeds: Mapping[str, Seeds], lengths: np.ndarray, texts: Sequence[str], colours: object
    ) -> go.Figure:
        """Lying bars, with each one's figure beside its name, so that neither runs into another."""
        figure = _figure(90 + ROW_PX * len(seeds))
        figure.add_bar(
            x=np.nan_to_num(lengths),
            orientation="h",
            marker_color=colours,
            showlegend=False,
            hoverinfo="skip",
        )
        self._add_seeds(figure, dict(enumerate(seeds.values())), "x")
        return figure.update_yaxes(
            tickvals=list(range(len(seeds))),
            ticktext=[f"{name}: <b>{escape(text)}</b> " for name, text in zip(seeds, texts, strict=True)],
            range=(len(seeds) - 0.5, -0.5),
            showgrid=False,
        )

    def _add_seeds(self, figure: go.Figure, seeds_at: Mapping[int, Seeds], axis: str) -> None:
        known = {at: seeds for at, seeds in seeds_at.items() if len(seeds) > 1}
        for seed, values in enumerate(zip(*known.values(), strict=True) if self.advanced else ()):
            figure.add_scatter(
                **{axis: values, "x" if axis == "y" else "y": list(known)},
                name=f"Seed {seed + 1}",
                mode="markers",
                marker={"color": "#ffffff", "line": {"color": INK, "width": 1}, "size": 6},
                marker_symbol=SEED_SYMBOLS[seed % len(SEED_SYMBOLS)],
                hovertemplate=f"%{{{axis}:+.2f}}",
            )

    def _add_curve(self, figure: go.Figure, name: str, sweep: Sweep, named: bool) -> None:
        """Logits are joined, as in the report: straight lines would cross far from the tipping point."""
        colour, dash = MODE_LINES.get(name, (CALLED, "solid"))
        x, logits = list(sweep), np.array([self.seeds_of(trial.scores).mean() for trial in sweep.values()])
        fine = np.union1d(x, np.linspace(x[0], x[-1], CURVE_POINTS))
        shared = {"name": RATE_MODES.get(name, ""), "legendgroup": name}
        figure.add_scatter(
            x=fine,
            y=self._scale(np.interp(fine, x, logits)),
            showlegend=named,
            mode="lines",
            line={"color": colour, "dash": dash},
            hoverinfo="skip",
            **shared,
        )
        figure.add_scatter(
            x=x,
            y=self._scale(logits),
            text=["" if np.isnan(logit) else escape(self._text(logit)) for logit in logits],
            showlegend=False,
            mode="markers",
            marker_color=colour,
            hovertemplate=f"%{{x}} {sweep.axis.unit}: %{{text}}",
            **shared,
        )


def _means(by_name: Mapping[str, Seeds]) -> np.ndarray:
    return np.array([seeds.mean(dtype=np.float64) for seeds in by_name.values()])


def _figure(height_px: int) -> go.Figure:
    axis = {"fixedrange": True, "zeroline": False, "automargin": True, "tickfont": {"color": INK}}
    return go.Figure().update_layout(
        height=height_px,
        margin={"l": 8, "r": 8, "t": 28, "b": 8},
        plot_bgcolor="#ffffff",
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
        xaxis=axis,
        yaxis=axis,
    )
