"""The Exam page: the list of open exams in the header, the viewer, and the findings beneath it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

import streamlit as st

from dashboard import exam_list, models, tab
from dashboard.cases import case_of, fingerprint
from dashboard.exam_list import Openable
from dashboard.examples import examples
from dashboard.navigation import open_exams
from dashboard.text import literal
from dashboard.viewer import Edit, Marks, viewer
from dashboard.views import audit, model_dialog
from dashboard.views.opening import reading
from dashboard.views.opening.picker import picker
from lynx.errors import LynxError
from lynx.exam import Exam
from lynx.waves.corrections import Corrections

if TYPE_CHECKING:
    from lynx.model.interface import Model

LISTED = 15_000  # exams on either side of the shown one; a data set may hold millions


def page() -> None:
    bar = st.container(key="exam_bar", horizontal=True, wrap=False, gap="xsmall")
    with bar:
        chooser = st.container(key="exam_chooser", horizontal=True, wrap=False, gap="xsmall")
        if st.button("Open exams", type="primary"):
            _open_dialog()
        model_dialog.button(with_second=True)
    # The viewer keeps its place on the page whether or not there is anything to say above it.
    with st.container(key="exam_remarks", gap="xsmall"):
        try:
            with chooser:
                source = _pick(exam_list.sources())
            exam = _read(source)
        except LynxError as error:
            st.error(literal(error))
            exam = None
    tab.save("exams")
    if exam:
        _sheet(exam, getattr(source, "note", ""))


def _pick(sources: Sequence[Openable]) -> Openable:
    index = st.session_state["exam_choice"] = exam_list.index()

    def arrow(side: str, name: str, step: int) -> None:
        st.button(
            f":material/chevron_{side}:",
            key=f"{name}_exam",
            help=f"{name.capitalize()} exam",
            # Not from `index`: a quick second click comes before the button is redrawn.
            on_click=lambda: exam_list.go_to(exam_list.index() + step),
            disabled=not 0 <= index + step < len(sources),
        )

    arrow("left", "previous", -1)
    st.selectbox(
        "Exam",
        range(max(0, index - LISTED), min(len(sources), index + LISTED)),
        format_func=lambda k: f"{k + 1}/{len(sources)}  {sources[k].name}",
        key="exam_choice",
        on_change=lambda: exam_list.choose(st.session_state["exam_choice"]),
        label_visibility="collapsed",
    )
    arrow("right", "next", 1)
    return sources[index]


def _read(source: Openable) -> Exam | None:
    if exam_list.lost_place():
        st.warning("The exam that you were reading is no longer in this list. This is another one.")
    try:
        exam = reading.read(source)
    except LynxError as error:
        raise LynxError(f"{source.name}: {error}") from error
    if exam:
        with st.container(key="exam_window", horizontal=True, vertical_alignment="center"):
            reading.window_picker(source, exam)
    return exam


@st.dialog("Open exams", width="medium", on_dismiss="rerun")  # the rerun ends a download
def _open_dialog() -> None:
    if picked := picker():
        open_exams(*picked)
    if st.button("Show the example and the teaching cases", icon=":material/school:"):
        open_exams(examples(), ("examples", None))


@st.fragment
def _sheet(exam: Exam, note: str) -> None:
    """Marks last as long as the tab; a review session keeps them for good."""
    kept = tab.entry("marks")

    def marks_of(any_exam: Exam) -> Marks:
        return Marks(**kept.get(fingerprint(any_exam), {}))

    def keep(edit: Edit) -> None:
        kept[fingerprint(exam)] = asdict(edit.apply(marks_of(exam)))

    tab.save("marks")
    marks = marks_of(exam)
    with st.container(key="exam_models"):
        model = _loaded(models.current, "The trace is shown without scores.")
        second = model and _loaded(models.second, "The second model is left out.")
    painted = viewer(
        exam,
        blind=model is None,
        model=model,
        second_model=second,
        marks=marks,
        on_edit=keep,
        others=exam_list.sources(),
        marks_of=marks_of,
        notes=note.splitlines(),
    )
    # The audits wait for the trace, which would otherwise share the processor with them.
    if painted and model:
        corrections = Corrections.from_dict(marks.corrections)
        beside = case_of(exam, second, corrections) if second else None
        audit.panel(case_of(exam, model, corrections), second=beside)


def _loaded(load: Callable[[], Model | None], consequence: str) -> Model | None:
    try:
        return load()
    except LynxError as error:
        st.error(literal(f"{error} {consequence} Press Model to choose another."))
        return None
