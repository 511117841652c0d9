"""The Exam page: the list of open exams in the header, the viewer, and the audits beneath it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import streamlit as st

from dashboard import access
from dashboard.cases import case_of, current_model, fingerprint, use_model
from dashboard.launch import arguments
from dashboard.navigation import Openable, open_exams
from dashboard.text import literal
from dashboard.viewer import viewer
from dashboard.views import audit
from dashboard.views.opening import reading
from dashboard.views.opening.picker import picker
from lynx import readers
from lynx.errors import LynxError
from lynx.exam import Exam
from lynx.simulator import TEACHING_POINTS, teaching_cases

LISTED = 15_000  # exams on either side of the shown one; a data set may hold millions


@dataclass(frozen=True)
class Example:
    name: str
    read: Callable[[], Exam]
    note: str


def examples() -> list[Example]:
    """What the page shows with no data and no network."""
    real = Example(
        "Example: a real ECG from pydicom", readers.example_exam, "Open your own exams at the top right."
    )
    return [
        real,
        *(
            Example(exam.name, partial(teaching_cases().__getitem__, key), TEACHING_POINTS[key])
            for key, exam in teaching_cases().items()
        ),
    ]


@cache
def initial_exams() -> Sequence[Openable]:
    return readers.find_exams(arguments.paths) or examples()


def page() -> None:
    if not st.session_state.get("exams"):
        st.session_state["exams"] = initial_exams()
    sources: Sequence[Openable] = st.session_state["exams"]
    bar = st.container(key="exam_bar", horizontal=True, width="content", wrap=False, gap="xsmall")
    with bar:
        window = st.container(
            key="exam_window", horizontal=True, width="content", vertical_alignment="center"
        )
        source = sources[_pick(sources)]
        if st.button("Open exams", type="primary"):
            _open_dialog()
        if st.button("Model"):
            _model_dialog()
    # The viewer keeps its place on the page whether or not there is anything to say above it.
    with st.container():
        try:
            exam = source.read() if isinstance(source, Example) else reading.read(source)
        except LynxError as error:
            st.error(literal(f"{source.name}: {error}"))
            return
    if exam is None:
        return
    with window:
        reading.window_picker(source, exam)
    try:
        current_model()
    except LynxError as error:
        st.error(literal(f"{error} The trace is shown without scores."))
        viewer(exam, blind=True)
        return
    _sheet(exam, [source.note] if isinstance(source, Example) else [])


def _pick(sources: Sequence[Openable]) -> int:
    state = st.session_state
    index = state["exam_choice"] = state.setdefault("exam_index", 0)

    def arrow(side: str, name: str, step: int) -> None:
        def go() -> None:  # not from `index`: a quick second click comes before the button is redrawn
            state["exam_index"] = min(max(state["exam_index"] + step, 0), len(sources) - 1)

        at_end = not 0 <= index + step < len(sources)
        icon, hint = f":material/chevron_{side}:", f"{name.capitalize()} exam"
        st.button(icon, key=f"{name}_exam", help=hint, on_click=go, disabled=at_end)

    arrow("left", "previous", -1)
    st.selectbox(
        "Exam",
        range(max(0, index - LISTED), min(len(sources), index + LISTED)),
        format_func=lambda k: f"{k + 1}/{len(sources)}  {sources[k].name}",
        key="exam_choice",
        on_change=lambda: state.update(exam_index=state["exam_choice"]),
        label_visibility="collapsed",
        width=320,
    )
    arrow("right", "next", 1)
    return index


@st.dialog("Open exams", width="medium", on_dismiss="rerun")  # the rerun ends a download
def _open_dialog() -> None:
    if sources := picker():
        open_exams(sources)
    if st.button("Show the example and the teaching cases", icon=":material/school:"):
        open_exams(examples())


@st.dialog("Model")
def _model_dialog() -> None:
    try:
        model = current_model()
        st.text(f"In use: {model.name}, {len(model.networks)} seeds\nSHA-256 {model.sha256[:16]}…")
    except LynxError as error:
        st.warning(literal(error))
    with st.form("checkpoint", border=False):
        path = st.text_input("Checkpoint file", placeholder="The path of a .safetensors file").strip()
        submitted = st.form_submit_button("Use this checkpoint", type="primary")
    reverted = st.button("Use the default model", disabled=not st.session_state.get("model_path"))
    if reverted or (submitted and path):
        try:
            use_model(None if reverted else access.allowed_folder(path))
        except LynxError as error:
            st.error(literal(error))
        else:
            st.rerun()


@st.fragment
def _sheet(exam: Exam, notes: list[str]) -> None:
    """Calipers and pins last as long as the tab; a session keeps them for good."""
    marks, exam_id = st.session_state.setdefault("exam_marks", {}), fingerprint(exam)

    def keep(calipers: list[dict], pins: list[dict], _removed: dict) -> None:
        marks[exam_id] = calipers, pins

    calipers, pins = marks.get(exam_id, ((), ()))
    painted = viewer(exam, calipers=calipers, pins=pins, on_change=keep, notes=notes)
    # The audits wait for the trace, which would otherwise share the processor with them.
    if painted and not case_of(exam).refusal:
        audit.panel(case_of(exam))
