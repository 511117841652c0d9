"""The PDF of a twin, page by page.

The same twin always gives the same bytes, which is how `verify` tells that a PDF is the twin's own.
"""

from __future__ import annotations

import io
from collections.abc import Sequence
from threading import Lock

from reportlab import rl_config
from reportlab.lib.pagesizes import A4, LETTER, landscape
from reportlab.platypus import BaseDocTemplate, Flowable, Frame, KeepTogether, PageBreak, PageTemplate, Spacer

from lynx.audit.words import NOT_ASSESSED
from lynx.exam import Exam
from lynx.report import audits, front, reads, sheets
from lynx.report.margins import BODY_HEIGHT, FOOTER, HEADER, CountingCanvas, draw_margins
from lynx.report.text import HEADING, REGULAR, SMALL, TITLE, WIDTH, para, table
from lynx.report.twin import Json, exam_of, reviews_of
from lynx.review.record import Review
from lynx.text import withheld

PAPERS = {"A4": landscape(A4), "Letter": landscape(LETTER)}
HOW_TO_CHECK = (
    "To check this report, keep its JSON twin beside it and run lynx verify on either file. "
    "The hashes have no key: they show a change, but not who made the report."
)

rl_config.useA85 = False  # binary streams are a fifth smaller, and quicker to write
_drawing = Lock()  # ReportLab's fonts are shared, and read from one file position while they are embedded


class _Document(BaseDocTemplate):
    def afterFlowable(self, flowable: Flowable) -> None:
        """Each title becomes a bookmark. Titles hold no user's text."""
        if getattr(flowable, "style", None) is TITLE:
            key = self.seq.nextf("bookmark")
            self.canv.bookmarkPage(key)
            self.canv.addOutlineEntry(flowable.getPlainText(), key)


def draw(content: Json) -> bytes:
    exam, reviews = exam_of(content), reviews_of(content)
    width, height = PAPERS[content["paper"]]
    origin = (width - WIDTH) / 2, (height - BODY_HEIGHT - HEADER + FOOTER) / 2
    page = PageTemplate(
        frames=[Frame(*origin, WIDTH, BODY_HEIGHT, 0, 0, 0, 0)],
        onPage=lambda canvas, _: draw_margins(canvas, content, reviews, origin),
    )
    file = io.BytesIO()
    document = _Document(
        file,
        pagesize=(width, height),
        pageTemplates=[page],
        invariant=True,  # no clock and no random identifiers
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
        document.build(_story(content, exam, reviews), canvasmaker=CountingCanvas)
    return file.getvalue()


def _story(content: Json, exam: Exam, reviews: Sequence[Review]) -> list[Flowable]:
    audit = content["audit"]
    above, ecg = front.front_page(content, exam, reviews, BODY_HEIGHT)
    story = [*above, ecg, PageBreak(), para("Findings", TITLE)]
    story += map(para, [*front.warnings(content), *withheld(content["measurements"]["withheld"])])
    story.append(audits.findings(audit) if audit else para("Without a score, no audit could be run."))
    story += [para("Not assessed", HEADING), para(audit["not_assessed"] if audit else NOT_ASSESSED)]
    story += [*reads.reads(content, reviews), _provenance(content)]
    story += [*sheets.further_sheets(content, exam, ecg), *sheets.pinned_probes(content, exam)]
    if audit:
        story += [*audits.in_depth(content, exam), *audits.every_label(audit)]
    return story


def _provenance(content: Json) -> Flowable:
    exam, model = content["exam"], content["model"]
    software = f"LYNX-ECG {content['software']['lynx']}; report format {content['format_version']}"
    rows = [
        ["Signal", f"{exam['name'] or 'Unnamed exam'}; window {exam['window']}", exam["sha256"]],
        ["Model", f"{model['name']}; {model['seeds']} seed{'s' * (model['seeds'] > 1)}", model["sha256"]],
        [
            "Delineator",
            "Finds the wave boundaries behind measurements and regions",
            model["delineator_sha256"],
        ],
        ["This report", software, content["content_sha256"]],
    ]
    hashes = table(["", "", "SHA-256"], rows, [22, 128, 110], padding=1.4)
    return KeepTogether([para("Model and data", HEADING), hashes, Spacer(0, 2), para(HOW_TO_CHECK, SMALL)])
