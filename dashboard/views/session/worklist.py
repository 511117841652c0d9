"""A session's worklist, with its filters."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import streamlit as st

from dashboard.views.session import place
from lynx.audit.words import SHORT_NAMES
from lynx.labels import LABELS
from lynx.review import worklist
from lynx.review.case_file import PAIRS, STATUSES, CaseFile
from lynx.review.desk import Desk
from lynx.review.export import inert
from lynx.review.record import READER, Read

NONE = "None of the six"
COLUMNS = {
    "Exam": st.column_config.Column(width=60, alignment="left", pinned=True),
    "Status": st.column_config.Column(width=85, pinned=True),
    "Audit flags": st.column_config.Column(width=560),
}
ROW_PX = 30
# Streamlit takes heights in pixels only, and the list should end where the window does.
FIT_CSS = "<style>div:has(> .st-key-worklist) { max-height: max(300px, 100vh - 275px) }</style>"


def names(labels: Iterable[str]) -> str:
    return ", ".join(SHORT_NAMES[label] for label in labels)


def wording(read: Read) -> str:
    """A read in a few words. An unsure label has a question mark."""
    if read.unreadable:
        return "Unreadable"
    unsure = [f"{SHORT_NAMES[label]}?" for label in LABELS if label not in read.answers]
    return ", ".join(filter(None, [names(read.present), *unsure])) or NONE


def table(desk: Desk) -> None:
    files, oversees = desk.worklist(), desk.oversees
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    with bar:
        shown = _filtered(files, oversees, place.seat(desk))
    numbers, signed = [file.number for file in shown], desk.signed_numbers()
    following = worklist.next_unsigned(numbers, None, signed)
    bar.button(
        "Adjudicate" if oversees else "Continue reading" if signed else "Start reading",
        type="primary",
        disabled=following is None,
        on_click=place.start,
        args=(desk, numbers, following),
    )
    facts = f"Showing {len(shown):,} of {len(files):,} exams; you have signed {len(signed):,}."
    if any(file.blind for file in files):
        facts += (
            " An exam's file, calls and flags stay hidden, from the filters too, until you commit your read."
        )
    st.caption(f"{facts} Click a row to open it." if shown else facts)
    if not shown:
        return
    if (row := _grid([_row(file) for file in shown])) is not None:
        place.start(desk, numbers, numbers[row])
        st.rerun()


def _grid(rows: list[dict[str, object]]) -> int | None:
    """The row that has been clicked."""
    columns = [name for name in rows[0] if name in ("Your read", "Model") or any(row[name] for row in rows)]
    height_px = ROW_PX * (len(rows) + 1) + 4
    st.html(FIT_CSS)
    picked = st.container(key="worklist", height=height_px, border=False).dataframe(
        {name: [inert(row[name]) for row in rows] for name in columns},  # the grid offers itself as CSV
        height="stretch",
        row_height=ROW_PX,
        column_config=COLUMNS,
        on_select="rerun",
        selection_mode="single-cell",
    )
    return picked.selection.cells[0][0] if picked.selection.cells else None


def _filtered(files: Sequence[CaseFile], oversees: bool, seat: str) -> list[CaseFile]:
    def kept(name: str) -> dict[str, Any]:
        """So that the filters are still set after a visit to an exam."""
        return {"label": name, "key": f"{seat}:{oversees}:{name}", "persist_state": "session"}

    unsettled = [worklist.UNSETTLED] if oversees and any(file.needs_adjudication for file in files) else []
    pairs = [worklist.UNSETTLED, *PAIRS] if oversees else list(PAIRS[1:])
    return worklist.select(
        files,
        statuses=st.multiselect(**kept("Status"), options=STATUSES, placeholder="Any"),
        labels=st.multiselect(
            **kept("Label"), options=LABELS, format_func=SHORT_NAMES.__getitem__, placeholder="Any"
        ),
        disagreements=st.multiselect(
            **kept("Disagreement"), options=pairs, default=unsettled, placeholder="Any or none"
        ),
        flagged=st.selectbox(**kept("Audit flag"), options=["Any or none", "Flagged"], width=140)
        == "Flagged",
        order=st.selectbox(**kept("Sort by"), options=list(worklist.ORDERS), width=150),
    )


def _row(file: CaseFile) -> dict[str, object]:
    readings = [review for review in file.others if review.role == READER]
    return {
        "Exam": file.number,
        "Status": file.status,
        "File": file.name or "",
        "Your read": wording(file.own.read) if file.own and file.own.history else "",
        "Other readers": "; ".join(f"{review.reader}: {wording(review.read)}" for review in readings),
        "Adjudication": wording(file.adjudication.read) if file.adjudication else "",
        "Model": _model(file),
        "Reference": _reference(file.reference or {}),
        "Disagreement": names(worklist.disputed(file)),
        "Audit flags": " ".join(worklist.flags(file)),
    }


def _reference(known: dict[str, bool]) -> str:
    """A label that the data set leaves open is not an absent one."""
    none = NONE if len(known) == len(LABELS) else f"None of the {len(known)} known"
    return (names(label for label in known if known[label]) or none) if known else ""


def _model(file: CaseFile) -> str:
    if file.model is None:
        return "Hidden" if file.blind else "Waiting"
    return "Not scored" if file.model.probabilities is None else names(file.model.calls) or NONE
