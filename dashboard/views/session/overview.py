"""One session: its worklist, and its summary."""

import streamlit as st

from dashboard.text import literal
from dashboard.views.session import identity, place, scoring, summary, worklist
from lynx.review.desk import Desk
from lynx.review.intake import retry_unreadable


def show(desk: Desk) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Sessions", icon=":material/arrow_back:", type="tertiary", on_click=place.go)
        st.subheader(literal(desk.session.name), anchor=False)
        identity.badge(desk.reader, adjudicating=desk.oversees)
    # The bar keeps its slot when it goes, or the tabs would be drawn anew and close whatever is open in them.
    bar = st.container()
    listing, summing = st.tabs(["Worklist", "Summary and export"], key="session_tab", on_change="rerun")
    if desk.store.progress(desk.session.id, desk.model_sha256).waiting:
        with bar:
            scoring.follow(desk, then_rerun=bool(listing.open))
    if listing.open:
        with listing:
            with st.container():
                _unreadable(desk)
            worklist.table(desk)
    else:
        with summing:
            summary.panel(desk)


def _unreadable(desk: Desk) -> None:
    if problems := desk.unreadable():
        with st.expander(f"Files that could not be read: {len(problems):,}", icon=":material/warning:"):
            st.text("\n".join(f"{name}: {problem}" for name, problem in problems))
            st.button("Try them again", on_click=retry_unreadable, args=(desk.store, desk.session.id))
