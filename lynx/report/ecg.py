"""`lynx.sheet` on the PDF page: one millimetre of the sheet is one millimetre of paper."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
from reportlab.lib.colors import Color, HexColor, black, white
from reportlab.lib.units import mm
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.platypus import Flowable

from lynx.exam import LEADS
from lynx.report.text import BLUE, BOLD, INK, ORANGE, REGULAR, printable
from lynx.report.twin import Json
from lynx.sheet import MAJOR_MM, MINOR_MM, Panel, Sheet

MINOR_GRID, MAJOR_GRID = HexColor("#f9dede"), HexColor("#eba9a9")
DIMMED, DELETED = HexColor("#a3abb3"), Color(0.35, 0.4, 0.45, alpha=0.2)
TRACE_PT = 0.65
HEADROOM_MM = 2  # a tall R may rise this far above the grid
LARGEST_DOT_MM = 1.1


@dataclass(eq=False)
class Ecg(Flowable):
    sheet: Sheet
    mv: np.ndarray
    fs: float
    stamp: str = ""  # printed on the paper itself, so that a cropped copy still says it
    remarks: Sequence[str] = ()
    calipers: Sequence[Json] = ()
    deleted_s: Sequence[Sequence[Sequence[float]]] = field(default_factory=lambda: [()] * len(LEADS))
    dropped: Collection[str] = ()
    attribution: np.ndarray | None = None  # like `mv`; zero between nodes

    def __post_init__(self) -> None:
        super().__init__()
        self.width, self.height = self.sheet.width_mm * mm, (self.sheet.height_mm + HEADROOM_MM) * mm

    def wrap(self, *_room: float) -> tuple[float, float]:
        return self.width, self.height

    def off_paper(self) -> list[str]:
        """The leads whose trace is cut by the top or bottom edge."""
        cut = (
            LEADS[panel.lead]
            for panel in self.sheet.panels
            for line in self.sheet.trace(panel, self.mv, self.fs)
            if line[:, 1].min() < -HEADROOM_MM or line[:, 1].max() > self.sheet.height_mm
        )
        return list(dict.fromkeys(cut))

    def draw(self) -> None:
        canvas, sheet = self.canv, self.sheet
        self._grid(MINOR_MM, MINOR_GRID, 0.25)
        self._grid(MAJOR_MM, MAJOR_GRID, 0.4)
        self._caption()
        canvas.saveState()
        edge = canvas.beginPath()
        edge.rect(-1, -1, self.width + 2, self.height + 1)
        canvas.clipPath(edge, stroke=0)
        canvas.setLineJoin(1)
        for panel in sheet.panels:
            self._shade_deleted(panel)
            self._text(panel.label, *panel.label_mm, BOLD, 8.5)
            self._paint_nodes(panel)
            ink = DIMMED if LEADS[panel.lead] in self.dropped else black
            self._stroke(sheet.trace(panel, self.mv, self.fs), ink, TRACE_PT)
        self._stroke([*sheet.pulses, *sheet.ticks], black, TRACE_PT)
        for number, caliper in enumerate(self.calipers, 1):
            self._caliper(f"C{number}", caliper)
        canvas.restoreState()

    def _caption(self) -> None:
        """On white, to be legible, and before the traces, so that it hides none of them."""
        cut = self.off_paper()
        remarks = [*([f"Cut by the edge: {', '.join(cut)}"] if cut else []), *self.remarks]
        left_mm, y_mm = self.sheet.caption_mm
        stamp_mm = self.sheet.width_mm - 2 - stringWidth(self.stamp, BOLD, 8) / mm
        texts = [("  ·  ".join([self.sheet.caption, *remarks]), left_mm, REGULAR, 7.5, INK)]
        if self.stamp:
            texts.append((self.stamp, stamp_mm, BOLD, 8, ORANGE))
        for text, x_mm, font, size, colour in texts:
            x, y = self._points(np.array([x_mm, y_mm]))
            self.canv.setFillColor(white)
            self.canv.rect(x - 2, y - 2.5, stringWidth(text, font, size) + 4, size + 2.5, stroke=0, fill=1)
            self._text(text, x_mm, y_mm, font, size, colour)

    def _points(self, points_mm: np.ndarray) -> np.ndarray:
        # Bounded, because a wild sample would give a coordinate that PDF viewers refuse.
        return np.clip([0, self.sheet.height_mm] + np.asarray(points_mm) * [1, -1], -2000, 2000) * mm

    def _stroke(self, lines_mm: Sequence[np.ndarray], colour: Color, width_pt: float) -> None:
        self.canv.setStrokeColor(colour)
        self.canv.setLineWidth(width_pt)
        for line in lines_mm:
            # Written as PDF operators, which is several times faster than one `lineTo` call per sample.
            first, *rest = (f"{x:.2f} {y:.2f}" for x, y in self._points(line).tolist())
            self.canv.addLiteral(f"{first} m {' l '.join(rest or [first])} l S")

    def _grid(self, step_mm: int, colour: Color, width_pt: float) -> None:
        right, bottom = int(self.sheet.width_mm), int(self.sheet.height_mm)
        down = [np.array([(x, 0), (x, bottom)]) for x in range(0, right + 1, step_mm)]
        across = [np.array([(0, y), (right, y)]) for y in range(0, bottom + 1, step_mm)]
        self._stroke(down + across, colour, width_pt)

    def _text(self, text: str, x_mm: float, y_mm: float, font: str, size: float, colour: Color = INK) -> None:
        x, y = self._points(np.array([x_mm, y_mm]))
        self.canv.setFillColor(colour)
        self.canv.setFont(font, size)
        self.canv.drawString(x, y, printable(text))

    def _shade_deleted(self, panel: Panel) -> None:
        self.canv.saveState()
        self.canv.setFillColor(DELETED)
        half = 0.42 * self.sheet.row_mm * mm
        for span_s in self.deleted_s[panel.lead]:
            shown_s = np.clip(span_s, panel.start_s, panel.end_s)
            (left, y), (right, _) = self._points(self.sheet.place(panel, shown_s, np.zeros(2)))
            if right > left:
                self.canv.rect(left, y - half, right - left, 2 * half, stroke=0, fill=1)
        self.canv.restoreState()

    def _paint_nodes(self, panel: Panel) -> None:
        """A dot's area is its node's attribution. Nodes against the call are rings, for grey printers."""
        if self.attribution is None or not self.attribution.any():
            return
        shares = self.attribution[panel.lead] / np.abs(self.attribution).max()
        time_s = np.arange(len(shares)) / self.fs
        shown = (np.abs(shares) > 0.02) & (time_s >= panel.start_s) & (time_s <= panel.end_s)
        shown &= np.isfinite(self.mv[panel.lead])
        centres = self._points(self.sheet.place(panel, time_s[shown], self.mv[panel.lead, shown]))
        self.canv.setStrokeColor(BLUE)
        self.canv.setLineWidth(0.7)
        for (x, y), share in zip(centres, shares[shown], strict=True):
            self.canv.setFillColor(ORANGE if share > 0 else white)
            self.canv.circle(
                x, y, (0.2 + LARGEST_DOT_MM * abs(share) ** 0.5) * mm, stroke=int(share < 0), fill=1
            )

    def _caliper(self, name: str, caliper: Json) -> None:
        """Drawn in a panel that shows both of its ends, if there is one."""
        ends_s = np.sort([caliper["start_s"], caliper["end_s"]])
        panels = [
            panel
            for panel in self.sheet.panels
            if LEADS[panel.lead] == caliper["lead"] and panel.start_s <= ends_s[0] <= ends_s[1] <= panel.end_s
        ]
        if not panels:
            return
        panel = max(panels, key=lambda panel: panel.rhythm == caliper["rhythm"])
        (left, y), (right, _) = self.sheet.place(panel, ends_s, np.zeros(2))
        top, bar = y - 0.25 * self.sheet.row_mm, y + 0.2 * self.sheet.row_mm
        self._stroke([np.array([(left, top), (left, bar), (right, bar), (right, top)])], BLUE, 0.5)
        self._text(name, left, bar + 2.6, BOLD, 6.5, BLUE)
