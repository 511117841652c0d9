"""The two kinds of vector chart in a report. Both show the ensemble boldly and each seed lightly."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from reportlab.graphics.charts.utils import find_good_grid
from reportlab.graphics.shapes import Circle, Drawing, Line, PolyLine, Rect, String
from reportlab.lib.colors import Color, white
from reportlab.lib.units import mm
from reportlab.pdfbase.pdfmetrics import stringWidth

from lynx.model.ensemble import sigmoid
from lynx.report.text import BLUE, BOLD, INK, MUTED, NAVY, ORANGE, REGULAR, RULE, WASH, printable
from lynx.report.twin import Json
from lynx.report.words import minus, signed

TICK_PT, TITLE_PT = 6.5, 8
TITLE_ROOM, AXIS_ROOM, GUTTER = 6 * mm, 9 * mm, 6 * mm
SEED_LINE = Color(0.55, 0.72, 0.85)


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    start: float  # in points
    end: float

    def __call__(self, value: float) -> float:
        return self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start)


def bars(title: str, values: Mapping[str, Json], unit: str, size_mm: tuple[float, float]) -> Drawing:
    """One bar per name, from `{"ensemble": x, "seeds": [...]}`; each seed is a ring on its bar."""
    chart = _chart(title, size_mm)
    numbers = [0.0, *(x for value in values.values() for x in (value["ensemble"], *value["seeds"]))]
    # At least one logit wide, or noise would be drawn as large as a real effect.
    low, high, step = find_good_grid(min(numbers), max(*numbers, min(numbers) + 1), n=(3, 4, 5))
    names_width = max(stringWidth(name, REGULAR, 7) for name in values) + 2 * mm
    right = chart.width - GUTTER
    x = Axis(low, high, names_width, right - 9 * mm)
    top = chart.height - TITLE_ROOM
    _x_axis(chart, x, np.arange(low, high + step / 2, step), unit, top)
    row = (top - AXIS_ROOM) / len(values)
    thickness = min(0.68 * row, 4 * mm)
    for k, (name, value) in enumerate(values.items()):
        y, ensemble = top - (k + 0.5) * row, value["ensemble"]
        left, colour = x(min(ensemble, 0)), ORANGE if ensemble > 0 else BLUE
        width = abs(x(ensemble) - x(0))
        chart.add(Rect(left, y - thickness / 2, width, thickness, fillColor=colour, strokeColor=None))
        for seed in value["seeds"] if len(value["seeds"]) > 1 else ():
            chart.add(Circle(x(seed), y, 1.3, fillColor=white, strokeColor=INK, strokeWidth=0.5))
        chart.add(_label(name, names_width - 2 * mm, y - 2.4, "end", 7, INK))
        chart.add(_label(signed(ensemble), right, y - 2.4, "end", 7, INK))
    chart.add(Line(x(0), AXIS_ROOM, x(0), top, strokeColor=INK, strokeWidth=0.6))
    return chart


def curve(title: str, sweep: Json, criterion: float | None, size_mm: tuple[float, float]) -> Drawing:
    """The score along a sweep, with the recorded value, the criterion, and grey where no edit is possible."""
    chart = _chart(title, size_mm)
    points = sweep["points"]
    values = [point["value"] for point in points]
    if not any(point["score"] for point in points):
        chart.add(
            Rect(
                0,
                AXIS_ROOM,
                chart.width - GUTTER,
                chart.height - TITLE_ROOM - AXIS_ROOM,
                fillColor=WASH,
                strokeColor=None,
            )
        )
        chart.add(
            _label(
                "This edit is not possible on this exam",
                (chart.width - GUTTER) / 2,
                chart.height / 2,
                "middle",
                7,
            )
        )
        return chart
    marks = {"criterion": (criterion, ORANGE, (2, 1.5)), "recorded": (sweep["recorded"], INK, None)}
    shown = [*values, *(value for value, *_ in marks.values() if value is not None)]
    x = Axis(min(shown), max(shown), 8 * mm, chart.width - GUTTER)
    y = Axis(0, 1, AXIS_ROOM + 1.5, chart.height - TITLE_ROOM - 5 * mm)

    edges = [values[0], *np.convolve(values, [0.5, 0.5], "valid"), values[-1]]
    runs = [(ok, list(run)) for ok, run in groupby(range(len(points)), lambda k: bool(points[k]["score"]))]
    for run in (run for feasible, run in runs if not feasible):
        left, right = x(edges[run[0]]), x(edges[run[-1] + 1])
        chart.add(Rect(left, AXIS_ROOM, right - left, y.end - AXIS_ROOM, fillColor=WASH, strokeColor=None))
        if right - left > stringWidth("infeasible", REGULAR, TICK_PT) + 2:
            chart.add(_label("infeasible", (left + right) / 2, y(0.7), "middle"))
    low, high, step = find_good_grid(x.low, x.high, n=(4, 5, 6))
    ticks = [tick for tick in np.arange(low, high + step / 2, step) if x.low <= tick <= x.high]
    _x_axis(chart, x, ticks, sweep["unit"], AXIS_ROOM)
    for level in (0, 0.5, 1):
        chart.add(
            Line(
                x.start,
                y(level),
                x.end,
                y(level),
                strokeColor=RULE,
                strokeWidth=0.5 if level == 0.5 else 0.25,
            )
        )
        chart.add(_label(f"{level:.0%}", x.start - 2, y(level) - 2.2, "end"))
    for row, (name, (value, colour, dashes)) in enumerate(marks.items()):
        if value is not None:
            top = y.end + 2 + 7 * row
            chart.add(
                Line(
                    x(value),
                    AXIS_ROOM,
                    x(value),
                    top + 4,
                    strokeColor=colour,
                    strokeWidth=0.5,
                    strokeDashArray=dashes,
                )
            )
            other = marks["recorded"][0] if row == 0 else None
            room = x.start + 12 * mm < x(value), x(value) < x.end - 12 * mm
            leftwards = room[0] and (not room[1] or (other is not None and other > value))
            chart.add(
                _label(
                    name,
                    x(value) + (-2 if leftwards else 2),
                    top,
                    "end" if leftwards else "start",
                    colour=colour,
                )
            )
    for run in (run for feasible, run in runs if feasible):
        across = [x(values[k]) for k in run]
        seeds = sigmoid(np.array([points[k]["score"]["seed_logits"] for k in run])).T
        for seed in seeds if len(seeds) > 1 else ():
            chart.add(_line(across, [y(p) for p in seed], SEED_LINE, 0.5))
        heights = [y(points[k]["score"]["probability"]) for k in run]
        chart.add(_line(across, heights, NAVY, 1.2))
        for at in zip(across, heights, strict=True):
            chart.add(Circle(*at, 1, fillColor=NAVY, strokeColor=None))
    return chart


def _chart(title: str, size_mm: tuple[float, float]) -> Drawing:
    chart = Drawing(size_mm[0] * mm, size_mm[1] * mm)
    chart.add(
        String(
            0, chart.height - TITLE_PT - 2, printable(title), fontName=BOLD, fontSize=TITLE_PT, fillColor=INK
        )
    )
    return chart


def _x_axis(chart: Drawing, x: Axis, ticks: Sequence[float] | np.ndarray, unit: str, top: float) -> None:
    chart.add(Line(x.start, AXIS_ROOM, x.end, AXIS_ROOM, strokeColor=MUTED, strokeWidth=0.4))
    for tick in ticks:
        chart.add(Line(x(tick), AXIS_ROOM - 2, x(tick), top, strokeColor=RULE, strokeWidth=0.3))
        chart.add(_label(minus(f"{round(tick, 6) + 0:g}"), x(tick), AXIS_ROOM - 8.5, "middle"))
    chart.add(_label(unit, (x.start + x.end) / 2, AXIS_ROOM - 16.5, "middle"))


def _line(xs: Sequence[float], ys: Sequence[float], colour: Color, width: float) -> PolyLine:
    points = np.column_stack([xs, ys]).ravel().tolist()
    return PolyLine(points, strokeColor=colour, strokeWidth=width, strokeLineJoin=1)


def _label(
    text: str, x: float, y: float, anchor: str, size: float = TICK_PT, colour: Color = MUTED
) -> String:
    return String(x, y, printable(text), fontName=REGULAR, fontSize=size, fillColor=colour, textAnchor=anchor)
