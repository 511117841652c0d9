"""A session's model and the progress of its scoring. Showing that is also what resumes it after a restart."""

from __future__ import annotations

from pathlib import Path

import streamlit as st

from dashboard import models
from dashboard.pacing import give_way
from dashboard.text import literal
from dashboard.views import model_dialog
from dashboard.views.session import confirm
from lynx.errors import LynxError
from lynx.model.interface import Model
from lynx.review.participant import Participant
from lynx.review.scoring import adopt, keep_scoring, require_labels
from lynx.review.store import SessionGone
from lynx.support.jobs import Job
from lynx.text import listing


def model_path(person: Participant) -> Path | None:
    """A session that the first release made has no model of its own, until it is opened.

    It then takes the one that the tab has chosen, or else that release's.
    """
    chosen = person.session.model
    return chosen.file if chosen.sha256 else models.current_path() or chosen.file


def session_model(person: Participant) -> Model | str:
    """The model, or why it cannot be used."""
    try:
        model = models.load(path := model_path(person))
        require_labels(person.session, model)
    except LynxError as error:
        return str(error)
    person.session = adopt(person.store, person.session, model, path)  # its file may have changed
    return model


def waiting(person: Participant) -> bool:
    return person.store.progress(person.session.id, person.session.model.key).waiting > 0


def resume(person: Participant, model: Model, retry: bool = False) -> Job[None]:
    return keep_scoring(person.store, person.session, model, retry=retry, pause=give_way)


@st.fragment(run_every=2)
def follow(person: Participant, model: Model, then_rerun: bool = False) -> None:
    """A rerun shows the last scores, but it would also close a dialog."""
    try:
        key = person.store.session(person.session.id).model.key
    except SessionGone:
        st.rerun()
    progress = person.store.progress(person.session.id, key)
    if not progress.waiting:
        if then_rerun:
            st.rerun()
        return
    job = resume(person, model)
    if job.problem and not job.is_alive():
        st.error(f"Scoring has stopped. {literal(job.problem)}")
        if st.button("Resume scoring", key=f"resume_{person.session.id}"):
            resume(person, model, retry=True)
    else:
        done = progress.exams - progress.waiting
        st.progress(
            done / progress.exams, f"Scoring: {done:,} of {progress.exams:,}. You can read meanwhile."
        )


@st.dialog("This session's model")
def choose_model(person: Participant) -> None:
    st.write(
        f"Every reader is shown this model. Its labels must be {literal(listing(person.session.labels))}. "
        "The exams are scored again, and signed reads keep the results that their readers saw."
    )
    path = model_dialog.chooser(f"session_model:{person.session.id}", model_path(person))

    def change() -> None:
        adopt(person.store, person.session, models.load(path), path)

    if path:
        with st.form("session_model", border=False):
            confirm.choice("Use this model", change, "Cancel")
