"""The Sessions page: the list of sessions, one session's worklist and summary, or the exam being read."""

import streamlit as st

from dashboard.cases import current_model
from dashboard.text import literal
from dashboard.views.session import form, home, identity, overview, place, reading
from dashboard.views.session.new import from_cohort
from lynx.errors import UnreadableFile
from lynx.review.database import StoreError
from lynx.review.desk import Desk
from lynx.review.names import Reader, Refused
from lynx.review.store import Store

__all__ = ["from_cohort", "page"]


def page() -> None:
    if (reader := identity.current_reader()) is None:
        return
    form.take_steps()
    place.show_notice()
    try:
        _show(Store(), reader)
    except StoreError as error:
        st.error(literal(error))
        st.button("Try again", type="primary")  # unlike a reload, this keeps what the tab has yet to save


def _show(store: Store, reader: Reader) -> None:
    session_id, number = place.enter()
    if session_id is None:
        home.show(store, reader)
        return
    fallback = None
    try:
        desk = Desk(store, session_id, reader, current_model().sha256)
        if number is None:
            overview.show(desk)
        else:
            fallback = session_id
            reading.show(desk, number)
    except (Refused, UnreadableFile) as gone:
        place.go(fallback, notice=str(gone))
        st.rerun()
