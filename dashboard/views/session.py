"""The Sessions page: the list of sessions, one session's worklist and summary, or the exam being read."""

from __future__ import annotations

import streamlit as st

from dashboard.cases import current_model
from dashboard.pacing import give_way
from dashboard.text import literal
from dashboard.views import session_new, session_place, session_read, session_summary, session_worklist
from dashboard.views.session_confirm import choice
from dashboard.views.session_identity import current_reader, reader_badge
from lynx.errors import LynxError
from lynx.review.desk import Desk
from lynx.review.intake import retry_unreadable
from lynx.review.record import Reader, Refused
from lynx.review.scoring import keep_scoring
from lynx.review.store import Session, Store

POLL_S = 2


def page() -> None:
    store = Store()
    reader = current_reader()
    if reader is None:
        return
    session_id, number = session_place.current()
    if notice := st.session_state.pop("session_notice", None):
        st.toast(literal(notice))
    if session_id is None:
        _home(store, reader)
        return
    try:
        desk = Desk(store, session_id, reader, current_model().sha256)
    except Refused as gone:
        session_place.go(notice=str(gone))
        st.rerun()
    if number is None:
        _session(desk)
    else:
        session_read.screen(desk, number)


def _home(store: Store, reader: Reader) -> None:
    sessions = store.sessions()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Reading sessions", anchor=False)
        reader_badge(reader)
    listing, creating = st.columns([3, 2], gap="medium")
    with creating, st.container(border=True):
        session_new.form(store)
    with listing:
        if not sessions:
            st.write(
                "There is no session yet. A session is a worklist of exams, which you read in three steps:"
            )
            st.write(
                "1. **Read the trace blind**, and commit your first read.\n"
                "2. **See the model's calls**, and test why it made them.\n"
                "3. **Sign your final read.** Both reads are kept."
            )
        for session in sessions:
            _card(store, session, reader)


def _card(store: Store, session: Session, reader: Reader) -> None:
    progress = store.progress(session.id)
    signed = len(store.signed_numbers(session.id, reader))
    facts = [
        f"You have signed {signed:,} of {progress.exams - progress.unreadable:,}",
        "blind first read" if session.blind else "model shown from the start",
        f"created {session.created_at[:10]}",
    ]
    with st.container(border=True, key=f"session_card_{session.id}"):
        with st.container(horizontal=True, vertical_alignment="center"):
            with st.container(gap=None):
                st.write(f"**{literal(session.name)}**")
                st.caption(" · ".join(facts))
            st.button("Open", key=f"open_{session.id}", on_click=session_place.go, args=(session.id,))
            if st.button("Delete", key=f"delete_{session.id}", type="tertiary"):
                _confirm_deletion(store, session)
        if progress.waiting:
            _progress(store, session, None)


def _session(desk: Desk) -> None:
    store, session = desk.store, desk.session
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Sessions", icon=":material/arrow_back:", type="tertiary", on_click=session_place.go)
        st.subheader(literal(session.name), anchor=False)
        reader_badge(desk.reader, adjudicating=desk.oversees)
    if store.progress(session.id, desk.model_sha256).waiting:
        _progress(store, session, desk.model_sha256)
    files = desk.worklist()
    worklist, summary = st.tabs(["Worklist", "Summary and export"], key="session_tab", on_change="rerun")
    if worklist.open:
        with worklist:
            session_worklist.table(desk, files)
            _unreadable(desk)
    if summary.open:
        with summary:
            session_summary.panel(desk, files)


@st.fragment(run_every=POLL_S)
def _progress(store: Store, session: Session, model_sha256: str | None) -> None:
    """Also what resumes the work after a restart."""
    try:
        progress = store.progress(session.id, model_sha256)
    except LynxError as error:
        st.error(literal(error))
        return
    if not progress.waiting:
        st.rerun()
    job = keep_scoring(store, session.id, current_model(), pause=give_way)
    if job.error and not job.is_alive():
        st.error(f"Scoring has stopped. {literal(job.error)}")
        if st.button("Resume scoring", key=f"resume_{session.id}"):
            keep_scoring(store, session.id, current_model(), retry=True, pause=give_way)
        return
    done = progress.exams - progress.waiting
    st.progress(done / progress.exams, f"Scoring: {done:,} of {progress.exams:,}. You can read meanwhile.")


def _unreadable(desk: Desk) -> None:
    if not (problems := desk.unreadable()):
        return
    with st.expander(f"Files that could not be read: {len(problems):,}", icon=":material/warning:"):
        st.text("\n".join(f"{name}: {problem}" for name, problem in problems))
        st.button("Try them again", on_click=retry_unreadable, args=(desk.store, desk.session.id))


@st.dialog("Delete this session?")
def _confirm_deletion(store: Store, session: Session) -> None:
    st.write(
        f"**{literal(session.name)}** goes for good, with its stored signals and the reads of "
        "every reader, signed ones too. The original files, backups and exports are not touched."
    )

    def delete() -> None:
        store.delete_session(session.id)
        session_place.go(notice="The session is deleted.")

    choice("Keep it", "Delete for good", delete)
