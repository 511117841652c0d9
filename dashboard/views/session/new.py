"""Making a session from a folder, from uploads, or from a selection on the Cohort page."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from dashboard import access
from dashboard.navigation import switch_to
from dashboard.text import literal
from dashboard.views.opening.files import folder_sources, uploaded_sources
from dashboard.views.session import place
from lynx.datasets import Entry, open_dataset
from lynx.errors import LynxError
from lynx.review import intake
from lynx.review.names import MAX_NAME_CHARS, Reader
from lynx.review.store import Candidate, Store

# Takes the size of the sample to draw; for loose files, also `lynx.read`'s options.
Lister = Callable[..., list[Candidate]]


def from_cohort(dataset: str | Path, entries: Sequence[Entry], labels: np.ndarray) -> None:
    """Go to the Sessions page to make a session of these exams. `labels` (exams, 6) are their reference."""
    st.session_state["session_selection"] = [
        intake.from_entry(dataset, entry, row) for entry, row in zip(entries, labels, strict=True)
    ]
    switch_to("sessions")


def form(store: Store, reader: Reader) -> None:
    st.markdown("##### New session")
    sources = {
        "Folder": _folder,
        "Upload": _upload,
        "Labelled data set": _dataset,
        "Teaching cases": _teaching,
    }
    if "session_selection" in st.session_state:
        sources = {"Cohort": _cohort, **sources}
    source = sources[st.segmented_control("Exams from", sources, default=next(iter(sources)), required=True)]
    with st.form("new_session", border=False):
        list_exams = source()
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
            options = _read_options() if source in (_folder, _upload) else {}
        if not st.form_submit_button("Create session", type="primary"):
            return
    try:
        with st.spinner("Listing the exams"):
            session = intake.create_session(store, name, reader, list_exams(count, **options), blind)
    except LynxError as error:
        st.error(literal(error))
        return
    st.session_state.pop("session_selection", None)
    place.go(session.id)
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


def _cohort() -> Lister:
    selection = st.session_state["session_selection"]
    st.write(f"Exams selected on the Cohort page: **{len(selection):,}**")
    return partial(intake.sample, selection)


def _teaching() -> Lister:
    st.write("Synthetic ECGs from the project's simulator, to try a session with.")
    return lambda count: intake.sample(intake.teaching_candidates(), count)


def _folder() -> Lister:
    typed = st.text_input("Folder or ZIP file")
    return lambda count, **options: [
        intake.from_source(source, **options) for source in intake.sample(folder_sources(typed), count)
    ]


def _upload() -> Lister:
    files = st.file_uploader("ECG files", accept_multiple_files=True)

    def read(count: int | None, **options: Any) -> list[Candidate]:
        try:
            sources = intake.sample(uploaded_sources(files, "session_uploads"), count)
            return [intake.from_upload(source, **options) for source in sources]
        finally:
            uploaded_sources([], "session_uploads")  # removes the temporary copies

    return read


def _dataset() -> Lister:
    hint = "PTB-XL, CODE, a PhysioNet Challenge folder or a manifest. Its labels become the reference."
    typed = st.text_input("Data set folder or manifest", help=hint).strip()

    def listed(count: int | None) -> list[Candidate]:
        if not typed:
            raise LynxError("Enter the data set's folder, or a manifest.")
        path = access.allowed_folder(typed)
        entries = intake.sample(open_dataset(path), count)
        access.require_allowed(entry.path for entry in entries)
        return [intake.from_entry(path, entry) for entry in entries]

    return listed
