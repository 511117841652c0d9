"""The list of sessions, beside the form for a new one."""

from __future__ import annotations

import streamlit as st

from dashboard.text import literal
from dashboard.views.session import confirm, identity, new, place, scoring
from lynx.review.names import Reader
from lynx.review.participant import Participant
from lynx.review.store import Store

INTRODUCTION = """There is no session yet. A session is a worklist of exams, which you read in three steps:

1. **Read the trace blind**, and commit your first read.
2. **See the model's calls**, and test why it made them.
3. **Sign your final read.** Both reads are kept."""


def show(store: Store, reader: Reader) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Reading sessions", anchor=False)
        identity.badge(reader)
    with st.container():
        place.show_notice()
    listing, creating = st.columns([3, 2], gap="medium")
    with creating, st.container(border=True):
        new.form(store, reader)
    with listing:
        if not (sessions := store.sessions()):
            st.write(INTRODUCTION)
        for session in sessions:
            _card(Participant(store, session.id, reader))


def _card(person: Participant) -> None:
    session = person.session
    progress = person.store.progress(session.id, session.model.key)
    facts = [
        f"You have signed {len(person.signed_numbers()):,} of {progress.exams - progress.unreadable:,}",
        "blind first read" if session.blind else "model shown from the start",
        *([f"model {literal(session.model.name)}"] if session.model.name else []),
        f"made {session.created_at[:10]} by {literal(session.maker.name)}",
    ]
    with st.container(border=True, key=f"session_card_{session.id}"):
        with st.container(horizontal=True, vertical_alignment="center"):
            with st.container(gap=None):
                st.write(f"**{literal(session.name)}**")
                st.caption(" · ".join(facts))
            if person.is_maker and st.button("Delete", key=f"delete_{session.id}", type="tertiary"):
                _confirm_deletion(person)
            st.button("Open", key=f"open_{session.id}", on_click=place.go, args=(session.id,))
        if session.model.sha256 and progress.waiting:
            if isinstance(model := scoring.session_model(person), str):
                st.caption("Scoring waits for its model. Open the session to choose it again.")
            else:
                scoring.follow(person, model)


@st.dialog("Delete this session?")
def _confirm_deletion(person: Participant) -> None:
    with st.form("deletion", border=False, enter_to_submit=False):
        st.write(
            f"**{literal(person.session.name)}** goes for good, with its stored signals and its reads, "
            "signed ones too. The original files, backups and exports are not touched."
        )
        typed_name = ""
        if count := person.count_others_reviews():
            st.warning(f"Other people's reads that go with it: {count:,}.")
            typed_name = st.text_input("Type the session's name to delete them too")
        confirm.choice("Delete for good", lambda: _delete(person, typed_name), "Keep it")


def _delete(person: Participant, typed_name: str) -> None:
    person.delete(typed_name)
    place.go(notice="The session is deleted.")
