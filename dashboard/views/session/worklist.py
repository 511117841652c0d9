"""A session's worklist, with its filters."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import streamlit as st

from dashboard.views.session import place
from lynx.labels import Labels
from lynx.review import worklist
from lynx.review.participant import Participant
from lynx.review.record import OTHER_FINDINGS, READER, Read
from lynx.review.session_exam import CHANGED, PAIRS, STATUSES, SessionExam
from lynx.text import inert
from lynx.waves.alerts import KINDS

URGENT = "URGENT"  # a reader's mark
BADGES = {URGENT: "#b3261e"} | {kind.name: "red" if kind.urgent else "orange" for kind in KINDS.values()}
COLUMNS = {
    "Exam": st.column_config.Column(width=60, alignment="left", pinned=True),
    "Alerts": st.column_config.MultiselectColumn(
        "Alerts (suspected)", options=list(BADGES), color=list(BADGES.values())
    ),
    "Audit flags": st.column_config.Column(width=560),
}
ROW_PX = 30
# Streamlit takes heights in pixels only, and the list should end where the window does.
FIT_CSS = "<style>div:has(> .st-key-worklist) { max-height: max(300px, 100vh - 275px) }</style>"


def wording(read: Read, labels: Labels) -> str:
    """A read in a few words. An unsure label has a question mark."""
    found = [_names(read.present, labels), *(f"{labels[key].short}?" for key in read.unsure)]
    said = "Unreadable" if read.unreadable else ", ".join(filter(None, found)) or _none(labels)
    return f"{said}. Also: {', '.join(map(OTHER_FINDINGS.__getitem__, read.other))}" if read.other else said


def _names(keys: Collection[str], labels: Labels) -> str:
    return ", ".join(labels[key].short for key in labels if key in keys) if keys else ""


def _none(labels: Labels) -> str:
    return (
        f"None of the {len(labels)}" if len(labels) > 1 else f"No {next(iter(labels.values())).in_sentence}"
    )


def table(person: Participant, can_read: bool) -> None:
    exams, oversees = person.worklist(), person.oversees
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    with bar:
        shown = _filtered(person, exams, oversees)
    numbers, signed = [exam.number for exam in shown], person.signed_numbers()
    open_rulings = {exam.number for exam in shown if exam.awaits_own_ruling}
    following = worklist.next_unsigned(numbers, None, signed - open_rulings)
    bar.button(
        "Adjudicate" if oversees else "Continue reading" if signed else "Start reading",
        type="primary",
        disabled=following is None or not can_read,
        on_click=place.start,
        args=(person, numbers, following),
    )
    facts = f"Showing {len(shown):,} of {len(exams):,} exams; you have signed {len(signed):,}."
    if changed := sum(exam.status == CHANGED for exam in exams):
        facts += f" **Signed exams with unsigned changes: {changed:,}.**"
    if any(exam.blind for exam in exams):
        facts += (
            " An exam's file, alerts and calls stay hidden, from the filters too, until you commit your read."
        )
    st.caption(f"{facts} Click a row to open it." if shown and can_read else facts)
    if (
        shown
        and (picked := _grid([row(exam, person.session.labels) for exam in shown])) is not None
        and can_read
    ):
        place.start(person, numbers, numbers[picked])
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


def _filtered(person: Participant, exams: Sequence[SessionExam], oversees: bool) -> list[SessionExam]:
    def kept(name: str, width_px: int = 230) -> dict[str, Any]:
        """So that the filters are still set after a visit to an exam."""
        return {
            "label": name,
            "key": f"{place.tab_key(person)}:{oversees}:{name}",
            "persist_state": "session",
            "width": width_px,
        }

    labels = person.session.labels
    unsettled = [worklist.UNSETTLED] if oversees and any(exam.needs_adjudication for exam in exams) else []
    pairs = [worklist.UNSETTLED, *PAIRS] if oversees else list(PAIRS[1:])
    selected = worklist.select(
        exams,
        warnings=st.multiselect(
            **kept("Warning", 190), options=list(worklist.WARNINGS), placeholder="Any or none"
        ),
        statuses=st.multiselect(**kept("Status"), options=STATUSES, placeholder="Any"),
        labels=st.multiselect(
            **kept("Label"),
            options=list(labels),
            format_func=lambda key: labels[key].short,
            placeholder="Any",
        ),
        disagreements=st.multiselect(
            **kept("Disagreement", 260), options=pairs, default=unsettled, placeholder="Any or none"
        ),
    )
    order = st.selectbox(**kept("Sort by", 150), options=list(worklist.ORDERS))
    return worklist.ordered(selected, order, labels)


def row(exam: SessionExam, labels: Labels) -> dict[str, object]:
    readings = [review for review in exam.others if review.role == READER]
    ruling = exam.adjudication and wording(exam.adjudication.read, labels)
    return {
        "Exam": exam.number,
        "Alerts": [URGENT] * exam.urgent + [alert["name"] for alert in exam.alerts],
        "Status": exam.status,
        "File": exam.file_name,
        "Your read": wording(exam.own.read, labels) if exam.own and exam.own.history else "",
        "Other readers": "; ".join(f"{review.reader}: {wording(review.read, labels)}" for review in readings),
        "Adjudication": f"Still open: {ruling}" if ruling and exam.needs_adjudication else ruling or "",
        "Model": _model(exam, labels),
        "Withheld": _withheld(exam, labels),
        "Reference": _reference(exam.reference, labels),
        "Disagreement": _names(worklist.disputed(exam), labels),
        "Study code": exam.code,
        "Audit flags": " ".join(worklist.flags(exam)),
    }


def _reference(known: dict[str, bool], labels: Labels) -> str:
    """A label that the data set leaves open is not an absent one."""
    none = _none(labels) if len(known) == len(labels) else f"None of the {len(known)} known"
    return (_names([label for label in known if known[label]], labels) or none) if known else ""


def _model(exam: SessionExam, labels: Labels) -> str:
    if exam.model is None:
        return "Hidden" if exam.blind else "Waiting"
    if exam.model.probabilities is None:
        return "Not scored"
    return _names(exam.model.calls, labels) or ("No call stands" if exam.model.withheld else _none(labels))


def _withheld(exam: SessionExam, labels: Labels) -> str:
    if not (exam.model and (scores := exam.model.probabilities)):
        return ""
    withheld = exam.model.withheld.items()
    return " ".join(f"{labels[key].short} {labels[key].percent(scores[key])}: {why}" for key, why in withheld)
