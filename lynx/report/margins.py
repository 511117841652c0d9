"""The header and footer, which say on every page which exam and which issue it belongs to."""

from __future__ import annotations

from collections.abc import Sequence

from reportlab.lib.colors import Color, white
from reportlab.lib.pagesizes import A4
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas

from lynx.report import words
from lynx.report.text import AMBER, BOLD, INK, MUTED, NAVY, REGULAR, WIDTH, one_line
from lynx.report.twin import Json
from lynx.review.record import Review

# Letter gets the height of A4, the shorter in landscape, so that both break into the same pages.
EDGE, HEADER, FOOTER = 7.5 * mm, 12.5 * mm, 4.5 * mm
BODY_HEIGHT = min(A4) - 2 * EDGE - HEADER - FOOTER
RULE_Y, FOOT_Y = BODY_HEIGHT + 1.5 * mm, 1 * mm - FOOTER
UPPER_Y, LOWER_Y = RULE_Y + 6 * mm, RULE_Y + 1.8 * mm
BADGE_WIDTH = 54 * mm
SEXES = {"F": "Female", "M": "Male"}


class CountingCanvas(Canvas):
    """Fills in each page's "Page 2 of 7" once the last page is known."""

    def save(self) -> None:
        pages = self.getPageNumber() - 1
        for page in range(1, pages + 1):
            self.beginForm(f"page_{page}", 0, -FOOTER, WIDTH, 0)
            _write(self, f"Page {page} of {pages}", WIDTH, FOOT_Y, 7, right=True)
            self.endForm()
        super().save()


def draw_margins(
    canvas: Canvas, content: Json, reviews: Sequence[Review], origin: tuple[float, float]
) -> None:
    """`origin` is the bottom left corner of the page's body."""
    canvas.saveState()
    canvas.translate(*origin)
    _header(canvas, content)
    _status(canvas, reviews)
    _footer(canvas, content)
    canvas.restoreState()


def _header(canvas: Canvas, content: Json) -> None:
    exam = content["exam"]
    facts = [
        "SYNTHETIC: not a patient" if exam["synthetic"] else "",
        "" if exam["age_years"] is None else f"Age {int(exam['age_years'])}",
        SEXES.get(exam["sex"], ""),
        f"Window {exam['window']}",
        f"{exam['fs']:g} Hz",
        f"Issued {words.moment(content['issued_at'])}",
    ]
    name = one_line(exam["name"] or "Unnamed exam", 138 * mm, 10.5, BOLD)
    _write(canvas, "12-lead ECG report", 0, UPPER_Y, 14, BOLD, NAVY)
    _write(canvas, "LYNX-ECG  ·  Research use only", 0, LOWER_Y, 8)
    _write(canvas, name, 59 * mm, UPPER_Y, 10.5, BOLD, INK)
    _write(canvas, "  ·  ".join(filter(None, facts)), 59 * mm, LOWER_Y, 8)
    canvas.setStrokeColor(NAVY)
    canvas.setLineWidth(1)
    canvas.line(0, RULE_Y, WIDTH, RULE_Y)


def _status(canvas: Canvas, reviews: Sequence[Review]) -> None:
    """A stamp on page 1 only: over an audit or a simulated trace it would seem to vouch for them."""
    confirmed, why = words.status(reviews)
    if canvas.getPageNumber() > 1:
        _write(canvas, f"Read: {'confirmed' if confirmed else 'unconfirmed'}", WIDTH, LOWER_Y, 8, right=True)
        return
    canvas.setStrokeColor(NAVY if confirmed else AMBER)
    canvas.setFillColor(NAVY if confirmed else white)
    canvas.roundRect(WIDTH - BADGE_WIDTH, RULE_Y + 1.3 * mm, BADGE_WIDTH, 8.8 * mm, 2, fill=1)
    canvas.setFillColor(white if confirmed else AMBER)
    canvas.setFont(BOLD, 10)
    middle = WIDTH - BADGE_WIDTH / 2
    canvas.drawCentredString(middle, RULE_Y + 5.8 * mm, "CONFIRMED" if confirmed else "UNCONFIRMED")
    canvas.setFont(REGULAR, 7)
    canvas.drawCentredString(middle, RULE_Y + 2.7 * mm, why)


def _footer(canvas: Canvas, content: Json) -> None:
    signal, model, report = content["exam"]["sha256"], content["model"]["sha256"], content["content_sha256"]
    _write(canvas, words.RESEARCH_ONLY, 0, FOOT_Y, 7, BOLD, INK)
    _write(
        canvas, f"Signal {signal[:12]}  ·  Model {model[:12]}  ·  Report {report[:12]}", 100 * mm, FOOT_Y, 7
    )
    _write(canvas, f"Print at 100% on {content['paper']}", 200 * mm, FOOT_Y, 7)
    canvas.doForm(f"page_{canvas.getPageNumber()}")


def _write(
    canvas: Canvas,
    text: str,
    x: float,
    y: float,
    size: float,
    font: str = REGULAR,
    colour: Color = MUTED,
    right: bool = False,
) -> None:
    canvas.setFont(font, size)
    canvas.setFillColor(colour)
    (canvas.drawRightString if right else canvas.drawString)(x, y, text)
