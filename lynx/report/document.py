"""The PDF of a twin: the order of its pages, and the header and footer on each.

The same twin always gives the same bytes, which is how `verify` tells that a PDF is the twin's own.
"""

from __future__ import annotations

import io
from collections.abc import Sequence
from functools import partial
from threading import Lock

from reportlab.lib.colors import white
from reportlab.lib.pagesizes import A4, LETTER, landscape
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, Flowable, Frame, KeepTogether, PageBreak, PageTemplate, Spacer

from lynx.audit.words import NOT_ASSESSED, SHORT_NAMES
from lynx.exam import LABELS, Exam
from lynx.report import audits, front, reads, sheets, tables, words
from lynx.report.text import (
    AMBER,
    BOLD,
    HEADING,
    INK,
    MUTED,
    NAVY,
    REGULAR,
    SMALL,
    TITLE,
    WIDTH,
    bold,
    columns,
    markup,
    one_line,
    para,
    table,
)
from lynx.report.twin import Json, exam_of, reviews_of
from lynx.review.record import Review

PAPERS = {"A4": landscape(A4), "Letter": landscape(LETTER)}
# Both papers get A4's height, the smaller, so that they break into the same pages.
EDGE, HEADER, FOOTER = 7.5 * mm, 12.5 * mm, 4.5 * mm
BODY_HEIGHT = PAPERS["A4"][1] - 2 * EDGE - HEADER - FOOTER
SEXES = {"F": "Female", "M": "Male"}
PAGE_COUNT = "page_count"

_drawing = Lock()  # ReportLab's fonts are shared, and read from one file position while they are embedded


def draw(content: Json) -> bytes:
    exam, reviews = exam_of(content), reviews_of(content)
    size = PAPERS[content["paper"]]
    left, bottom = (size[0] - WIDTH) / 2, (size[1] - BODY_HEIGHT - HEADER + FOOTER) / 2
    frame = Frame(left, bottom, WIDTH, BODY_HEIGHT, 0, 0, 0, 0)
    file = io.BytesIO()
    document = BaseDocTemplate(
        file,
        pagesize=size,
        pageTemplates=[
            PageTemplate(frames=[frame], onPage=partial(_margins, content, reviews, left, bottom))
        ],
        invariant=True,  # no dates or random identifiers
        initialFontName=REGULAR,
        lang="en",
        # The metadata is the same in every report: it travels into search indexes and file previews.
        title="12-lead ECG report",
        subject="Research use only",
        author="",
        creator="LYNX-ECG",
        printScaling="None",  # asks viewers not to shrink the sheet when printing
    )
    with _drawing:
        document.build(_story(content, exam, reviews), canvasmaker=_CountingCanvas)
    return file.getvalue()


def _story(content: Json, exam: Exam, reviews: Sequence[Review]) -> list[Flowable]:
    first = front.front_page(content, exam, reviews, BODY_HEIGHT)
    story = [*first, PageBreak(), para("Findings", TITLE), *_signal_notes(content)]
    if audit := content["audit"]:
        story.append(audits.findings(audit))
    story += [para("Not assessed", HEADING), para(audit["not_assessed"] if audit else NOT_ASSESSED)]
    story += [*reads.reads(content, reviews), _provenance(content)]
    story += [*sheets.further_sheets(content, exam, first[-1]), *sheets.pinned_probes(content, exam)]
    if audit:
        story += [*audits.in_depth(content, exam), PageBreak(), *_every_label(audit)]
    return story


def _signal_notes(content: Json) -> list[Flowable]:
    refusal = content["refusal"]
    lines = [markup(bold("Not scored, so no audit was run. "), refusal)] if refusal else []
    lines += [markup(bold("Caution. "), text) for text in front.cautions(content) if text != refusal]
    return [para(line) for line in [*lines, *words.withheld(content["measurements"])]]


def _every_label(audit: Json) -> list[Flowable]:
    parts = audit["labels"]
    curves = [
        audits.sweep_chart(
            parts[label],
            parts[label]["tipping"]["sweep"],
            (86, 48),
            f"{SHORT_NAMES[label]}: {parts[label]['sweeps'][parts[label]['tipping']['sweep']]['title']}",
        )
        for label in LABELS
    ]
    legend = "The ensemble comes first, then its seeds in brackets. Bold scores are calls. All edits are SIMULATED."
    return [
        para("Every audit for all six labels", TITLE),
        para(legend, SMALL),
        Spacer(0, 2 * mm),
        *(columns(curves[k : k + 3], [87, 87, 86]) for k in (0, 3)),
        *tables.all_labels(audit),
    ]


def _provenance(content: Json) -> Flowable:
    exam, model = content["exam"], content["model"]
    seeds = f"{model['seeds']} seed{'s' * (model['seeds'] > 1)}"
    rows = [
        [
            "Signal",
            f"{exam['name'] or 'Unnamed'}; window {exam['window']}; {exam['fs']:g} Hz",
            exam["sha256"],
        ],
        ["Model", f"{model['name']}; {seeds}", model["sha256"]],
        ["Delineator", "Wave boundaries and measurements", model["delineator_sha256"]],
        [
            "This report",
            f"LYNX-ECG {content['software']['lynx']}; format {content['format_version']}",
            content["content_sha256"],
        ],
    ]
    check = (
        "To check this report, keep its JSON twin beside it and run lynx verify on either file. "
        "The hashes have no key: they show a change, but not who made the report. "
        "QTc is by Bazett (B) and Fridericia (F); a cart's QTc is by its own formula."
    )
    hashes = table(["", "", "SHA-256"], rows, [22, 128, 110])
    return KeepTogether([para("Model and data", HEADING), hashes, Spacer(0, 2), para(check, SMALL)])


def _margins(
    content: Json, reviews: Sequence[Review], left: float, bottom: float, canvas: Canvas, _document: object
) -> None:
    exam = content["exam"]
    canvas.saveState()
    canvas.translate(left, bottom)
    rule = BODY_HEIGHT + 1.5 * mm
    canvas.setStrokeColor(NAVY)
    canvas.setLineWidth(1)
    canvas.line(0, rule, WIDTH, rule)

    def write(
        text: str,
        x: float,
        y: float,
        size: float,
        font: str = REGULAR,
        colour: object = INK,
        width: float = WIDTH,
    ) -> None:
        canvas.setFont(font, size)
        canvas.setFillColor(colour)
        canvas.drawString(x, y, one_line(text, width, size, font))

    write("12-lead ECG report", 0, rule + 6 * mm, 14, BOLD, NAVY)
    write("LYNX-ECG · Research use only", 0, rule + 1.8 * mm, 8, colour=MUTED)
    facts = [
        "SYNTHETIC: not a patient" if exam["synthetic"] else "",
        "" if exam["age_years"] is None else f"Age {int(exam['age_years'])}",
        SEXES.get(exam["sex"], ""),
        f"Window {exam['window']}",
        f"{exam['fs']:g} Hz",
        f"Issued {words.moment(content['issued_at'])}",
    ]
    write(exam["name"] or "Unnamed exam", 62 * mm, rule + 6 * mm, 10.5, BOLD, width=142 * mm)
    write("  ·  ".join(filter(None, facts)), 62 * mm, rule + 1.8 * mm, 8, colour=MUTED)

    confirmed, why = words.status(reviews)
    middle = WIDTH - 24 * mm
    canvas.setStrokeColor(NAVY if confirmed else AMBER)
    canvas.setFillColor(NAVY if confirmed else white)
    canvas.setLineWidth(0.8)
    canvas.roundRect(WIDTH - 48 * mm, rule + 1.3 * mm, 48 * mm, 8.8 * mm, 2, fill=1)
    canvas.setFillColor(white if confirmed else AMBER)
    for text, font, size, y in (
        ("CONFIRMED" if confirmed else "UNCONFIRMED", BOLD, 10, 5.8),
        (why, REGULAR, 7, 2.7),
    ):
        canvas.setFont(font, size)
        canvas.drawCentredString(middle, rule + y * mm, text)

    hashes = {
        "Signal": exam["sha256"],
        "Model": content["model"]["sha256"],
        "Report": content["content_sha256"],
    }
    write(words.RESEARCH_ONLY, 0, -FOOTER + 1 * mm, 7, BOLD)
    write(
        "   ".join(f"{name} {value[:12]}" for name, value in hashes.items()),
        96 * mm,
        -FOOTER + 1 * mm,
        7,
        colour=MUTED,
    )
    write(f"Print at 100% on {content['paper']}", 198 * mm, -FOOTER + 1 * mm, 7, colour=MUTED)
    canvas.translate(WIDTH, -FOOTER + 1 * mm)
    canvas.doForm(f"page_{canvas.getPageNumber()}")
    canvas.restoreState()


class _CountingCanvas(Canvas):
    """Fills in each page's "Page 2 of 7" once the last page is known."""

    def save(self) -> None:
        pages = self.getPageNumber() - 1
        for page in range(1, pages + 1):
            self.beginForm(f"page_{page}", -40 * mm, -2 * mm, 0, 5 * mm)
            self.setFont(REGULAR, 7)
            self.setFillColor(MUTED)
            self.drawRightString(0, 0, f"Page {page} of {pages}")
            self.endForm()
        super().save()
