"""The two kinds of vector chart in a report. Both show the ensemble boldly and each seed lightly."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from reportlab.graphics.charts.utils import find_good_grid
from reportlab.graphics.shapes import Circle, Drawing, Line, PolyLine, Rect, String
from reportlab.lib.colors import Color, white
from reportlab.lib.units import mm
from reportlab.pdfbase.pdfmetrics import stringWidth

from lynx.labels import sigmoid
from lynx.report.text import BLUE, BOLD, INK, MUTED, NAVY, ORANGE, REGULAR, RULE, WASH, printable
from lynx.report.twin import Json
from lynx.report.words import minus, signed

TICK_PT, TITLE_PT = 6.5, 8
TITLE_ROOM, AXIS_ROOM, GUTTER = 6 * mm, 9 * mm, 6 * mm
CURVE_POINTS = 61
SEED_LINE = Color(0.55, 0.72, 0.85)


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    start: float  # in points
    end: float

    def __call__(self, value: float) -> float:
        return self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start)


def bars(
    title: str,
    values: Mapping[str, Json],
    unit: str,
    size_mm: tuple[float, float],
    grey: Collection[str] = (),
) -> Drawing:
    """One bar per name, from `{"ensemble": x, "seeds": [...]}`; each seed is a ring on its bar."""
    chart = blank(title, size_mm)
    numbers = [0.0, *(x for value in values.values() for x in (value["ensemble"], *value["seeds"]))]
    # At least one logit wide, or noise would be drawn as large as a real effect.
    low, high, step = find_good_grid(min(numbers), max(*numbers, min(numbers) + 1), n=(3, 4, 5))
    names_width = max(stringWidth(name, REGULAR, 7) for name in values) + 2 * mm
    right = chart.width - GUTTER
    x = Axis(low, high, names_width, right - 9 * mm)
    top = chart.height - TITLE_ROOM
    x_axis(chart, x, np.arange(low, high + step / 2, step), unit, top)
    row = (top - AXIS_ROOM) / len(values)
    thickness = min(0.68 * row, 4 * mm)
    for k, (name, value) in enumerate(values.items()):
        y, ensemble = top - (k + 0.5) * row, value["ensemble"]
        left, colour = x(min(ensemble, 0)), RULE if name in grey else ORANGE if ensemble > 0 else BLUE
        width = abs(x(ensemble) - x(0))
        chart.add(Rect(left, y - thickness / 2, width, thickness, fillColor=colour, strokeColor=None))
        for seed in value["seeds"] if len(value["seeds"]) > 1 else ():
            chart.add(Circle(x(seed), y, 1.3, fillColor=white, strokeColor=INK, strokeWidth=0.5))
        chart.add(label(name, names_width - 2 * mm, y - 2.4, "end", 7, INK))
        chart.add(label(signed(ensemble), right, y - 2.4, "end", 7, INK))
    chart.add(Line(x(0), AXIS_ROOM, x(0), top, strokeColor=INK, strokeWidth=0.6))
    return chart


def curve(title: str, sweep: Json, criterion: float | None, size_mm: tuple[float, float]) -> Drawing:
    """The score along a sweep, with the recorded value, the criterion, and grey where no edit is possible."""
    chart = blank(title, size_mm)
    points, recorded = sweep["points"], sweep["recorded"]
    values = [point["value"] for point in points]
    shown = [value for value in (*values, recorded, criterion) if value is not None]
    x = Axis(min(shown), max(shown), 8 * mm, chart.width - GUTTER)
    y = Axis(0, 1, AXIS_ROOM + 1.5, chart.height - TITLE_ROOM - 5 * mm)

    edges = [values[0], *np.convolve(values, [0.5, 0.5], "valid"), values[-1]]
    runs = [(ok, list(run)) for ok, run in groupby(range(len(points)), lambda k: bool(points[k]["score"]))]
    for run in (run for feasible, run in runs if not feasible):
        left, right = x(edges[run[0]]), x(edges[run[-1] + 1])
        chart.add(Rect(left, AXIS_ROOM, right - left, y.end - AXIS_ROOM, fillColor=WASH, strokeColor=None))
        if right - left > stringWidth("infeasible", REGULAR, TICK_PT) + 2:
            chart.add(label("infeasible", (left + right) / 2, y(0.7), "middle"))

    low, high, step = find_good_grid(x.low, x.high, n=(4, 5, 6))
    ticks = [tick for tick in np.arange(low, high + step / 2, step) if x.low <= tick <= x.high]
    x_axis(chart, x, ticks, sweep["unit"], AXIS_ROOM)
    for level in (0, 0.5, 1):
        chart.add(line([x.start, x.end], [y(level)] * 2, RULE, 0.4))
        chart.add(label(f"{level:.0%}", x.start - 2, y(level) - 2.2, "end"))
    # The two names are on different lines, and the lower one turns away from the other's rule.
    if criterion is not None:
        _mark(chart, "criterion", x(criterion), y.end + 2, ORANGE, (recorded or 0) > criterion, (2, 1.5))
    if recorded is not None:
        _mark(chart, "recorded", x(recorded), y.end + 9, INK, x(recorded) > x.end - 12 * mm)
    for run in (run for feasible, run in runs if feasible):
        _scores(chart, [points[k] for k in run], x, y)
    return chart


def _mark(
    chart: Drawing, name: str, x: float, top: float, colour: Color, leftwards: bool, dashes: object = None
) -> None:
    chart.add(Line(x, AXIS_ROOM, x, top + 4, strokeColor=colour, strokeWidth=0.5, strokeDashArray=dashes))
    chart.add(label(name, x + (-2 if leftwards else 2), top, "end" if leftwards else "start", colour=colour))


def _scores(chart: Drawing, points: Sequence[Json], x: Axis, y: Axis) -> None:
    """Logits are joined, not probabilities, or a curve would cross 50% far from its tipping point."""
    values = [point["value"] for point in points]
    seeds = np.array([point["score"]["seed_logits"] for point in points]).T
    fine = np.union1d(values, np.linspace(values[0], values[-1], CURVE_POINTS))
    for logits, look in [*((seed, (SEED_LINE, 0.5)) for seed in seeds), (seeds.mean(0), (NAVY, 1.1))]:
        chart.add(line([*map(x, fine)], [*map(y, sigmoid(np.interp(fine, values, logits)))], *look))
    for point in points:
        chart.add(
            Circle(x(point["value"]), y(point["score"]["probability"]), 1.4, fillColor=NAVY, strokeColor=None)
        )


def blank(title: str, size_mm: tuple[float, float]) -> Drawing:
    chart = Drawing(size_mm[0] * mm, size_mm[1] * mm)
    top = chart.height - TITLE_PT - 2
    chart.add(String(0, top, printable(title), fontName=BOLD, fontSize=TITLE_PT, fillColor=INK))
    return chart


def x_axis(chart: Drawing, x: Axis, ticks: Sequence[float] | np.ndarray, unit: str, top: float) -> None:
    chart.add(Line(x.start, AXIS_ROOM, x.end, AXIS_ROOM, strokeColor=MUTED, strokeWidth=0.4))
    for tick in ticks:
        chart.add(Line(x(tick), AXIS_ROOM - 2, x(tick), top, strokeColor=RULE, strokeWidth=0.3))
        chart.add(label(minus(f"{round(tick, 6) + 0:g}"), x(tick), AXIS_ROOM - 8.5, "middle"))
    chart.add(label(unit, (x.start + x.end) / 2, AXIS_ROOM - 16.5, "middle"))


def line(xs: Sequence[float], ys: Sequence[float], colour: Color, width: float) -> PolyLine:
    points = np.column_stack([xs, ys]).ravel().tolist()
    return PolyLine(points, strokeColor=colour, strokeWidth=width, strokeLineJoin=1)


def label(text: str, x: float, y: float, anchor: str, size: float = TICK_PT, colour: Color = MUTED) -> String:
    return String(x, y, printable(text), fontName=REGULAR, fontSize=size, fillColor=colour, textAnchor=anchor)
