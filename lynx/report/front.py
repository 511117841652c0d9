"""Page 1: cautions, measurements, calls and verdicts above the standard ECG. It never overflows."""

from __future__ import annotations

from collections.abc import Sequence

from reportlab.lib.units import mm
from reportlab.platypus import Flowable, Spacer

from lynx.audit.criteria import BLOCKS
from lynx.audit.words import IN_SENTENCE, listing, percent
from lynx.exam import LABEL_NAMES, LABELS, Exam
from lynx.report import words
from lynx.report.ecg import Ecg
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
from lynx.review.record import ADJUDICATOR, Review, differing
from lynx.sheet import Settings

ROOMY_MM, CLOSE_MM, CLOSEST_MM = 130, 115, 95  # rows 30, 25 and 20 mm apart; the scale is the same in all
READER_COLUMNS = 3
NOTE_CHARS = 400
CONTINUED = "Continued on page 2."


def front_page(
    content: Json, exam: Exam, reviews: Sequence[Review], room: float
) -> tuple[list[Flowable], Ecg]:
    """What stands above the ECG, and the ECG. Its rows move closer before any text is left to page 2."""
    above = [notice(text) for text in warnings(content)]
    tables = [columns([_measurements(content), _calls(content, reviews)], [62, 198]), Spacer(0, 1.2 * mm)]
    vital = [para(text, CELL) for text in (*_flags(content), *_signatures(content, reviews))]
    below = vital + [para(text, CELL) for text in _remarks(content, reviews)]
    more = para(bold(CONTINUED), CELL)
    for height_mm, needed in ((ROOMY_MM, below), (CLOSE_MM, [*vital, more]), (CLOSEST_MM, [])):
        ecg = recorded(content, exam, Settings(), height_mm)
        left = room - ecg.height - height_of(tables, WIDTH)
        if height_of(above + needed, WIDTH) <= left:
            break
    if height_of(above + below, WIDTH) > left:
        while height_of([*above, *below, more], WIDTH) > left:
            (below or above).pop()
        below.append(more)
    spare = min(left - height_of(above + below, WIDTH), 4 * mm)
    return [*above, *tables, *below, Spacer(0, 0.9 * spare)], ecg


def warnings(content: Json) -> list[str]:
    """What must be read before any number."""
    cautions = dict.fromkeys([*content["quality"]["cautions"], *content["exam"]["notes"]])
    lines: list[str] = [markup(bold("Caution. "), text) for text in cautions]
    if refusal := content["refusal"]:
        lines.insert(0, markup(bold("NOT SCORED. "), refusal, bold(" This is not a negative result.")))
    return lines


def _measurements(content: Json) -> Flowable:
    ours, cart = content["measurements"], content["exam"]["cart"]
    qtc = [words.whole(ours[f"qtc_{formula}_ms"]) for formula in ("bazett", "fridericia")]
    rows = [
        ("Rate", "/min", "heart_rate_bpm"),
        ("PR", "ms", "pr_ms"),
        ("QRS", "ms", "qrs_ms"),
        ("QT", "ms", "qt_ms"),
        ("QTc Baz / Frid", "ms", "qtc_ms"),
        ("QRS axis", "deg", "qrs_axis_deg"),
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
    widths_mm = [22.5, 15.5, 10, 9] if cart else [28, 20, 9]
    return table(header, cells, widths_mm, numeric=range(1, len(header) - 1), padding=1.4)


def _calls(content: Json, reviews: Sequence[Review]) -> Flowable:
    read = sorted(filter(shown_read, reviews), key=lambda review: review.role != ADJUDICATOR)[:READER_COLUMNS]
    reader_mm = (26, 26, 21, 19)[len(read)]
    names = [_reader_head(review, reader_mm) for review in read] or ["Reader"]
    rows = [
        [
            *_call(content, label),
            *([verdict(review.read, label) for review in read] or [tinted("Not read", MUTED)]),
        ]
        for label in LABELS
    ]
    room_mm = 102 - reader_mm * len(names)
    widths_mm = [53.5, 16, 12, 0.54 * room_mm, 0.46 * room_mm, 14.5, *[reader_mm] * len(names)]
    header = ["Finding", "Model", "Score", "Measured", "Criterion in adults", "Met", *names]
    called = [k for k, label in enumerate(LABELS) if label in (content["calls"] or ())]
    return table(header, rows, widths_mm, shaded=called, padding=1.4)


def _call(content: Json, label: str) -> list[str]:
    if content["refusal"]:
        return [LABEL_NAMES[label], tinted("Not scored", MUTED), *[words.NONE] * 4]
    called = label in content["calls"]
    stress = bold if called else str
    criterion = content["audit"]["labels"][label]["criterion"]
    # Both blocks share the QRS width, and a plain "Yes" would read as a diagnosis of each.
    met = {True: "In width" if label in BLOCKS else "Yes", False: "No", None: "Unknown"}[criterion["met"]]
    return [
        stress(LABEL_NAMES[label]),
        bold("CALLED") if called else tinted("Not called", MUTED),
        stress(percent(content["probabilities"][label])),
        criterion["measured"],
        criterion["rule"],
        met,
    ]


def _reader_head(review: Review, width_mm: float) -> str:
    name = one_line(review.reader, (width_mm - 2.5) * mm, 7, BOLD)
    if not review.intact:
        return f"{name} (ALTERED)"
    if not review.latest:
        return f"{name}\n(unsigned)"
    return f"{name}\n(adjudicator)" if review.role == ADJUDICATOR else name


def _flags(content: Json) -> list[str]:
    flags = content["audit"]["flags"] if content["audit"] else ()
    return [markup(tinted(bold("Flag. "), AMBER), flag["sentence"]) for flag in flags]


def _signatures(content: Json, reviews: Sequence[Review]) -> list[str]:
    answers = {} if content["refusal"] else {label: label in content["calls"] for label in LABELS}
    lines = []
    for review in filter(shown_read, reviews):
        if not review.intact:
            line = bold(f"The read by {review.reader} was altered after it was signed.")
        elif latest := review.latest:
            done = bold("Amended" if review.amendments else "Signed")
            line = markup(done, f" by {words.signer(latest)}, {words.moment(latest.at)}.")
        else:
            line = markup(bold("Unsigned draft"), f" by {review.reader}.")
        if labels := differing(review.read.answers, answers):
            line = markup(
                line, bold(f" Differs from the model on {listing(IN_SENTENCE[x] for x in labels)}.")
            )
        lines.append(markup(line, " ", review.model_change(content["model"]["sha256"]) or ""))
    return lines


def _remarks(content: Json, reviews: Sequence[Review]) -> list[str]:
    """In falling order of importance: when the page is full, the last go first."""
    facts = words.withheld(content["measurements"])
    if audit := content["audit"]:
        criteria = {label: part["criterion"] for label, part in audit["labels"].items()}
        wide = any(criteria[label]["met"] for label in BLOCKS)
        notes = dict.fromkeys(c["note"] for c in criteria.values() if c["note"] and c["met"] is not None)
        facts = [audit["summary"], *["QRS morphology is for the reader."] * wide, *notes, *facts]
    lines = [" ".join(facts)] if facts else []
    if calipers := content["calipers"]:
        readings = (
            f"C{k} in {caliper['lead']}: {words.caliper_summary(caliper, content['exam']['calibrated'])}"
            for k, caliper in enumerate(calipers, 1)
        )
        lines.append(markup(bold("Calipers. "), "; ".join(readings), "."))
    for review in reviews:
        if note := " ".join(review.read.note.split()):
            shown = note if len(note) <= NOTE_CHARS else f"{note[:NOTE_CHARS]}… (in full under Reads)"
            lines.append(markup(bold(f"Note by {review.reader}. "), shown))
    return lines
