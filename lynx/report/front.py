"""Page 1: cautions, measurements, calls and verdicts above the standard ECG. It never overflows."""

from __future__ import annotations

from collections.abc import Sequence

from reportlab.lib.units import mm
from reportlab.platypus import Flowable, Spacer

from lynx.audit.words import percent
from lynx.exam import LABEL_NAMES, LABELS, Exam
from lynx.report import words
from lynx.report.reads import shown_read, verdict
from lynx.report.sheets import recorded
from lynx.report.text import (
    AMBER,
    BOLD,
    CELL,
    MUTED,
    WIDTH,
    bold,
    columns,
    height_of,
    markup,
    notice,
    one_line,
    para,
    table,
    tinted,
)
from lynx.report.twin import Json
from lynx.review.record import ADJUDICATOR, Review
from lynx.sheet import Settings

SHEET_HEIGHTS_MM = (130, 115, 95)  # rows 30, 25 and 20 mm apart; the scale is the same in all
READER_COLUMNS, READER_MM = 3, 24
MEASUREMENTS_MM, CALLS_MM = 62, 198
NOTE_CHARS = 400
CONTINUED = "More cautions and remarks follow on page 2."


def cautions(content: Json) -> list[str]:
    exam = content["exam"]
    return list(dict.fromkeys([*content["quality"]["cautions"], *exam["notes"]]))


def front_page(content: Json, exam: Exam, reviews: Sequence[Review], room: float) -> list[Flowable]:
    """The rows of the ECG move closer before any caution is left to page 2."""
    above = [notice(text) for text in _warnings(content)]
    tables = columns([_measurements(content), _calls(content, reviews)], [MEASUREMENTS_MM, CALLS_MM])
    below = [para(text, CELL) for text in _remarks(content, reviews)]
    gap = Spacer(0, 1 * mm)
    for height_mm in SHEET_HEIGHTS_MM:
        ecg = recorded(content, exam, Settings(), height_mm)
        left = room - ecg.height - height_of([tables, gap], WIDTH)
        if height_of(above + below, WIDTH) <= left:
            break
    else:
        more = para(bold(CONTINUED), CELL)
        while height_of([*above, *below, more], WIDTH) > left:
            (below or above).pop()
        below.append(more)
    spare = left - height_of(above + below, WIDTH)
    return [*above, tables, gap, *below, Spacer(0, min(spare, 3 * mm) * 0.9), ecg]


def _warnings(content: Json) -> list[str]:
    refusal = content["refusal"]
    refused = (
        [markup(bold("NOT SCORED. "), refusal, bold(" This is not a negative result."))] if refusal else []
    )
    return refused + [markup(bold("Caution. "), text) for text in cautions(content) if text != refusal]


def _measurements(content: Json) -> Flowable:
    ours, cart = content["measurements"], content["exam"]["cart"]
    qtc = [words.whole(ours[f"qtc_{formula}_ms"]) for formula in ("bazett", "fridericia")]
    rows = [
        ("Rate", "/min", "heart_rate_bpm"),
        ("PR", "ms", "pr_ms"),
        ("QRS", "ms", "qrs_ms"),
        ("QT", "ms", "qt_ms"),
        ("QTc (B / F)", "ms", "qtc_ms"),
        ("QRS axis", "°", "qrs_axis_deg"),
    ]
    cells = [
        [
            name,
            bold(words.whole(ours[field]) if field in ours else " / ".join(qtc)),
            *([words.whole(cart[field])] if cart else []),
            tinted(unit, MUTED),
        ]
        for name, unit, field in rows
    ]
    header = ["Measurement", "LYNX", *(["Cart"] if cart else []), ""]
    widths_mm = [20, 17, 10, 10] if cart else [27, 20, 10]
    return table(header, cells, widths_mm, numeric=range(1, len(header) - 1), padding=1.4)


def _calls(content: Json, reviews: Sequence[Review]) -> Flowable:
    read = sorted(filter(shown_read, reviews), key=lambda review: review.role != ADJUDICATOR)[:READER_COLUMNS]
    names = [_reader_head(review) for review in read] or ["Reader"]
    calls = content["calls"] or ()
    rows = []
    for label in LABELS:
        stress = bold if label in calls else str
        if content["refusal"]:
            model = [tinted("Not scored", MUTED), words.NONE, words.NONE, words.NONE]
        else:
            criterion = content["audit"]["labels"][label]["criterion"]
            met = {True: "Yes", False: "No", None: "Unknown"}[criterion["met"]]
            call = bold("CALLED") if label in calls else tinted("Not called", MUTED)
            model = [call, stress(percent(content["probabilities"][label])), criterion["text"], met]
        verdicts = [verdict(shown_read(review), label) for review in read] or [tinted("Not read", MUTED)]
        rows.append([stress(LABEL_NAMES[label]), *model, *verdicts])
    reader_mm = min(READER_MM * 1.25, 51 / len(names))
    widths_mm = [55, 16, 12, CALLS_MM - 97 - reader_mm * len(names), 14, *[reader_mm] * len(names)]
    header = ["Finding", "Model", "Score", "Measured, and the adult criterion", "Met", *names]
    called = [k for k, label in enumerate(LABELS) if label in calls]
    return table(header, rows, widths_mm, numeric=[2], shaded=called, padding=1.4)


def _reader_head(review: Review) -> str:
    name = one_line(review.reader, 2 * 13 * mm, 7, BOLD)
    return name + ("" if review.latest else " (draft)")


def _remarks(content: Json, reviews: Sequence[Review]) -> list[str]:
    """In falling order of importance: when the page is full, the last go first."""
    lines = []
    if audit := content["audit"]:
        lines += [markup(tinted(bold("Flag. "), AMBER), flag["sentence"]) for flag in audit["flags"]]
    for review in reviews:
        if not review.intact:
            lines.append(bold(f"The read by {review.reader} was altered after it was signed."))
        elif latest := review.latest:
            done = "Amended" if review.amendments else "Signed"
            lines.append(
                markup(
                    bold(f"{done} "), f"by {words.signer(latest)}, {words.moment(latest.at)}.", _note(review)
                )
            )
        elif shown_read(review):
            lines.append(markup(bold("Unsigned draft "), f"by {review.reader}.", _note(review)))
        if change := review.model_change(content["model"]["sha256"]):
            lines.append(change)
    facts = [audit["summary"]] if audit else []
    if audit:
        notes = (
            part["criterion"]["note"]
            for part in audit["labels"].values()
            if part["criterion"]["met"] is not None
        )
        facts += [note for note in dict.fromkeys(notes) if note]
    lines.append(" ".join([*facts, *words.withheld(content["measurements"])]))
    if calipers := content["calipers"]:
        readings = (
            f"C{k} {caliper['lead']} {words.caliper_reading(caliper, False)[0]}"
            for k, caliper in enumerate(calipers, 1)
        )
        lines.append(markup(bold("Calipers. "), ";  ".join(readings) + "."))
    return [line for line in lines if line]


def _note(review: Review) -> str:
    note = " ".join(review.read.note.split())
    if len(note) > NOTE_CHARS:
        note = f"{note[:NOTE_CHARS]}… (in full under Reads)"
    return markup(bold(" Note: "), note) if note else ""
