"""Where the reader is, kept in the address so that a refresh returns there: a random id and a number."""

from __future__ import annotations

import streamlit as st

from lynx.review.desk import Desk


def current() -> tuple[str | None, int | None]:
    number = st.query_params.get("exam", "")
    return st.query_params.get("session"), int(number) if number.isdecimal() and len(number) < 9 else None


def go(session_id: str | None = None, number: int | None = None, notice: str | None = None) -> None:
    place = {"session": session_id, "exam": number}
    st.query_params.from_dict({key: str(value) for key, value in place.items() if value is not None})
    if notice:
        st.session_state["session_notice"] = notice


def seat(desk: Desk) -> str:
    """Names what a tab remembers for one person in one session, so that the next person inherits nothing."""
    return f"{desk.session.id}:{desk.reader.key}"


def start(desk: Desk, numbers: list[int], number: int) -> None:
    """Read `number`, and then the others in this order."""
    st.session_state["session_queue"] = seat(desk), numbers
    go(desk.session.id, number)


def queue(desk: Desk) -> list[int]:
    """The order that the worklist had, without the exams whose files have since proved unreadable."""
    readable = desk.store.readable_numbers(desk.session.id)
    owner, numbers = st.session_state.get("session_queue", (None, None))
    if owner != seat(desk):
        disputed = (
            [file.number for file in desk.worklist() if file.needs_adjudication] if desk.oversees else []
        )
        numbers = disputed or readable
        st.session_state["session_queue"] = seat(desk), numbers
    return list(filter(set(readable).__contains__, numbers))
