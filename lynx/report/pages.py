"""Landscape pages with a body 260 mm wide, a header and a footer: what every PDF of ours is built on."""

from __future__ import annotations

import io
from collections.abc import Callable
from threading import Lock

from reportlab import rl_config
from reportlab.lib.colors import Color
from reportlab.lib.pagesizes import A4, LETTER, landscape
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, Flowable, Frame, PageTemplate

from lynx.report import embedded
from lynx.report.text import BOLD, INK, MUTED, NAVY, REGULAR, TITLE, WIDTH, one_line
from lynx.support.outputs import PDF_CREATOR

PAPERS = {"A4": landscape(A4), "Letter": landscape(LETTER)}
# Letter gets the height of A4, the shorter in landscape, so that both break into the same pages.
EDGE, HEADER, FOOTER = 7.5 * mm, 12.5 * mm, 4.5 * mm
BODY_HEIGHT = min(A4) - 2 * EDGE - HEADER - FOOTER
RULE_Y, FOOT_Y = BODY_HEIGHT + 1.5 * mm, 1 * mm - FOOTER
UPPER_Y, LOWER_Y = RULE_Y + 6 * mm, RULE_Y + 1.8 * mm
SUBJECT_X, SUBJECT_WIDTH = 59 * mm, 143 * mm
RESEARCH_ONLY = "Research use only. Not a medical device; not for diagnosis or treatment."

rl_config.useA85 = False  # binary streams are a fifth smaller, and quicker to write
_drawing = Lock()  # ReportLab's fonts are shared, and read from one file position while they are embedded


class _Document(BaseDocTemplate):
    def afterFlowable(self, flowable: Flowable) -> None:
        """Each title becomes a bookmark, so no title may hold a person's name."""
        if getattr(flowable, "style", None) is TITLE:
            key = self.seq.nextf("bookmark")
            self.canv.bookmarkPage(key)
            self.canv.addOutlineEntry(flowable.getPlainText(), key)


class _CountingCanvas(Canvas):
    """Fills in each page's "Page 2 of 7" once the last page is known."""

    def save(self) -> None:
        pages = self.getPageNumber() - 1
        for page in range(1, pages + 1):
            self.beginForm(f"page_{page}", 0, -FOOTER, WIDTH, 0)
            write(self, f"Page {page} of {pages}", WIDTH, FOOT_Y, 7, right=True)
            self.endForm()
        super().save()


def render(
    story: list[Flowable],
    draw_margins: Callable[[Canvas], None],
    title: str,
    paper: str = "A4",
    json: bytes | None = None,
) -> bytes:
    """`draw_margins` has its origin at the bottom left of the body. `json` is embedded, under a seal."""
    width, height = PAPERS[paper]
    origin = (width - WIDTH) / 2, (height - BODY_HEIGHT - HEADER + FOOTER) / 2

    def begin_page(canvas: Canvas, _document: object) -> None:
        if json and canvas.getPageNumber() == 1:
            embedded.attach(canvas, json)
        canvas.saveState()
        canvas.translate(*origin)
        draw_margins(canvas)
        write(canvas, RESEARCH_ONLY, 0, FOOT_Y, 7, BOLD, INK)
        canvas.doForm(f"page_{canvas.getPageNumber()}")
        canvas.restoreState()

    page = PageTemplate(frames=[Frame(*origin, WIDTH, BODY_HEIGHT, 0, 0, 0, 0)], onPage=begin_page)
    document = _Document(
        file := io.BytesIO(),
        pagesize=(width, height),
        pageTemplates=[page],
        invariant=True,  # no clock and no random identifiers
        initialFontName=REGULAR,
        lang="en",
        # The metadata is the same in every report: it travels into search indexes and file previews.
        title=title,
        subject="Research use only",
        author="",
        creator=PDF_CREATOR,
        printScaling="None",  # asks viewers not to shrink the sheet when printing
    )
    with _drawing:
        document.build(story, canvasmaker=_CountingCanvas)
    return embedded.sealed(file.getvalue())


def heading(canvas: Canvas, title: str, subject: str, facts: str = "") -> None:
    """The header: what the document is, what it is about, and a line of facts under that."""
    write(canvas, title, 0, UPPER_Y, 14, BOLD, NAVY)
    write(canvas, "LYNX-ECG  ·  Research use only", 0, LOWER_Y, 8)
    write(canvas, one_line(subject, SUBJECT_WIDTH, 10.5, BOLD), SUBJECT_X, UPPER_Y, 10.5, BOLD, INK)
    write(canvas, one_line(facts, SUBJECT_WIDTH, 8), SUBJECT_X, LOWER_Y, 8)
    canvas.setStrokeColor(NAVY)
    canvas.setLineWidth(1)
    canvas.line(0, RULE_Y, WIDTH, RULE_Y)


def write(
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
