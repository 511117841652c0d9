"""The ways to open exams: an upload, a typed path, or the sample download."""

from __future__ import annotations

import streamlit as st

from dashboard.exam_list import Origin
from dashboard.text import literal
from dashboard.views.opening.files import folder_sources, sample_sources, uploaded_sources
from lynx.errors import LynxError
from lynx.readers import MissingDetails, Source

FORMATS = (
    "DICOM, the XML of GE, Philips or Schiller, HL7 aECG, SCP-ECG, EDF, MATLAB, HDF5, NumPy, CSV, "
    "WFDB (the .hea together with its .dat or .mat), or a ZIP of these."
)
FILES_TO_TRY = 5

Picked = tuple[list[Source], Origin]


def picker() -> Picked | None:
    """Returns the exams on the run in which the reader has chosen some."""
    picked = None
    for offer in (_upload, _typed_path, _sample):
        with st.container():  # or an error would make Streamlit build the controls below it anew
            try:
                picked = picked or offer()
            except LynxError as error:
                st.error(literal(error))
    if picked:
        uploaded_sources([], "opening_staged")
        # The next dialog gets an empty uploader.
        st.session_state["opening_round"] = st.session_state.get("opening_round", 0) + 1
    return picked


def _upload() -> Picked | None:
    key = f"opening_uploader_{st.session_state.get('opening_round', 0)}"
    files = st.file_uploader("Upload ECG files", accept_multiple_files=True, key=key)
    st.caption(FORMATS)
    if sources := _unless_all_unreadable(uploaded_sources(files, "opening_staged")):
        return sources, ("upload", st.session_state.pop("opening_staged").token)  # the list now holds it
    return None


def _typed_path() -> Picked | None:
    with st.form("opening_folder", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        text = st.text_input(
            "Or open a folder or a file", placeholder="Its path on the computer that runs LYNX-ECG"
        )
        submitted = st.form_submit_button("Open")
    sources = _unless_all_unreadable(folder_sources(text)) if submitted else None
    return (sources, ("path", text)) if sources else None


def _sample() -> Picked | None:
    from lynx.datasets import sample  # its HTTP client is not needed for the first screen

    clicked = st.button(f"Download {len(sample.LABELS_BY_ID)} real exams", icon=":material/download:")
    st.caption(f"All six labels, about 5 MB, fetched once and kept. {literal(sample.CREDIT)}")
    if not clicked:
        return None
    bar = st.empty()

    def show(done: int, total: int) -> None:
        bar.progress(done / total, f"{done} of {total} exams. Close this window to cancel.")

    try:
        show(0, len(sample.LABELS_BY_ID))
        sample.download_sample(progress=show)
    finally:
        bar.empty()
    return sample_sources(), ("sample", None)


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
