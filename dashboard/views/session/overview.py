"""One session: its worklist, and its summary."""

import streamlit as st

from dashboard.text import literal
from dashboard.views.session import identity, place, scoring, summary, worklist
from lynx.model.interface import Model
from lynx.review.intake import retry_unreadable
from lynx.review.participant import Participant


def show(person: Participant, model: Model | str) -> None:
    """`model` may be why there is none. What has been read can still be looked up and exported."""
    lacks_model = isinstance(model, str)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Sessions", icon=":material/arrow_back:", type="tertiary", on_click=place.go)
        st.subheader(literal(person.session.name), anchor=False)
        identity.badge(person.reader, adjudicating=person.oversees)
        label = "Choose the model" if lacks_model else f"Model: {literal(person.session.model.name)}"
        if not (lacks_model or person.is_maker):
            st.caption(label, width="content")
        elif st.button(label):
            scoring.choose_model(person)
    # These keep their slot when they go, or the tabs would be drawn anew and close whatever is open in them.
    remarks = st.container()
    listing, summing = st.tabs(["Worklist", "Summary and export"], key="session_tab", on_change="rerun")
    with remarks:
        place.show_notice()
        if isinstance(model, str):
            st.error(f"Nobody can read in this session until its model is chosen again. {literal(model)}")
        elif scoring.waiting(person):
            scoring.follow(person, model, then_rerun=bool(listing.open))
    if listing.open:
        with listing:
            with st.container():
                _unreadable(person)
            worklist.table(person, can_read=not lacks_model)
    else:
        with summing:
            summary.panel(person, can_print=not lacks_model)


def _unreadable(person: Participant) -> None:
    if not (items := person.unreadable()):
        return
    with st.expander(f"Files that could not be read: {len(items):,}", icon=":material/warning:"):
        st.text("\n".join(f"{item.name}: {item.problem}" for item in items))
        if any(item.origin for item in items):
            st.button("Try them again", on_click=retry_unreadable, args=(person.store, person.session.id))
        else:
            st.caption("Uploads are not kept. Mend these files, and upload them to a new session.")
