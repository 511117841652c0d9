"""Making a session from a folder, from uploads, or from a selection on the Cohort page."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import streamlit as st

from dashboard import access, models
from dashboard.navigation import switch_to
from dashboard.text import literal
from dashboard.views import model_dialog
from dashboard.views.opening.files import folder_sources, uploaded_sources
from dashboard.views.session import place
from lynx.datasets import Entry, open_dataset
from lynx.errors import LynxError
from lynx.labels import LABELS, Labels
from lynx.readers import typed_path
from lynx.review import intake
from lynx.review.names import MAX_NAME_CHARS, Reader
from lynx.review.scoring import described
from lynx.review.session import Candidate
from lynx.review.store import Store
from lynx.text import listing


@dataclass(frozen=True)
class Wanted:
    labels: Labels
    count: int | None = None  # the size of the sample to draw
    options: dict[str, Any] = field(default_factory=dict)  # `lynx.read`'s, for loose files


class Found(NamedTuple):
    candidates: list[Candidate]
    notes: Sequence[str] = ()  # what the session's maker should know of them


class Selection(NamedTuple):
    candidates: list[Candidate]
    labels: list[str]
    model_path: Path | None


Lister = Callable[[Wanted], Found]


def from_cohort(
    dataset: str | Path,
    entries: Sequence[Entry],
    reference: np.ndarray,
    *,
    labels: Iterable[str] = LABELS,
    model_path: Path | None = None,
    fs: int | None = None,
) -> None:
    """Go to the Sessions page to make a session of these exams. `reference` is (exams, labels)."""
    keys = list(labels)
    candidates = [
        intake.with_reference(intake.from_entry(dataset, entry, fs), keys, row)
        for entry, row in zip(entries, reference, strict=True)
    ]
    st.session_state["session_selection"] = Selection(candidates, keys, model_path)
    switch_to("sessions")


def form(store: Store, reader: Reader) -> None:
    st.markdown("##### New session")
    sources = {
        "Folder": _folder,
        "Upload": _upload,
        "Labelled data set": _dataset,
        "Teaching cases": _teaching,
    }
    if selection := st.session_state.get("session_selection"):
        sources = {"Cohort": _cohort, **sources}
    proposed = selection.model_path if selection else models.current_path()
    model_path = model_dialog.chooser(f"new_session:{proposed}", proposed)
    source = sources[st.pills("Exams from", sources, default=next(iter(sources)), required=True)]
    with st.form("new_session", border=False):
        find = source()
        name = st.text_input(
            "Session name",
            f"Reading of {date.today():%Y-%m-%d}",
            max_chars=MAX_NAME_CHARS,
            help="Every reader sees it, so it should not hint at the diagnoses.",
        )
        blind = st.toggle(
            "Blind first read",
            value=True,
            help="The model, the alerts, the cart's statement, the reference and the file's name stay hidden "
            "until the reader commits. The exams are shuffled.",
        )
        with st.expander("More options"):
            count = st.number_input(
                "Draw this many exams at random", 1, intake.MAX_EXAMS, None, placeholder="All"
            )
            study = st.text_input(
                "Study code",
                max_chars=intake.MAX_STUDY_CHARS,
                help="With AUDIT, exports call the exams AUDIT-0001, AUDIT-0002 and so on. Without it, "
                "they use the manifest's id, or a short hash of the signal.",
            )
            options = _read_options() if source in (_folder, _upload) else {}
        if not st.form_submit_button("Create session", type="primary", disabled=model_path is None):
            return
    try:
        with st.spinner("Listing the exams"):
            model = described(models.load(model_path), model_path)
            found = find(Wanted(model.labels, count, options))
            session = intake.create_session(store, name, reader, found.candidates, blind, model, study)
    except LynxError as error:
        st.error(literal(error))
        return
    st.session_state.pop("session_selection", None)
    place.go(session.id, notice=" ".join(filter(None, found.notes)))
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
    selection: Selection = st.session_state["session_selection"]
    st.write(f"Exams selected on the Cohort page: **{len(selection.candidates):,}**")
    st.caption("The Cohort page takes up the conclusions of blind sessions.")

    def find(wanted: Wanted) -> Found:
        if not set(selection.labels) <= set(wanted.labels):
            raise LynxError(
                f"Choose a model that has the labels of this selection: {listing(selection.labels)}."
            )
        return Found(intake.sample(selection.candidates, wanted.count))

    return find


def _teaching() -> Lister:
    st.write("Synthetic ECGs from the project's simulator, to try a session with.")
    return lambda wanted: Found(intake.sample(intake.teaching_candidates(wanted.labels), wanted.count))


def _folder() -> Lister:
    typed = st.text_input("Folder or ZIP file")

    def find(wanted: Wanted) -> Found:
        listed = folder_sources(typed)
        sources = intake.sample(listed, wanted.count)
        return Found([intake.from_source(source, **wanted.options) for source in sources], listed.notes)

    return find


def _upload() -> Lister:
    files = st.file_uploader("ECG files", accept_multiple_files=True)

    def find(wanted: Wanted) -> Found:
        try:
            listed = uploaded_sources(files, "session_uploads")
            sources = intake.sample(listed, wanted.count)
            return Found([intake.from_upload(source, **wanted.options) for source in sources], listed.notes)
        finally:
            uploaded_sources([], "session_uploads")  # removes the temporary copies

    return find


def _dataset() -> Lister:
    hint = "PTB-XL, CODE, a PhysioNet Challenge folder or a manifest. Its labels become the reference."
    typed = st.text_input("Data set folder or manifest", help=hint).strip()

    def find(wanted: Wanted) -> Found:
        if not typed:
            raise LynxError("Enter the data set's folder, or a manifest.")
        path = access.allowed_folder(typed_path(typed))
        dataset = open_dataset(path, labels=wanted.labels)
        entries = intake.sample(dataset, wanted.count)
        access.require_allowed(entry.path for entry in entries)
        return Found([intake.from_entry(path, entry) for entry in entries], dataset.notes)

    return find
