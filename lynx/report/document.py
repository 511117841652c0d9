"""The PDF, page by page, with a header and footer that say which exam and which issue each belongs to."""

from __future__ import annotations

from reportlab.lib.colors import white
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, PageBreak, Spacer

from lynx.report import pages, reads, record, sheets, words
from lynx.report.appendix import appendix
from lynx.report.contents import Contents, Json
from lynx.report.findings import findings_page
from lynx.report.front import front_page
from lynx.report.pages import FOOT_Y, LOWER_Y, RULE_Y, write
from lynx.report.text import AMBER, BOLD, NAVY, REGULAR, SMALL, WIDTH, lines, para

TITLE = "ECG model audit"
STAMP_WIDTH = 54 * mm
SEXES = {"F": "Female", "M": "Male"}
HOW_TO_CHECK = (
    "This PDF holds its own signal and numbers: run lynx verify on it to recompute them. "
    "The SHA-256 hashes have no key, so they show a change but not who made the report."
)


def draw(contents: Contents, content: Json) -> bytes:
    """`content` is the JSON of `contents`, and goes inside the PDF."""
    above, ecg, left_over = front_page(contents)
    failed_pins, pins = sheets.pinned_probes(contents)
    after = [*failed_pins, *reads.history(contents.reviews), *_provenance(contents, content)]
    story = [*above, ecg, PageBreak(), *findings_page(contents, left_over, after)]
    story += [*pins, *sheets.for_calipers(contents, ecg)]
    if contents.full:
        story += sheets.other_views(contents, ecg)
        story += [part for case in contents.audits for part in appendix(contents, case)]

    def draw_margins(canvas: Canvas) -> None:
        _header(canvas, contents, content["issued_at"])
        _stamp(canvas, *words.stamp(contents.reviews))
        _footer(canvas, content)

    return pages.render(story, draw_margins, TITLE, contents.paper, record.dumps(content))


def _header(canvas: Canvas, contents: Contents, issued_at: str) -> None:
    exam = contents.exam
    facts = [
        "SYNTHETIC: not a patient" if exam.synthetic else "",
        "" if exam.age_years is None else f"Age {exam.age_years // 1:.0f}",
        SEXES.get(exam.sex or "", ""),
        f"Window {exam.window}",
        f"{exam.fs:g} Hz",
        f"Issued {words.moment(issued_at)}",
    ]
    subject = "  ·  ".join(filter(None, [exam.code, exam.name]))
    pages.heading(canvas, TITLE, subject, "  ·  ".join(filter(None, facts)))


def _stamp(canvas: Canvas, stamp: str, why: str) -> None:
    """On page 1 only: over an audit or a simulated trace it would seem to vouch for them."""
    if canvas.getPageNumber() > 1:
        write(canvas, f"Read: {stamp.lower()}", WIDTH, LOWER_Y, 8, right=True)
        return
    edge, fill, ink = (NAVY, NAVY, white) if stamp == words.SIGNED else (AMBER, white, AMBER)
    canvas.setStrokeColor(edge)
    canvas.setFillColor(fill)
    canvas.roundRect(WIDTH - STAMP_WIDTH, RULE_Y + 1.3 * mm, STAMP_WIDTH, 8.8 * mm, 2, fill=1)
    canvas.setFillColor(ink)
    for text, font, size, y_mm in ((stamp, BOLD, 10, 5.8), (why, REGULAR, 7, 2.7)):
        canvas.setFont(font, size)
        canvas.drawCentredString(WIDTH - STAMP_WIDTH / 2, RULE_Y + y_mm * mm, text)


def _footer(canvas: Canvas, content: Json) -> None:
    hashes = {
        "Signal": content["exam"]["sha256"],
        "Model": content["model"]["sha256"],
        "Report": content["content_sha256"],
    }
    write(canvas, "  ·  ".join(f"{name} {it[:12]}" for name, it in hashes.items() if it), 100 * mm, FOOT_Y, 7)
    write(canvas, f"Print at 100% on {content['paper']}", 200 * mm, FOOT_Y, 7)


def _provenance(contents: Contents, content: Json) -> list[Flowable]:
    models = (
        contents.name(case)
        + f", {case.model.seeds} seeds" * (case.model.seeds > 1)
        + f"; {case.model.sha256 or 'it has no file, and so no hash'}"
        for case in contents.cases
    )
    hashes = f"Signal: {contents.exam.sha256}  ·  This report: {content['content_sha256']}"
    software = f"LYNX-ECG {content['software']['lynx']}. {HOW_TO_CHECK}"
    return [Spacer(0, 2 * mm), para(lines([*models, hashes, software]), SMALL)]
