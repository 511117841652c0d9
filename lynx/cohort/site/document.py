"""The site report's PDF, and its two files."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from reportlab.graphics.shapes import Circle, Drawing
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import CondPageBreak, Flowable, KeepTogether, PageBreak, Spacer

from lynx.cohort import failures
from lynx.cohort.evaluation import Evaluation
from lynx.cohort.reasons import Reasons
from lynx.cohort.site import marks, methods, wording
from lynx.cohort.site.content import FORMAT, Json, compose
from lynx.exam import Exam
from lynx.report import charts, files, pages
from lynx.report.ecg import Ecg
from lynx.report.text import (
    AMBER,
    BLUE,
    BOLD,
    HEADING,
    MUTED,
    NAVY,
    ORANGE,
    RULE,
    SMALL,
    TITLE,
    bold,
    columns,
    markup,
    notice,
    one_line,
    para,
    style,
    table,
    tinted,
)
from lynx.sheet import WIDTH_MM, Settings, displayed, lay_out
from lynx.table import Table

NAME = "Site validation report"
KIND: dict[str, Any] = {"kind": "a site report", "titles": [NAME], "format": FORMAT}
LABELS_ACROSS = 6
MOST_GROUPS = 12
SHEET_MM = 78
_COLOURS = {marks.PASS: BLUE, marks.FAIL: ORANGE, marks.NOT_ENOUGH: AMBER, marks.NOT_JUDGED: MUTED}


class SiteReport(NamedTuple):
    content: Json
    pdf: bytes

    @property
    def json(self) -> bytes:
        return json.dumps(self.content, indent=1, allow_nan=False).encode() + b"\n"

    def save(self, path: Path) -> Path:
        """Write the PDF, and the JSON beside it, whose path is returned."""
        return files.save_pair(path, self.pdf, self.json, **KIND)


def build(
    evaluation: Evaluation, pass_marks: marks.PassMarks, reasons: Reasons | None, paper: str = "A4"
) -> SiteReport:
    content, signals = compose(evaluation, pass_marks, reasons)
    story = [*_conclusions(content), PageBreak(), *_accuracy(content), *_failures(content, reasons)]
    story += [*_worst_errors(content, signals), *_methods(content)]

    def margins(canvas: Canvas) -> None:
        model, data = content["model"], content["data"]
        pages.heading(
            canvas,
            NAME,
            f"{model['name']} on {data['name']}",
            f"Issued {wording.moment(content['issued_at'])}",
        )
        hashes = f"Model {model['sha256'][:12]}  ·  Scores {data['scores_sha256'][:12]}"
        pages.write(canvas, hashes, 120 * mm, pages.FOOT_Y, 7)

    return SiteReport(content, pages.render(story, margins, NAME, paper))


def _conclusions(content: Json) -> list[Flowable]:
    groups = content["failure_groups"]

    def row(key: str, label: Json) -> list[str]:
        outcome, sentence = label["verdict"]["outcome"], label["verdict"]["sentence"]
        if outcome == marks.PASS and any(group["label"] == key or group["all_labels"] for group in groups):
            sentence += " The model does worse in some groups of exams: see where it fails."
        set_marks = content["pass_marks"]["by_label"].get(key, {})
        return [
            bold(label["name"]),
            tinted(bold(marks.OUTCOMES[outcome]), _COLOURS[outcome]),
            sentence,
            wording.in_plain_words(label),
            wording.against_marks(label, set_marks),
        ]

    rows = [row(*item) for item in content["labels"].items()]
    failing = [group["sentence"] for group in groups[: wording.FIRST_PAGE_GROUPS]]
    if len(groups) > len(failing):
        failing.append(f"{len(groups) - len(failing)} more follow under “Where it fails”.")
    failing = failing or [
        "No group of exams was found in which errors are out of line. A small group can go unfound."
    ]
    sides = {"Where it fails": failing, "What else to weigh": list(wording.limits(content))}
    blocks = [
        [
            para(title, HEADING),
            *(
                para(f"•  {text}", style(8.5, leftIndent=7, firstLineIndent=-7, spaceAfter=2))
                for text in texts
            ),
        ]
        for title, texts in sides.items()
    ]
    signature = table(
        [], [["The committee's decision", "Name and role", "Date", "Signature"]], [110, 60, 30, 60], padding=2
    )
    signature.setStyle([("BOTTOMPADDING", (0, 0), (-1, -1), 7 * mm)])
    return [
        para("Conclusions", TITLE),
        para("\n".join(wording.headline(content)), style(10, spaceAfter=2 * mm)),
        *map(notice, content["cautions"]),
        table(
            ["Label", "Verdict", "Why", "What the model did", "Figures (95% interval) and pass marks"],
            rows,
            [34, 29, 80, 42, 75],
        ),
        Spacer(0, 1 * mm),
        para(wording.marks_history(content), style(8)),
        Spacer(0, 3 * mm),
        columns([blocks[0], "", blocks[1]], [140, 6, 114]),
        Spacer(0, 3 * mm),
        signature,
    ]


def _block(result: Table, widths_mm: Sequence[float], text_columns: int = 1) -> list[Flowable]:
    rows = [
        [bold(x) if (r, c) in result.strong else x for c, x in enumerate(row)]
        for r, row in enumerate(result.rows)
    ]
    header = result.columns if any(result.columns) else []
    body = table(header, rows, widths_mm, numeric=range(text_columns, len(widths_mm)), padding=1.4)
    return [
        para(result.title, HEADING),
        body,
        *([Spacer(0, 2), para(result.note, SMALL)] if result.note else []),
    ]


def _wide(result: Table | None, widths_mm: Sequence[float], text_columns: int = 1) -> list[Flowable]:
    return [KeepTogether(_block(result, widths_mm, text_columns))] if result else []


def _accuracy(content: Json) -> list[Flowable]:
    people = [_block(wording.flow(content), [106, 18]), "", _block(wording.people(content), [28, 100], 2)]
    story = [para("Exams and accuracy", TITLE), columns(people, [124, 8, 128])]
    story += _wide(wording.accuracy(content), [35, 17, 14, 15, 13, 12, 31, 31, 31, 31, 30])
    story += _wide(wording.rivals(content), [33, 28, 29, 29, 41, 42, 29, 29])
    if calibration := wording.calibration(content):
        plots = [_calibration_plot(label) for label in content["labels"].values()]
        rows = [plots[start : start + LABELS_ACROSS] for start in range(0, len(plots), LABELS_ACROSS)]
        drawn = [columns(across, [WIDTH_MM / LABELS_ACROSS] * len(across)) for across in rows]
        legend = para("Up: the share of exams that are positive. Good scores lie on the diagonal.", SMALL)
        story += _wide(calibration, [44, 42, 42, 28, 38, 38, 28])
        story.append(KeepTogether([para("Calibration", HEADING), *drawn, legend]))
    return story


def _calibration_plot(label: Json) -> Drawing:
    chart = charts.blank(
        one_line(label["name"], 40 * mm, charts.TITLE_PT, BOLD), (WIDTH_MM / LABELS_ACROSS, 42)
    )
    x = charts.Axis(0, 100, 7 * mm, chart.width - 5 * mm)
    y = charts.Axis(0, 100, charts.AXIS_ROOM, chart.height - charts.TITLE_ROOM)
    charts.x_axis(chart, x, (0, 50, 100), "Mean score, %", y.end)
    chart.add(charts.line([x.start, x.end], [y.start, y.end], RULE, 0.6))
    for level in (0, 50, 100):
        chart.add(charts.label(f"{level}%", x.start - 3, y(level) - 2.2, "end"))
    for pool in label["calibration"]["bins"]:
        at, (share, low, high) = (
            x(100 * pool["mean_score"]),
            (y(100 * v) for v in wording.estimate(pool["positive"])),
        )
        chart.add(charts.line([at, at], [low, high], BLUE, 0.6))
        chart.add(Circle(at, share, 1.5, fillColor=NAVY, strokeColor=None))
    return chart


def _failures(content: Json, reasons: Reasons | None) -> list[Flowable]:
    groups = content["failure_groups"]
    sentences = [group["sentence"] for group in groups[:MOST_GROUPS]] or ["None was found."]
    sentences += [f"The JSON lists {len(groups) - MOST_GROUPS} more."] * (len(groups) > MOST_GROUPS)
    story = [
        CondPageBreak(60 * mm),
        Spacer(0, 4 * mm),
        para("Where it fails", TITLE),
        para("Groups whose errors are out of line", HEADING),
    ]
    story += [*map(para, sentences), para(failures.method(content["groups_tested"]), SMALL)]
    for part in wording.subgroups(content).split(LABELS_ACROSS) if content["subgroups"] else ():
        story += _wide(part, [44, *[36] * (len(part.columns) - 1)])
    if reasons:
        return story + _wide(reasons.table(), [35, 18, 62, 72, 73], text_columns=5)
    why = (
        "A table of predictions cannot be probed"
        if content["model"]["from_table"]
        else "The audits were not run"
    )
    return [
        *story,
        para("Right for the right reason", HEADING),
        para(f"{why}, so the reasons behind the calls are untested."),
    ]


def _worst_errors(content: Json, signals: Sequence[Exam]) -> list[Flowable]:
    if not signals:
        wrong = any(label["fp"] or label["fn"] for label in content["labels"].values())
        why = (
            "Their signals could not be read when this report was made."
            if wrong
            else "The model made no error."
        )
        return [para("The worst errors", HEADING), para(why)]
    story = [
        CondPageBreak((SHEET_MM + 25) * mm),
        Spacer(0, 4 * mm),
        para("The worst errors: those of which the model was surest", TITLE),
    ]
    for error, exam in zip(content["worst_errors"], signals, strict=True):
        mv, fs = displayed(exam, Settings().display_filter)
        sheets = (
            Ecg(
                lay_out(exam, Settings(gain_mm_mv=gain), height_mm=SHEET_MM),
                mv,
                fs,
                "SYNTHETIC" * exam.synthetic,
            )
            for gain in (10, 5)
        )
        full, half = sheets
        caption = para(
            markup(bold(f"{error['exam']} (exam {error['row'] + 1:,} of the data set). "), error["sentence"]),
            style(8.5, spaceBefore=2 * mm),
        )
        story.append(KeepTogether([caption, half if full.off_paper() else full]))
    return story


def _methods(content: Json) -> list[Flowable]:
    checklist = Table(
        "What TRIPOD+AI asks of an external validation",
        ["Topic", "In this report", "The site must add"],
        methods.CHECKLIST,
        "The reporting guideline is Collins et al., BMJ 2024;385:e078378. Check a publication against its "
        "full list.",
    )
    story = [
        CondPageBreak(100 * mm),
        Spacer(0, 4 * mm),
        para("Methods, and what the site must add", TITLE),
        para(methods.in_words(content)),
    ]
    return story + _wide(checklist, [42, 80, 138], 3) + _wide(methods.hashes(content), [50, 210], 2)
