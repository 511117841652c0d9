"""Choosing exams, and reading the chosen one."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from dashboard.navigation import Openable
from dashboard.text import literal
from dashboard.views.opening_files import folder_sources, hand_over, uploaded_sources
from lynx.errors import LynxError
from lynx.exam import WINDOW_S, Exam
from lynx.readers import MissingDetails, Source, find_exams

FORMATS = (
    "DICOM, GE MUSE or CardioSoft XML, Philips XML, HL7 aECG, SCP-ECG, EDF, CODE HDF5, NumPy, CSV, "
    "WFDB (the .hea together with its .dat or .mat), or a ZIP of these."
)
STEP_S = 5
FILES_TO_TRY = 5


@dataclass
class _Choices:
    """What this tab's reader has said about the exams of one list."""

    start_s: dict[Source, float] = field(default_factory=dict)
    details: dict[Source, dict[str, Any]] = field(default_factory=dict)
    shared_details: dict[str, Any] = field(default_factory=dict)
    shown: tuple[Openable, dict[str, Any], Exam] | None = None


def _choices() -> _Choices:
    return st.session_state.setdefault("opening_choices", _Choices())


def picker() -> list[Source] | None:
    """The ways to open exams. Returns them on the run in which the reader has chosen some."""
    sources = None
    for offer in (_upload, _typed_path, _sample):
        try:
            sources = sources or offer()
        except LynxError as error:
            st.error(literal(error))
    if sources:
        st.session_state["opening_choices"] = _Choices()
        hand_over("opening_staged", "opening_upload")  # the exams on screen kept their files until now
        # The next dialog gets an empty uploader.
        st.session_state["opening_round"] = st.session_state.get("opening_round", 0) + 1
    return sources


def _upload() -> list[Source] | None:
    key = f"opening_uploader_{st.session_state.get('opening_round', 0)}"
    files = st.file_uploader("Upload ECG files", accept_multiple_files=True, key=key)
    st.caption(FORMATS)
    return _unless_all_unreadable(uploaded_sources(files, "opening_staged"))


def _typed_path() -> list[Source] | None:
    with st.form("opening_folder", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        text = st.text_input(
            "Or open a folder or a file", placeholder="Its path on the computer that runs LYNX-ECG"
        )
        submitted = st.form_submit_button("Open")
    return _unless_all_unreadable(folder_sources(text)) if submitted else None


def _sample() -> list[Source] | None:
    from lynx.datasets import sample  # its HTTP client is not needed for the first screen

    st.divider()
    clicked = st.button(f"Download {len(sample.LABELS_BY_ID)} real exams", icon=":material/download:")
    st.caption(f"All six labels, about 5 MB, fetched once and kept. {literal(sample.CREDIT)}")
    if not clicked:
        return None
    bar = st.progress(0.0, "Contacting PhysioNet")
    try:
        folder = sample.download_sample(
            progress=lambda done, total: bar.progress(done / total, f"{done} of {total} exams")
        )
    finally:
        bar.empty()
    return find_exams(folder)


def _unless_all_unreadable(sources: list[Source]) -> list[Source] | None:
    """The dialog stays open on a mistake that can be mended in it, such as a header without its signals."""
    problems = []
    for source in sources[:FILES_TO_TRY]:
        try:
            source.read()
        except MissingDetails:
            return sources
        except LynxError as error:
            problems.append(f"{source.name}: {error}")
        else:
            return sources
    if len(sources) > FILES_TO_TRY:
        return sources
    for problem in problems:
        st.error(literal(problem))
    return None


def read(source: Openable) -> Exam | None:
    """The exam, the same object on each run. None while the page asks for what its file does not state."""
    choices = _choices()
    options = _options(source) if isinstance(source, Source) else {}
    if choices.shown and choices.shown[:2] == (source, options):
        return choices.shown[2]
    try:
        exam = source.read(**options)
    except LynxError:
        if not isinstance(source, Source) or not (lack := _lack(source)):
            raise
        _ask(source, lack)
        return None
    choices.shown = source, options, exam
    return exam


def _options(source: Source) -> dict[str, Any]:
    choices = _choices()
    if source not in choices.details and choices.shared_details:
        lack = _lack(source)
        choices.details[source] = {
            k: v for k, v in choices.shared_details.items() if lack and k in lack.missing
        }
    return choices.details.get(source, {}) | {"start_s": choices.start_s.get(source, 0.0)}


def _lack(source: Source) -> MissingDetails | None:
    try:
        source.read()
    except MissingDetails as lack:
        return lack
    except LynxError:
        return None
    return None


def _ask(source: Source, lack: MissingDetails) -> None:
    from dashboard.views.opening_details import ask  # draws with Plotly, which few files need

    if answer := ask(source, lack):
        choices = _choices()
        choices.details[source] = answer.details
        choices.shared_details = answer.details if answer.for_all else {}
        st.rerun()


def window_picker(source: Openable, exam: Exam) -> None:
    """Where the window of a long record starts, and a way back to the details that the reader gave."""
    if not isinstance(source, Source):
        return
    choices = _choices()
    if (exam.record_duration_s or 0) >= WINDOW_S + 1:
        key = f"opening_start_{source.location}"
        st.session_state[key] = round(choices.start_s.get(source, 0))
        st.markdown("From second", width="content")
        st.number_input(
            "Window starts at second",
            min_value=0,
            max_value=math.floor((exam.record_duration_s or 0) - STEP_S),
            step=STEP_S,
            key=key,
            on_change=lambda: choices.start_s.update({source: float(st.session_state[key] or 0)}),
            label_visibility="collapsed",
            width=130,
        )
    if choices.details.get(source):
        st.button("Rate, unit, leads", icon=":material/tune:", on_click=_forget_details, args=[source])


def _forget_details(source: Source) -> None:
    """Every exam that was given the same answer loses it too."""
    choices = _choices()
    if choices.shared_details:
        choices.details = {
            s: given
            for s, given in choices.details.items()
            if not given.items() <= choices.shared_details.items()
        }
    choices.details.pop(source, None)
    choices.start_s.pop(source, None)
    choices.shared_details = {}
