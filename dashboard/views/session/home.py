"""The list of sessions, beside the form for a new one."""

from __future__ import annotations

import streamlit as st

from dashboard.cases import current_model
from dashboard.text import literal
from dashboard.views.session import confirm, exports, identity, new, place, scoring
from lynx.review.desk import Desk
from lynx.review.names import Reader
from lynx.review.store import Store

INTRODUCTION = """There is no session yet. A session is a worklist of exams, which you read in three steps:

1. **Read the trace blind**, and commit your first read.
2. **See the model's calls**, and test why it made them.
3. **Sign your final read.** Both reads are kept."""


def show(store: Store, reader: Reader) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Reading sessions", anchor=False)
        identity.badge(reader)
    listing, creating = st.columns([3, 2], gap="medium")
    with creating, st.container(border=True):
        new.form(store, reader)
    with listing:
        if not (sessions := store.sessions()):
            st.write(INTRODUCTION)
        for session in sessions:
            _card(Desk(store, session.id, reader, current_model().sha256))


def _card(desk: Desk) -> None:
    session = desk.session
    progress = desk.store.progress(session.id)
    facts = [
        f"You have signed {len(desk.signed_numbers()):,} of {progress.exams - progress.unreadable:,}",
        "blind first read" if session.blind else "model shown from the start",
        f"made {session.created_at[:10]} by {literal(session.maker.name)}",
    ]
    with st.container(border=True, key=f"session_card_{session.id}"):
        with st.container(horizontal=True, vertical_alignment="center"):
            with st.container(gap=None):
                st.write(f"**{literal(session.name)}**")
                st.caption(" · ".join(facts))
            if desk.may_delete and st.button("Delete", key=f"delete_{session.id}", type="tertiary"):
                _confirm_deletion(desk)
            st.button("Open", key=f"open_{session.id}", on_click=place.go, args=(session.id,))
        if progress.waiting:
            scoring.follow(desk)


@st.dialog("Delete this session?")
def _confirm_deletion(desk: Desk) -> None:
    with st.form("deletion", border=False, enter_to_submit=False):
        st.write(
            f"**{literal(desk.session.name)}** goes for good, with its stored signals and its reads, "
            "signed ones too. The original files, backups and exports are not touched."
        )
        typed_name = ""
        if count := desk.count_others_reviews():
            st.warning(f"Other people's reads that go with it: {count:,}.")
            typed_name = st.text_input("Type the session's name to delete them too")
        confirm.choice("Keep it", "Delete for good", lambda: _delete(desk, typed_name))


def _delete(desk: Desk, typed_name: str) -> None:
    desk.delete(typed_name)
    exports.discard(desk.session.id)
    place.go(notice="The session is deleted.")
