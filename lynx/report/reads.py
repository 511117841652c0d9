"""The readers' part of a report: every signed read in order, the notes in full, and the calipers."""

from __future__ import annotations

from collections.abc import Sequence

from reportlab.platypus import Flowable, Spacer

from lynx.audit.words import IN_SENTENCE, SHORT_NAMES
from lynx.labels import LABELS
from lynx.report import words
from lynx.report.text import AMBER, HEADING, MUTED, SMALL, bold, markup, para, printable, table, tinted
from lynx.report.twin import Json
from lynx.review.record import ABSENT, PRESENT, Read, Review

KINDS = {"first": "Blind first read", "final": "Final read", "amendment": "Amendment"}
UNPRINTABLE = "[U+…] is a character that this PDF cannot print. The JSON twin has it as typed."


def has_opinion(review: Review) -> bool:
    """False for a form that was never touched, whose six default answers are nobody's."""
    return bool(review.history) or review.draft.opinion() != Read()


def verdict(read: Read, label: str) -> str:
    if read.unreadable:
        return "Unreadable"
    answer = read.verdicts[label]
    return bold("PRESENT") if answer == PRESENT else tinted("Absent", MUTED) if answer == ABSENT else "Unsure"


def reads(content: Json, reviews: Sequence[Review]) -> list[Flowable]:
    story: list[Flowable] = []
    for review in filter(has_opinion, reviews):
        who = words.signer(review.history[-1]) if review.history else review.reader
        story += [para(f"Reads by {who}", HEADING), *_review(review, content["model"]["sha256"])]
    if content["calipers"]:
        story += [para("Calipers", HEADING), *_calipers(content)]
    return story


def _review(review: Review, model_sha256: str) -> list[Flowable]:
    steps = [(KINDS[s.kind], words.moment(s.at), s.read, s.reason, s.sha256[:16]) for s in review.history]
    if not review.latest:
        steps.append(("Unsigned draft", words.NONE, review.draft, "", words.NONE))
    rows = [
        [name, at, *(_judgement(read, label) for label in LABELS), tinted(sha256, MUTED)]
        for name, at, read, _, sha256 in steps
    ]
    header = ["Read", "Time", *(SHORT_NAMES[label] for label in LABELS), "Content hash"]
    story = [table(header, rows, [23, 31.5, *[29.5] * 6, 28.5], shaded=[len(rows) - 1]), Spacer(0, 4)]
    if not review.intact:
        story.append(
            para(tinted(bold("These reads no longer match their hashes: they were altered."), AMBER))
        )
    if change := review.model_change(model_sha256):
        story.append(para(change))
    last_note = ""
    for name, at, read, reason, _ in steps:
        step = name if at == words.NONE else f"{name}, {at}"
        if reason:
            story.append(para(markup(bold(f"{step}. Reason: "), reason)))
        if read.note != last_note:
            story.append(para(markup(bold(f"{step}. Note: "), read.note or "(removed)")))
        last_note = read.note
    for label, classes in review.read.errors.items():
        errors = "; ".join(f"{party}: {name}" for party, name in classes.items())
        story.append(para(markup(bold(f"Errors on {IN_SENTENCE[label]}. "), errors)))
    typed = " ".join([review.reader, *(f"{read.note} {reason}" for _, _, read, reason, _ in steps)])
    if printable(typed).count("[U+") > typed.count("[U+"):
        story.append(para(UNPRINTABLE, SMALL))
    return story


def _judgement(read: Read, label: str) -> str:
    reason = read.reasons.get(label)
    return markup(verdict(read, label), tinted(f"\nModel's reason {reason}", MUTED) if reason else "")


def _calipers(content: Json) -> list[Flowable]:
    exam = content["exam"]
    rows = [
        [
            f"C{number}",
            caliper["lead"],
            *(f"{exam['start_s'] + caliper[end]:.3f} s" for end in ("start_s", "end_s")),
            *words.caliper_reading(caliper, exam["calibrated"]),
            "",
            caliper["reader"] or words.NONE,
        ]
        for number, caliper in enumerate(content["calipers"], 1)
    ]
    header = ["", "Lead", "From", "To", "Interval", "As a rate", "Height", "", "In the read by"]
    return [
        table(header, rows, [10, 14, 22, 22, 22, 22, 22, 8, 118], numeric=range(2, 7)),
        para("A caliper is drawn on each sheet that shows both of its ends.", SMALL),
    ]
