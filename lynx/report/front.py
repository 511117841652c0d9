"""Page 1: cautions, measurements, calls and verdicts above the standard ECG. It never overflows."""

from __future__ import annotations

from collections.abc import Sequence

from reportlab.lib.units import mm
from reportlab.platypus import Flowable, Spacer

from lynx.audit.criteria import BLOCKS
from lynx.audit.words import IN_SENTENCE, LABEL_NAMES, percent
from lynx.exam import Exam
from lynx.labels import LABELS
from lynx.report import words
from lynx.report.ecg import HEADROOM_MM, Ecg
from lynx.report.reads import has_opinion, verdict
from lynx.report.sheets import recorded
from lynx.report.text import (
    AMBER,
    CELL,
    MUTED,
    WIDTH,
    bold,
    columns,
    height_of,
    markup,
    notice,
    para,
    table,
    tinted,
)
from lynx.report.twin import Json
from lynx.review.record import ADJUDICATOR, UNSURE, Read, Review, differing
from lynx.sheet import Settings
from lynx.text import MEASUREMENTS, listing, withheld

ROOMY_MM, CLOSE_MM, CLOSEST_MM = 130, 115, 95  # rows 30, 25 and 20 mm apart; the scale is the same in all
NOTE_CHARS = 400
CONTINUED = "Continued on page 2."


def front_page(
    content: Json, exam: Exam, reviews: Sequence[Review], room: float
) -> tuple[list[Flowable], Ecg]:
    """What stands above the ECG, and the ECG. Its rows move closer before any text is left to page 2."""
    above = [notice(text) for text in warnings(content)]
    tables = [columns([_measurements(content), _calls(content, reviews)], [58, 202]), Spacer(0, 1.2 * mm)]
    vital = [para(text, CELL) for text in (*_flags(content), *_signatures(content, reviews))]
    below = vital + [para(text, CELL) for text in _remarks(content, reviews)]
    more = para(bold(CONTINUED), CELL)

    def free_mm(texts: list[Flowable]) -> float:
        return (room - height_of([*above, *tables, *texts], WIDTH)) / mm - HEADROOM_MM - 0.1

    # Remarks may take the sheet down to close rows, and only what is vital to the closest.
    height_mm = min(ROOMY_MM, max(free_mm(below), min(CLOSE_MM, free_mm([*vital, more])), CLOSEST_MM))
    ecg = recorded(content, exam, Settings(), height_mm)
    if free_mm(below) < ecg.sheet.height_mm:
        while free_mm([*below, more]) < ecg.sheet.height_mm:
            (below or above).pop()
        below.append(more)
    spare_mm = min(free_mm(below) - ecg.sheet.height_mm, 4)
    return [*above, *tables, *below, Spacer(0, spare_mm * mm)], ecg


def warnings(content: Json) -> list[str]:
    """What must be read before any number."""
    cautions = content["quality"]["cautions"]
    lines: list[str] = [markup(bold("Caution. "), text) for text in cautions]
    lines += [
        markup(bold("About the file. "), text) for text in content["exam"]["notes"] if text not in cautions
    ]
    if refusal := content["refusal"]:
        lines.insert(0, markup(bold("NOT SCORED. "), refusal, bold(" This is not a negative result.")))
    return lines


def _measurements(content: Json) -> Flowable:
    ours, cart = content["measurements"], content["exam"]["cart"]
    cells = []
    for field, (name, unit, cart_field) in MEASUREMENTS.items():
        value = words.whole(ours[field])
        if field == "qtc_bazett_ms":  # one row for both formulas, so that the table is as tall as the calls'
            name, value = "QTc Baz / Frid", f"{value} / {words.whole(ours['qtc_fridericia_ms'])}"
        if cart_field:
            theirs = [words.whole(cart[cart_field])] if cart else []
            cells.append([name, bold(value), *theirs, tinted(unit, MUTED)])
    header = ["Measurement", "LYNX", *(["Cart"] if cart else []), ""]
    widths_mm = [22, 15, 9, 8.5] if cart else [27, 19, 8.5]
    return table(header, cells, widths_mm, numeric=range(1, len(header) - 1), padding=1.4)


def _calls(content: Json, reviews: Sequence[Review]) -> Flowable:
    who, reads = _verdicts(reviews)
    rows = []
    for label in LABELS:
        first, *others = dict.fromkeys(verdict(read, label) for read in reads) or [tinted("Not read", MUTED)]
        rows.append([*_call(content, label), tinted(bold("Disputed"), AMBER) if others else first])
    header = ["Finding", "Model", "Score", "Measured", "Criterion in adults", "Met", who]
    called = [k for k, label in enumerate(LABELS) if label in (content["calls"] or ())]
    return table(header, rows, [53, 16.5, 10.5, 49.5, 39, 16, 17.5], shaded=called, padding=1.4)


def _verdicts(reviews: Sequence[Review]) -> tuple[str, list[Read]]:
    """The reads that count, with their column's heading. Drafts stand in until one is signed."""
    if signatures := words.deciding(reviews):
        who = "Adjudicator" if signatures[0].role == ADJUDICATOR else "Reader" + "s" * (len(signatures) > 1)
        return who, [signature.read for signature in signatures]
    drafts = [review.draft for review in reviews if review.intact and has_opinion(review)]
    return "Draft read" if drafts else "Reader", drafts


def _call(content: Json, label: str) -> list[str]:
    if content["refusal"]:
        return [LABEL_NAMES[label], tinted("Not scored", MUTED), *[words.NONE] * 4]
    called = label in content["calls"]
    stress = bold if called else str
    criterion = content["audit"]["labels"][label]["criterion"]
    # Both blocks share the QRS width, and a plain "Yes" would read as a diagnosis of each.
    met = {True: "Width only" if label in BLOCKS else "Yes", False: "No", None: "Unknown"}[criterion["met"]]
    return [
        stress(LABEL_NAMES[label]),
        bold("CALLED") if called else tinted("Not called", MUTED),
        stress(percent(content["probabilities"][label])),
        criterion["measured"],
        criterion["rule"],
        met,
    ]


def _flags(content: Json) -> list[str]:
    flags = content["audit"]["flags"] if content["audit"] else ()
    return [markup(tinted(bold("Flag. "), AMBER), flag["sentence"]) for flag in flags]


def _signatures(content: Json, reviews: Sequence[Review]) -> list[str]:
    answers = {} if content["refusal"] else {label: label in content["calls"] for label in LABELS}
    lines: list[str] = []
    for review in filter(has_opinion, reviews):
        if not review.intact:
            lines.append(bold(f"The read by {review.reader} was altered after it was signed."))
            continue
        if latest := review.latest:
            done = bold("Amended" if review.amendments else "Signed")
            parts = [done, f" by {words.signer(latest)}, {words.moment(latest.at)}: "]
        else:
            parts = [bold("Unsigned draft"), f" by {review.reader}: "]
        parts.append(f"{_opinion(review.read)}. ")
        if labels := differing(review.read.answers, answers):
            parts.append(bold(f"Differs from the model on {_named(labels)}. "))
        lines.append(markup(*parts, review.model_change(content["model"]["sha256"]) or ""))
    return lines


def _opinion(read: Read) -> str:
    if read.unreadable:
        return "unreadable"
    present = f"{_named(read.present)} present" if read.present else "no label marked present"
    unsure = [label for label in LABELS if read.verdicts[label] == UNSURE]
    return f"{present}; unsure of {_named(unsure)}" if unsure else present


def _named(labels: Sequence[str]) -> str:
    return listing(IN_SENTENCE[label] for label in labels)


def _remarks(content: Json, reviews: Sequence[Review]) -> list[str]:
    """In falling order of importance: when the page is full, the last go first."""
    facts = withheld(content["measurements"]["withheld"])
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
