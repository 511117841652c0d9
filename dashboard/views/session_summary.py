"""A session's summary and exports, and the step from reader to adjudicator."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import streamlit as st

from dashboard.cases import current_model
from dashboard.text import literal
from dashboard.views.session_confirm import choice
from lynx import report
from lynx.audit.words import SHORT_NAMES
from lynx.review import export
from lynx.review.case_file import CaseFile
from lynx.review.desk import Desk
from lynx.review.record import CONCLUSION, MODEL_ERRORS, READER_ERRORS, error_classes
from lynx.review.summary import UNCLASSED, Agreement, Summary, summarise

DIRECTIONS = {True: "Towards the model", False: "Away from the model", None: ""}
MAX_TABLE_ROWS = 30


def panel(desk: Desk, files: Sequence[CaseFile]) -> None:
    if not desk.oversees:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Readers are unseen by each other, so this covers your own reads alone.")
            if st.button("See all readers and adjudicate", icon=":material/groups:"):
                _confirm_oversight(desk, sum(file.own is None or not file.own.history for file in files))
    if not any(review.final for file in files for review in file.reviews):
        st.info("The summary and the exports appear once a read is signed.")
        return
    summary = summarise(files)
    _exports(desk, files, summary)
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
        st.dataframe([{name: export.inert(cell) for name, cell in row.items()} for row in rows])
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
        "when both always give the same answer, and unsteady when a label is rare."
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


def _exports(desk: Desk, files: Sequence[CaseFile], summary: Summary) -> None:
    """Each file is made when it is asked for, from what this person may see."""
    signed = [file for file in files if any(review.final for review in file.reviews)]
    with st.container(horizontal=True):
        _download("Reads (CSV)", lambda: export.reads_csv(files), "reads.csv")
        _download("Agreement (CSV)", lambda: export.agreement_csv(summary), "agreement.csv")
        _download("Readers (CSV)", lambda: export.readers_csv(summary), "readers.csv")
        if any(file.labels for file in files):
            _download("Labels for fine-tuning (ZIP)", lambda: export.manifest_zip(desk), "labels.zip")
        prepare = st.button("Prepare all reports", icon=":material/picture_as_pdf:")
    if prepare:
        _reports(desk, signed, export.tables(files))


def _reports(desk: Desk, signed: list[CaseFile], tables: dict[str, bytes]) -> None:
    bar = st.progress(0.0)

    def with_progress() -> Iterator[tuple]:
        for done, item in enumerate(export.report_items(desk, signed)):
            bar.progress(done / len(signed), f"Auditing and printing exam {done + 1:,} of {len(signed):,}")
            yield item

    archive = report.session_zip(desk.session.name, with_progress(), current_model(), tables)
    with bar.container():
        _download("Session with reports (ZIP)", archive, "session.zip", type="primary")


def _download(label: str, content: Any, name: str, **look: Any) -> None:
    st.download_button(label, content, name, on_click="ignore", icon=":material/download:", **look)


@st.dialog("See all readers?")
def _confirm_oversight(desk: Desk, unread: int) -> None:
    st.write(
        "You will see every reader's signed reads, the model's calls and the reference, and can adjudicate "
        "the exams that you have not read yourself. This cannot be undone."
    )
    if unread:
        st.warning(f"You can then no longer be a reader of the exams that you have yet to read ({unread:,}).")
    choice("Stay a reader", "See all readers", desk.oversee)
