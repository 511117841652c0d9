"""`lynx.sheet` on the PDF page: one millimetre of the sheet is one millimetre of paper."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from reportlab.lib.colors import Color, HexColor, black, white
from reportlab.lib.units import mm
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.platypus import Flowable

from lynx.exam import LEADS
from lynx.report.text import BLUE, BOLD, INK, ORANGE, RED, REGULAR, printable
from lynx.sheet import MAJOR_MM, MINOR_MM, Panel, RhythmMark, Sheet, caliper_reading, rhythm_row

MINOR_GRID, MAJOR_GRID = HexColor("#f9dede"), HexColor("#eba9a9")
DIMMED, EDITED = HexColor("#a3abb3"), Color(0.35, 0.4, 0.45, alpha=0.2)
TRACE_PT = 0.65
HEADROOM_MM = 2  # a tall R may rise this far above the grid
LARGEST_DOT_MM = 1.1
MARK_PT = 6.5

Caliper = Mapping[str, Any]


class Paper(Flowable):
    """Drawing in millimetres from the top left corner of the grid."""

    width_mm: float
    height_mm: float
    headroom_mm: float = 0

    def wrap(self, *_room: float) -> tuple[float, float]:
        return self.width_mm * mm, (self.height_mm + self.headroom_mm) * mm

    def points(self, points_mm: Any) -> np.ndarray:
        # Bounded, because a wild sample would give a coordinate that PDF viewers refuse.
        return np.clip([0, self.height_mm] + np.asarray(points_mm) * [1, -1], -2000, 2000) * mm

    def stroke(self, lines_mm: Iterable[Any], colour: Color, width_pt: float) -> None:
        self.canv.setStrokeColor(colour)
        self.canv.setLineWidth(width_pt)
        self.canv.setLineJoin(1)
        for line in lines_mm:
            # As PDF operators in one formatting step, which is many times faster than a call per sample.
            operators = "%.2f %.2f m " + "%.2f %.2f l " * (len(line) - 1) + "S"
            self.canv.addLiteral(operators % tuple(self.points(line).ravel().tolist()))

    def grid(self) -> None:
        right, bottom = self.width_mm * mm, self.height_mm * mm
        for step_mm, colour, width_pt in ((MINOR_MM, MINOR_GRID, 0.25), (MAJOR_MM, MAJOR_GRID, 0.4)):
            self.canv.setStrokeColor(colour)
            self.canv.setLineWidth(width_pt)
            down = (f"{x * mm:.2f} 0 m {x * mm:.2f} {bottom:.2f} l S" for x in _steps(self.width_mm, step_mm))
            across = (
                f"0 {y * mm:.2f} m {right:.2f} {y * mm:.2f} l S" for y in _steps(self.height_mm, step_mm)
            )
            self.canv.addLiteral(" ".join([*down, *across]))

    def write(
        self,
        text: str,
        x_mm: float,
        y_mm: float,
        size: float,
        font: str = REGULAR,
        colour: Color = INK,
        align: float = 0,
        backed: bool = False,
    ) -> None:
        """`align` is the share of the text that lies left of `x_mm`. `backed` puts white under it."""
        text = printable(text)
        width = stringWidth(text, font, size)
        x, y = self.points([x_mm, y_mm])
        x = max(1, min(x - align * width, self.width_mm * mm - width - 1))
        if backed:
            self.canv.setFillColor(white)
            self.canv.rect(x - 1, y - 2, width + 2, size + 1.5, stroke=0, fill=1)
        self.canv.setFillColor(colour)
        self.canv.setFont(font, size)
        self.canv.drawString(x, y, text)


def _steps(length_mm: float, step_mm: int) -> range:
    return range(0, int(length_mm) + 1, step_mm)


@dataclass(eq=False)
class Ecg(Paper):
    sheet: Sheet
    mv: np.ndarray
    fs: float
    stamp: str = ""  # printed on the paper itself, so that a cropped copy still says it
    remarks: Sequence[str] = ()
    calipers: Mapping[str, Caliper] = field(default_factory=dict)  # by name
    marks: Sequence[RhythmMark] = ()
    shaded_s: Sequence[Sequence[Sequence[float]]] = field(default_factory=lambda: [()] * len(LEADS))
    dropped: Collection[str] = ()
    attribution: np.ndarray | None = None  # like `mv`
    headroom_mm: float = HEADROOM_MM

    def __post_init__(self) -> None:
        super().__init__()
        self.width_mm, self.height_mm = self.sheet.width_mm, self.sheet.height_mm
        self.traces = {panel: self.sheet.trace(panel, self.mv, self.fs) for panel in self.sheet.panels}

    def off_paper(self) -> list[str]:
        """The leads whose trace is cut by the top or bottom edge."""
        cut = (
            LEADS[panel.lead]
            for panel, lines in self.traces.items()
            for line in lines
            if line[:, 1].min() < -self.headroom_mm or line[:, 1].max() > self.height_mm
        )
        return list(dict.fromkeys(cut))

    def panel_of(self, caliper: Caliper) -> Panel | None:
        """One that shows both of its ends. A height holds only under the filter that it was measured with."""
        first_s, last_s = sorted([caliper["start_s"], caliper["end_s"]])
        shown_with = self.sheet.settings.display_filter
        if caliper["start_mv"] != caliper["end_mv"] and caliper.get("filter", shown_with) != shown_with:
            return None
        panels = (
            panel
            for panel in self.sheet.panels
            if LEADS[panel.lead] == caliper["lead"] and panel.start_s - 1e-3 <= first_s
            if last_s <= panel.end_s + 1e-3
        )
        return max(panels, key=lambda panel: panel.rhythm == caliper["rhythm"], default=None)

    def draw(self) -> None:
        canvas, sheet = self.canv, self.sheet
        self.grid()
        # Text comes before the traces, so that its white backing hides none of them.
        self._caption()
        self._rhythm_marks()
        canvas.saveState()
        edge = canvas.beginPath()
        width, height = self.wrap()
        edge.rect(-1, -1, width + 2, height + 1)
        canvas.clipPath(edge, stroke=0)
        for name, caliper in self.calipers.items():
            if panel := self.panel_of(caliper):
                self._caliper(name, caliper, panel)
        for panel, lines in self.traces.items():
            self._shade(panel)
            self.write(panel.label, *panel.label_mm, 8.5, BOLD)
            self._paint(panel)
            self.stroke(lines, DIMMED if LEADS[panel.lead] in self.dropped else black, TRACE_PT)
        self.stroke([*sheet.pulses, *sheet.ticks], black, TRACE_PT)
        canvas.restoreState()

    def _caption(self) -> None:
        cut = self.off_paper()
        remarks = [*([f"Cut by the edge: {', '.join(cut)}"] if cut else []), *self.remarks]
        left_mm, y_mm = self.sheet.caption_mm
        self.write("  ·  ".join([self.sheet.caption, *remarks]), left_mm, y_mm, 7.5, backed=True)
        if self.stamp:
            self.write(self.stamp, self.width_mm - 2, y_mm, 8, BOLD, ORANGE, align=1, backed=True)

    def _x_mm(self, panel: Panel, times_s: Sequence[float]) -> np.ndarray:
        shown_s = np.clip(times_s, panel.start_s, panel.end_s)
        return self.sheet.place(panel, shown_s, np.zeros(len(shown_s)))[:, 0]

    def _rhythm_marks(self) -> None:
        """Under the rhythm strip: a tick at each wave or beat, and a bracket along each pause."""
        for panel in rhythm_row(self.sheet):
            y_mm = panel.y_mm + min(0.3 * self.sheet.row_mm, self.height_mm - 8 - panel.y_mm)
            written_to_mm = 0.0
            for mark in sorted(self.marks, key=lambda mark: mark.start_s):
                if mark.end_s < panel.start_s or mark.start_s > panel.end_s:
                    continue
                left, right = self._x_mm(panel, [mark.start_s, mark.end_s])
                self.stroke([[(left, y_mm - 2), (left, y_mm), (right, y_mm), (right, y_mm - 2)]], RED, 0.7)
                half_mm = stringWidth(mark.text, BOLD, MARK_PT) / mm / 2
                middle = (left + right) / 2
                if right > left:
                    self.write(mark.text, middle, y_mm - 0.9, MARK_PT, BOLD, RED, 0.5, backed=True)
                elif middle - half_mm > written_to_mm:
                    self.write(mark.text, middle, y_mm + 2.5, MARK_PT, BOLD, RED, 0.5, backed=True)
                    written_to_mm = middle + half_mm + 0.5

    def _shade(self, panel: Panel) -> None:
        self.canv.saveState()
        self.canv.setFillColor(EDITED)
        half = 0.42 * self.sheet.row_mm * mm
        for span_s in self.shaded_s[panel.lead]:
            left, right = self._x_mm(panel, span_s) * mm
            if right > left:
                middle = (self.height_mm - panel.y_mm) * mm
                self.canv.rect(left, middle - half, right - left, 2 * half, stroke=0, fill=1)
        self.canv.restoreState()

    def _paint(self, panel: Panel) -> None:
        """A dot's area is its attribution. Those against the call are rings, for grey printers."""
        if self.attribution is None or not self.attribution.any():
            return
        shares = self.attribution[panel.lead] / np.abs(self.attribution).max()
        time_s = np.arange(len(shares)) / self.fs
        shown = (np.abs(shares) > 0.02) & (time_s >= panel.start_s) & (time_s <= panel.end_s)
        shown &= np.isfinite(self.mv[panel.lead])
        centres = self.points(self.sheet.place(panel, time_s[shown], self.mv[panel.lead, shown]))
        self.canv.setStrokeColor(BLUE)
        self.canv.setLineWidth(0.7)
        for (x, y), share in zip(centres, shares[shown], strict=True):
            self.canv.setFillColor(ORANGE if share > 0 else white)
            radius = (0.2 + LARGEST_DOT_MM * abs(share) ** 0.5) * mm
            self.canv.circle(x, y, radius, stroke=int(share < 0), fill=1)

    def _caliper(self, name: str, caliper: Caliper, panel: Panel) -> None:
        """A tick at each of its two points, and legs that join them."""
        ends_s, ends_mv = (
            np.array([caliper[f"start_{unit}"], caliper[f"end_{unit}"]]) for unit in ("s", "mv")
        )
        (x0, y0), (x1, y1) = ends = self.sheet.place(panel, ends_s, ends_mv)
        text = f"{name} {', '.join(caliper_reading(caliper, bool(self.sheet.pulses)))}"
        lines = [[(x - 1.2, y), (x + 1.2, y)] for x, y in ends]
        if x0 == x1:
            lines.append([(x0, y0), (x1, y1)])
            self.write(text, x0 + 2, (y0 + y1) / 2 + 0.8, MARK_PT, BOLD, BLUE, backed=True)
        else:
            bar = max(y0, y1) + 4
            lines.append([(x0, y0 - 2), (x0, bar), (x1, bar), (x1, y1 - 2)])
            self.write(text, (x0 + x1) / 2, bar + 2.6, MARK_PT, BOLD, BLUE, 0.5, backed=True)
        self.stroke(lines, BLUE, 0.55)
