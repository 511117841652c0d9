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

from lynx.audit.record import Audit
from lynx.audit.sweeps import AXES
from lynx.exam import LEADS
from lynx.labels import sigmoid
from lynx.probes.probe import REGION_PROBES, REGIONS
from lynx.report.text import BLUE, BOLD, INK, MUTED, NAVY, ORANGE, REGULAR, RULE, WASH, one_line, printable
from lynx.report.words import minus, signed

TICK_PT, TITLE_PT = 6.5, 8
TITLE_ROOM, AXIS_ROOM, GUTTER, LEAST_ROW = 5 * mm, 7.5 * mm, 6 * mm, 2.7 * mm
CURVE_POINTS = 61
SEED_LINE = Color(0.55, 0.72, 0.85)

Size = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    start: float  # in points
    end: float

    def __call__(self, value: float) -> float:
        return self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start)


def regions(audit: Audit, key: str, size_mm: Size, prefix: str = "") -> Drawing:
    game = audit.regions[0]
    values = {
        region + f" ({game.coverage[region]:.0%} of beats)" * (game.coverage[region] < 0.95): seeds
        for region, seeds in zip(REGIONS, game.values[..., game.labels.index(key)].T, strict=True)
    }
    unit = f"logits (Shapley), when {REGION_PROBES[game.method]}"
    return bars(_title(audit, key, prefix, "by wave"), values, unit, size_mm)


def leads(audit: Audit, key: str, size_mm: Size, prefix: str = "") -> Drawing:
    """A low chart has room only for the leads that weigh most."""
    game = audit.leads
    assert game  # every audited label has them
    shares = game.values[..., game.labels.index(key)].T
    room = int((size_mm[1] * mm - TITLE_ROOM - AXIS_ROOM) / LEAST_ROW)
    scored = [at for at in np.argsort(-np.abs(shares.mean(1)), kind="stable") if game.present[at]]
    values = {LEADS[at]: shares[at] for at in sorted(scored[:room])}
    title = _title(audit, key, prefix, "by lead" if len(scored) <= room else f"{room} main leads")
    if game.errors is None:
        return bars(title, values, "logits (Shapley)", size_mm)
    return bars(
        title, values, "logits (Shapley) ± 2 standard errors", size_mm, errors=game.shapley_errors(key)
    )


def sweep(audit: Audit, key: str, name: str, size_mm: Size, prefix: str = "") -> Drawing:
    swept, own = audit.sweeps[name], audit.scores.labels[key]
    at = audit.scores.labels.index(key)
    logits = {value: it.scores.seed_logits[:, at] if it.scores else None for value, it in swept.items()}
    defining = own.definition and AXES[own.definition.sweep]
    same = defining and swept.axis.phrase == defining.phrase  # the three rate modes share a criterion
    criterion = own.definition.limit if own.definition and same else None
    title = _title(audit, key, prefix, swept.axis.title)
    return curve(title, logits, swept.axis.unit, size_mm, swept.recorded, criterion, own.threshold)


def _title(audit: Audit, key: str, prefix: str, subject: str) -> str:
    name = audit.scores.labels[key].column
    return f"{prefix}{name if len(name) <= 24 else name[:23] + '…'}: {subject}"


def bars(
    title: str,
    values: Mapping[str, np.ndarray],
    unit: str,
    size_mm: Size,
    grey: Collection[str] = (),
    errors: Mapping[str, float] | None = None,
) -> Drawing:
    """One bar per name, for the mean of its (seeds,) values. Each seed is a ring on it."""
    chart = blank(title, size_mm)
    reach = {name: 2 * errors[name] if errors else 0 for name in values}
    numbers = [
        0.0,
        *(float(x) + side * reach[name] for name in values for x in values[name] for side in (-1, 1)),
    ]
    # At least one logit wide, or noise would be drawn as large as a real effect.
    low, high, step = find_good_grid(min(numbers), max(*numbers, min(numbers) + 1), n=(3, 4, 5))
    names_width = max(stringWidth(name, REGULAR, 7) for name in values) + 2 * mm
    right = chart.width - GUTTER
    x = Axis(low, high, names_width, right - 9 * mm)
    top = chart.height - TITLE_ROOM
    x_axis(chart, x, np.arange(low, high + step / 2, step), unit, top)
    row = (top - AXIS_ROOM) / len(values)
    thickness = min(0.68 * row, 4 * mm)
    for k, (name, seeds) in enumerate(values.items()):
        y, mean = top - (k + 0.5) * row, float(seeds.mean())
        left, colour = x(min(mean, 0)), RULE if name in grey else ORANGE if mean > 0 else BLUE
        chart.add(
            Rect(left, y - thickness / 2, abs(x(mean) - x(0)), thickness, fillColor=colour, strokeColor=None)
        )
        for seed in seeds if len(seeds) > 1 else ():
            chart.add(Circle(x(seed), y, 1.3, fillColor=white, strokeColor=INK, strokeWidth=0.5))
        if reach[name]:
            chart.add(line([x(mean - reach[name]), x(mean + reach[name])], [y, y], INK, 0.7))
        chart.add(label(name, names_width - 2 * mm, y - 2.4, "end", 7, INK))
        chart.add(label(signed(mean), right, y - 2.4, "end", 7, INK))
    chart.add(Line(x(0), AXIS_ROOM, x(0), top, strokeColor=INK, strokeWidth=0.6))
    return chart


def curve(
    title: str,
    logits: Mapping[int, np.ndarray | None],
    unit: str,
    size_mm: Size,
    recorded: float | None = None,
    criterion: float | None = None,
    threshold: float = 0.5,
) -> Drawing:
    """The score along a sweep, from each value's (seeds,) logits. It is grey where no edit is possible."""
    chart = blank(title, size_mm)
    values = list(logits)
    shown = [value for value in (*values, recorded, criterion) if value is not None]
    x = Axis(min(shown), max(shown), 8 * mm, chart.width - GUTTER)
    y = Axis(0, 1, AXIS_ROOM + 1.5, chart.height - TITLE_ROOM - 4.5 * mm)

    edges = [values[0], *np.convolve(values, [0.5, 0.5], "valid"), values[-1]]
    runs = [
        (ok, list(run)) for ok, run in groupby(range(len(values)), lambda k: logits[values[k]] is not None)
    ]
    for run in (run for feasible, run in runs if not feasible):
        left, right = x(edges[run[0]]), x(edges[run[-1] + 1])
        chart.add(Rect(left, AXIS_ROOM, right - left, y.end - AXIS_ROOM, fillColor=WASH, strokeColor=None))
        if right - left > stringWidth("infeasible", REGULAR, TICK_PT) + 2:
            chart.add(label("infeasible", (left + right) / 2, y(0.7), "middle"))

    low, high, step = find_good_grid(x.low, x.high, n=(4, 5, 6))
    ticks = [tick for tick in np.arange(low, high + step / 2, step) if x.low <= tick <= x.high]
    x_axis(chart, x, ticks, unit, AXIS_ROOM)
    for level in (0, threshold, 1):
        chart.add(line([x.start, x.end], [y(level)] * 2, MUTED if level == threshold else RULE, 0.4))
        if level == threshold or abs(y(level) - y(threshold)) > TICK_PT:
            chart.add(label(f"{100 * level:.3g}%", x.start - 2, y(level) - 2.2, "end"))
    # The two names are on different lines, and the lower one turns away from the other's rule.
    if criterion is not None:
        _mark(chart, "criterion", x(criterion), y.end + 2, ORANGE, (recorded or 0) > criterion, (2, 1.5))
    if recorded is not None:
        _mark(chart, "recorded", x(recorded), y.end + 9, INK, x(recorded) > x.end - 12 * mm)
    for run in (run for feasible, run in runs if feasible):
        _scores(chart, [values[k] for k in run], np.array([logits[values[k]] for k in run]).T, x, y)
    return chart


def _mark(
    chart: Drawing, name: str, x: float, top: float, colour: Color, leftwards: bool, dashes: object = None
) -> None:
    chart.add(Line(x, AXIS_ROOM, x, top + 4, strokeColor=colour, strokeWidth=0.5, strokeDashArray=dashes))
    chart.add(label(name, x + (-2 if leftwards else 2), top, "end" if leftwards else "start", colour=colour))


def _scores(chart: Drawing, values: Sequence[int], seeds: np.ndarray, x: Axis, y: Axis) -> None:
    """Logits are joined, not probabilities, or a curve would cross its threshold in the wrong place."""
    fine = np.union1d(values, np.linspace(values[0], values[-1], CURVE_POINTS))
    for logits, look in [*((seed, (SEED_LINE, 0.5)) for seed in seeds), (seeds.mean(0), (NAVY, 1.1))]:
        chart.add(line([*map(x, fine)], [*map(y, sigmoid(np.interp(fine, values, logits)))], *look))
    for value, probability in zip(values, sigmoid(seeds.mean(0)), strict=True):
        chart.add(Circle(x(value), y(probability), 1.4, fillColor=NAVY, strokeColor=None))


def blank(title: str, size_mm: Size) -> Drawing:
    chart = Drawing(size_mm[0] * mm, size_mm[1] * mm)
    top = chart.height - TITLE_PT - 2
    chart.add(
        String(
            0,
            top,
            one_line(title, chart.width - 2 * mm, TITLE_PT, BOLD),
            fontName=BOLD,
            fontSize=TITLE_PT,
            fillColor=INK,
        )
    )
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
