"""Where the reader is, kept in the address so that a refresh returns there: a random id and a number."""

from __future__ import annotations

from dataclasses import dataclass

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from dashboard.text import literal
from lynx.review.participant import Participant

Place = tuple[str | None, int | None]  # a session, and an exam in it


@dataclass
class _Move:
    """A rerun brings the browser's address along, and one that crossed a move on its way must not undo it."""

    left: Place
    reached: Place
    shown: bool = False  # from then on, an address is the browser's own


def current() -> Place:
    move = st.session_state.get("session_move")
    return move.reached if move and _address() == move.left else _address()


def enter() -> Place:
    """The place to draw. For the page to call once in each run."""
    if move := st.session_state.get("session_move"):
        run = get_script_run_ctx()
        if (run and run.is_history_navigation) or (move.shown and _address() != move.left):
            del st.session_state["session_move"]
        elif _address() == move.left:
            _set_address(*move.reached)
        move.shown = True
    return _address()


def go(session_id: str | None = None, number: int | None = None, notice: str | None = None) -> None:
    left = _address()
    # Only an exam's screen reruns unprompted, and the header's link must still lead to the list.
    st.session_state["session_move"] = _Move(left, (session_id, number)) if left[1] else None
    _set_address(session_id, number)
    st.session_state["session_notice"] = (session_id, number), notice


def show_notice() -> None:
    """It stays until the reader moves on, because they may have been looking elsewhere."""
    where, notice = st.session_state.get("session_notice", (None, None))
    if notice and where == _address():
        st.info(literal(notice))


def _address() -> Place:
    number = st.query_params.get("exam", "")
    return st.query_params.get("session"), int(number) if number.isdecimal() and len(number) < 9 else None


def _set_address(session_id: str | None, number: int | None) -> None:
    place = {"session": session_id, "exam": number}
    st.query_params.from_dict({key: str(value) for key, value in place.items() if value is not None})


def tab_key(person: Participant) -> str:
    """Names what a tab remembers for one person in one session, so that the next person inherits nothing."""
    return f"{person.session.id}:{person.reader.key}"


def exam_key(person: Participant, number: int) -> str:
    return f"{tab_key(person)}:{number}"


def start(person: Participant, numbers: list[int], number: int) -> None:
    """Read `number`, and then the others in this order."""
    st.session_state["session_queue"] = tab_key(person), numbers
    go(person.session.id, number)


def queue(person: Participant) -> list[int]:
    """The order that the worklist had, without the exams whose files have since proved unreadable."""
    readable = person.store.readable_numbers(person.session.id)
    owner, numbers = st.session_state.get("session_queue", (None, None))
    if owner != tab_key(person):
        exams = person.worklist() if person.oversees else []
        numbers = [exam.number for exam in exams if exam.needs_adjudication] or readable
        st.session_state["session_queue"] = tab_key(person), numbers
    return list(filter(set(readable).__contains__, numbers))
