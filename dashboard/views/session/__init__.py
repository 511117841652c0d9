"""The Sessions page: the list of sessions, one session's worklist and summary, or the exam being read."""

import streamlit as st

from dashboard.text import literal
from dashboard.views.session import form, home, identity, overview, place, reading, scoring
from dashboard.views.session.new import from_cohort
from lynx.errors import UnreadableFile
from lynx.review.database import StoreError
from lynx.review.names import Reader, Refused
from lynx.review.participant import Participant
from lynx.review.store import SessionGone, Store

__all__ = ["from_cohort", "page"]


def page() -> None:
    if (reader := identity.current_reader()) is None:
        return
    form.take_steps()
    try:
        _show(Store(), reader)
    except StoreError as error:
        st.error(literal(error))
        st.button("Try again", type="primary")


def _show(store: Store, reader: Reader) -> None:
    session_id, number = place.enter()
    if session_id is None:
        home.show(store, reader)
        return
    try:
        person = Participant(store, session_id, reader)
        model = scoring.session_model(person)
        if number is None or isinstance(model, str):
            overview.show(person, model)
        else:
            reading.show(person, model, number)
    except (Refused, UnreadableFile) as gone:
        place.go(None if isinstance(gone, SessionGone) else session_id, notice=str(gone))
        st.rerun()
