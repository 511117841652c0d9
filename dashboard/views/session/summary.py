"""A session's summary, and the step from reader to adjudicator."""

from __future__ import annotations

from itertools import groupby
from typing import Any

import streamlit as st

from dashboard.text import literal
from dashboard.views.session import confirm, exports
from lynx.audit.words import SHORT_NAMES
from lynx.review.desk import Desk
from lynx.review.export import inert
from lynx.review.names import CONCLUSION
from lynx.review.record import MODEL_ERRORS, READER_ERRORS, error_classes
from lynx.review.summary import UNCLASSED, Agreement, Summary, summarise

DIRECTIONS = {True: "Towards the model", False: "Away from the model", None: ""}
MAX_TABLE_ROWS = 30


def panel(desk: Desk) -> None:
    files = desk.worklist()
    if not desk.oversees:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Readers are unseen by each other, so this covers your own reads alone.")
            if st.button("See all readers and adjudicate", icon=":material/groups:"):
                _confirm_oversight(desk, sum(file.own is None or not file.own.history for file in files))
    if not any(file.signed for file in files):
        st.info("The summary and the exports appear once a read is signed.")
        return
    summary = summarise(files)
    exports.buttons(desk, files, summary)
    _readers(summary)
    _agreement(summary)
    changes, errors = st.columns(2, gap="medium")
    with changes:
        _changes(summary)
    with errors:
        _errors(summary)


def _table(rows: list[dict[str, Any]]) -> None:
    """Long tables scroll. Short ones are plain text, which can be selected and read aloud."""
    if len(rows) > MAX_TABLE_ROWS:
        st.dataframe([{name: inert(cell) for name, cell in row.items()} for row in rows])
    else:
        st.table([{name: literal(cell) for name, cell in row.items()} for row in rows], border="horizontal")


def _readers(summary: Summary) -> None:
    if not summary.readers:
        return
    st.markdown("##### Readers")
    _table(
        [
            {
                "Reader": tally.reader,
                "Signed": tally.signed,
                "Changed after the reveal": f"{tally.changed} of {tally.blind}"
                if tally.blind
                else "Not blind",
                "Amended": tally.amended,
                "Unsure": tally.unsure,
                "Unreadable": tally.unreadable,
                "Model's reason": f"{tally.reasons_right} right, {tally.reasons_wrong} wrong",
            }
            for tally in summary.readers
        ]
    )


def _agreement(summary: Summary) -> None:
    if not summary.agreement:
        return
    st.markdown("##### Agreement")
    note = (
        "Cohen's kappa, then the exams agreed out of those on which both took a side. Kappa is undefined (–) "
        "when both call a label never or always, and unsteady when a label is rare."
    )
    if any(row.second == CONCLUSION for row in summary.agreement):
        note += " The conclusion is the adjudicator's verdict, or else the readers' shared answer."
    if len(summary.models) > 1:
        note += (
            f" These reads saw {len(summary.models)} different models; each is compared with the one it saw."
        )
    st.caption(note)
    pairs = groupby(summary.agreement, lambda row: (f"{row.first} and {row.second}", row.stage))
    _table(
        [
            {"Between": pair, "Read": stage} | {SHORT_NAMES[row.label]: _kappa(row) for row in rows}
            for (pair, stage), rows in pairs
        ]
    )


def _kappa(row: Agreement) -> str:
    kappa = "–" if row.kappa is None else f"{row.kappa:z.2f}"
    return f"{kappa} ({row.both + row.neither}/{row.exams})"


def _changes(summary: Summary) -> None:
    st.markdown("##### Changed after the reveal")
    if not summary.changes:
        st.caption("No verdict differs from its blind first read.")
        return
    _table(
        [
            {
                "Exam": change.number,
                "Reader": change.reader,
                "Label": SHORT_NAMES[change.label],
                "Change": f"{change.before} to {change.after}",
                "Direction": DIRECTIONS[change.towards_model],
            }
            for change in summary.changes
        ]
    )


def _errors(summary: Summary) -> None:
    if not summary.adjudicated:
        return
    st.markdown("##### Errors by class")
    columns = dict.fromkeys((*READER_ERRORS, *MODEL_ERRORS, UNCLASSED))
    if summary.errors:
        _table(
            [
                {"Of": party}
                | {
                    name.title(): counts[name] if name in (*error_classes(party), UNCLASSED) else "–"
                    for name in columns
                }
                for party, counts in summary.errors.items()
            ]
        )
    st.caption(
        f"Answers that the adjudicator overruled, in the exams adjudicated so far ({summary.adjudicated})."
    )


@st.dialog("See all readers?")
def _confirm_oversight(desk: Desk, unread: int) -> None:
    with st.form("oversight", border=False):
        st.write(
            "You will see every reader's signed reads, the model's calls and the reference, and can "
            "adjudicate the exams that you have not read yourself. This cannot be undone."
        )
        if unread:
            st.warning(
                f"You can then no longer be a reader of the exams that you have yet to read ({unread:,})."
            )
        confirm.choice("Stay a reader", "See all readers", desk.oversee)
