"""Making a session from a folder, from uploads, or from a selection on the Cohort page."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from dashboard.access import allowed_folder
from dashboard.navigation import switch_to
from dashboard.text import literal
from dashboard.views import session_place
from dashboard.views.cohort_source import require_allowed
from dashboard.views.opening_files import folder_sources, uploaded_sources
from lynx.datasets import Entry, open_dataset
from lynx.errors import LynxError
from lynx.review import intake
from lynx.review.record import MAX_NAME_CHARS
from lynx.review.store import Candidate, Store

COHORT, FOLDER, UPLOAD = "Cohort", "Folder", "Upload"
DATASET, TEACHING = "Labelled data set", "Teaching cases"


def from_cohort(dataset: str | Path, entries: Sequence[Entry], labels: np.ndarray | None = None) -> None:
    """Go to the Sessions page to make a session of these exams. `labels` (exams, 6) are their reference."""
    rows = [None] * len(entries) if labels is None else labels
    st.session_state["session_selection"] = [
        intake.from_entry(dataset, entry, row) for entry, row in zip(entries, rows, strict=True)
    ]
    switch_to("sessions")


def form(store: Store) -> None:
    st.markdown("##### New session")
    selection = st.session_state.get("session_selection")
    kinds = [COHORT] * bool(selection) + [FOLDER, UPLOAD, DATASET, TEACHING]
    kind = st.segmented_control("Exams from", kinds, default=kinds[0], required=True)
    with st.form("new_session", border=False):
        folder, uploads, options = "", [], {}
        if kind == COHORT:
            st.write(f"Exams selected on the Cohort page: **{len(selection or ()):,}**")
        elif kind == TEACHING:
            st.write("Synthetic ECGs from the project's simulator, to try a session with.")
        elif kind == FOLDER:
            folder = st.text_input("Folder or ZIP file")
        elif kind == DATASET:
            hint = (
                "PTB-XL, CODE, a PhysioNet Challenge folder or a manifest. Its labels become the reference."
            )
            folder = st.text_input("Data set folder or manifest", help=hint)
        else:
            uploads = st.file_uploader("ECG files", accept_multiple_files=True)
        name = st.text_input(
            "Session name",
            f"Reading of {date.today():%Y-%m-%d}",
            max_chars=MAX_NAME_CHARS,
            help="Every reader sees it, so it should not hint at the diagnoses.",
        )
        blind = st.toggle(
            "Blind first read",
            value=True,
            help="The model, the reference and the file's name stay hidden until the reader commits. "
            "The exams are shuffled.",
        )
        with st.expander("More options"):
            count = st.number_input(
                "Draw this many exams at random", 1, intake.MAX_EXAMS, None, placeholder="All"
            )
            if kind in (FOLDER, UPLOAD):
                options = _read_options()
        if not st.form_submit_button("Create session", type="primary"):
            return
    try:
        with st.spinner("Listing the exams"):
            if kind == COHORT:
                candidates = intake.sample(selection or (), count)
            elif kind == FOLDER:
                sources = intake.sample(folder_sources(folder), count)
                candidates = [intake.from_source(source, **options) for source in sources]
            elif kind == TEACHING:
                candidates = intake.sample(intake.teaching_candidates(), count)
            elif kind == DATASET:
                candidates = _from_dataset(folder, count)
            else:
                sources = intake.sample(uploaded_sources(uploads, "session_uploads"), count)
                candidates = [intake.from_upload(source, **options) for source in sources]
                uploaded_sources([], "session_uploads")  # removes the temporary copies
            session = intake.create_session(store, name, candidates, blind)
    except LynxError as error:
        st.error(literal(error))
        return
    st.session_state.pop("session_selection", None)
    session_place.go(session.id)
    st.rerun()


def _read_options() -> dict[str, Any]:
    st.caption("Only for files that do not state them, such as bare CSV or NumPy arrays:")
    with st.container(horizontal=True):
        options = {
            "fs": st.number_input("Rate (Hz)", min_value=1.0, value=None, format="%g"),
            "unit": st.text_input("Unit", placeholder="mV or uV"),
            "leads": st.text_input("Lead order", placeholder="standard"),
        }
    return {name: value for name, value in options.items() if value}


def _from_dataset(text: str, count: int | None) -> list[Candidate]:
    if not text.strip():
        raise LynxError("Enter the data set's folder, or a manifest.")
    path = allowed_folder(text.strip())
    entries = intake.sample(open_dataset(path), count)
    require_allowed(entries)
    return [intake.from_entry(path, entry) for entry in entries]
