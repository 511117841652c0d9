"""Read the chosen exam, with the window and the details that the reader has given."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from dashboard.navigation import Openable
from lynx.errors import LynxError
from lynx.exam import WINDOW_S, Exam
from lynx.readers import MissingDetails, Source

STEP_S = 5


@dataclass
class _Choices:
    """What this tab's reader has said about the exams of one list."""

    start_s: dict[Source, float] = field(default_factory=dict)
    details: dict[Source, dict[str, Any]] = field(default_factory=dict)
    shared_details: dict[str, Any] = field(default_factory=dict)
    shown: tuple[Openable, dict[str, Any], Exam] | None = None


def _choices() -> _Choices:
    return st.session_state.setdefault("opening_choices", _Choices())


def forget_choices() -> None:
    st.session_state.pop("opening_choices", None)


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
    from dashboard.views.opening.details import ask  # draws with Plotly, which few files need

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
        key = "opening_start"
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
