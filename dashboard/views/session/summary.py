"""A session's summary, and the step from reader to adjudicator."""

from __future__ import annotations

from itertools import groupby

import streamlit as st

from dashboard.tables import show_table
from dashboard.views.session import confirm, exports
from lynx.labels import Labels
from lynx.review.names import CONCLUSION
from lynx.review.participant import Participant
from lynx.review.record import MODEL_ERRORS, READER_ERRORS, error_classes
from lynx.review.summary import UNCLASSED, Agreement, Summary, summarise
from lynx.table import Table

DIRECTIONS = {True: "Towards the model", False: "Away from the model", None: ""}
MOST_CHANGES = 100
LABELS_IN_A_TABLE = 8


def panel(person: Participant, can_print: bool) -> None:
    exams, labels = person.worklist(), person.session.labels
    if not person.oversees:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Readers are unseen by each other, so this covers your own reads alone.")
            if st.button("See all readers and adjudicate", icon=":material/groups:"):
                _confirm_oversight(person, sum(exam.own is None or not exam.own.history for exam in exams))
    if not any(exam.signed for exam in exams):
        st.info("The summary and the exports appear once a read is signed.")
        return
    exports.buttons(person, exams, can_print)
    summary = summarise(exams, labels)
    agreement = _agreement(summary, labels).split(LABELS_IN_A_TABLE)
    for table in (_readers(summary), *agreement, _changes(summary, labels), _errors(summary)):
        if table.rows:
            show_table(table)


def _readers(summary: Summary) -> Table:
    counts = ("signed", "amended", "unsure", "unreadable", "urgent")
    rows = [
        [
            tally.reader,
            *(f"{getattr(tally, count):,}" for count in counts),
            f"{tally.changed} of {tally.blind}" if tally.blind else "Not blind",
            f"{tally.reasons_right} right, {tally.reasons_wrong} wrong",
        ]
        for tally in summary.readers
    ]
    return Table(
        "Readers", ["Reader", *map(str.title, counts), "Changed after the reveal", "Model's reason"], rows
    )


def _agreement(summary: Summary, labels: Labels) -> Table:
    note = (
        "Cohen's kappa, then the exams agreed out of those on which both took a side. A withheld call takes "
        "none. Kappa is undefined (–) when both call a label never or always, and unsteady when it is rare."
    )
    if summary.informed:
        note += (
            f" Reads amended after seeing the other readers: {summary.informed:,}. "
            "Between readers, these count as they stood before."
        )
    if any(row.second == CONCLUSION for row in summary.agreement):
        note += " The conclusion is the adjudicator's verdict, or else the readers' shared answer."
    if len(summary.models) > 1:
        note += f" These reads saw {len(summary.models)} models; each is compared with the one that it saw."
    pairs = groupby(summary.agreement, lambda row: (f"{row.first} and {row.second}", row.stage.lower()))
    rows = [[", ".join(filter(None, pair)), *map(_kappa, by_label)] for pair, by_label in pairs]
    return Table("Agreement", ["Between", *(label.column for label in labels.values())], rows, note)


def _kappa(row: Agreement) -> str:
    kappa = "–" if row.kappa is None else f"{row.kappa:z.2f}"
    return f"{kappa} ({row.both + row.neither}/{row.exams})"


def _changes(summary: Summary, labels: Labels) -> Table:
    rows = [
        [
            f"Exam {change.number}",
            change.reader,
            labels[change.label].short,
            f"{change.before} to {change.after}",
            DIRECTIONS[change.towards_model],
        ]
        for change in summary.changes[:MOST_CHANGES]
    ]
    total = len(summary.changes)
    note = f"The first {MOST_CHANGES} of {total:,}; reads.csv has every read." if total > MOST_CHANGES else ""
    return Table("Changed after the reveal", ["Exam", "Reader", "Label", "Change", "Direction"], rows, note)


def _errors(summary: Summary) -> Table:
    classes = list(dict.fromkeys((*READER_ERRORS, *MODEL_ERRORS, UNCLASSED)))
    rows = [
        [who, *(str(counts[name]) if name in (*error_classes(who), UNCLASSED) else "–" for name in classes)]
        for who, counts in summary.errors.items()
    ]
    note = (
        f"Answers that the adjudicator overruled, in the exams adjudicated so far ({summary.adjudicated:,})."
    )
    return Table("Errors by class", ["Of", *map(str.title, classes)], rows, note)


@st.dialog("See all readers?")
def _confirm_oversight(person: Participant, unread: int) -> None:
    with st.form("oversight", border=False):
        st.write(
            "You will see every reader's signed reads, the model's calls and the reference, and can "
            "adjudicate the exams that you have not read yourself. This cannot be undone."
        )
        if unread:
            st.warning(
                f"You can then no longer be a reader of the exams that you have yet to read ({unread:,})."
            )
        confirm.choice("See all readers", person.oversee, "Stay a reader")
