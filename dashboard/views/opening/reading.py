"""Read the chosen exam, with the window and the details that the reader has given."""

from __future__ import annotations

import math
from typing import Any

import streamlit as st

from dashboard.exam_list import Openable, choices, sources
from dashboard.text import literal
from lynx.errors import LynxError
from lynx.exam import WINDOW_S, Exam
from lynx.readers import Listing, MissingDetails, Source

STEP_S = 5


def _start_s() -> dict[str, float]:
    """By each file's location, like `_details`."""
    return choices().setdefault("start_s", {})


def _details() -> dict[str, dict[str, Any]]:
    return choices().setdefault("details", {})


def read(source: Openable) -> Exam | None:
    """The exam, the same object on each run. None while the page asks for what its file does not state."""
    options = _options(source) if isinstance(source, Source) else {}
    of_list, shown_source, shown_options, exam = st.session_state.get("opening_shown", [None] * 4)
    if of_list is choices() and (shown_source, shown_options) == (source, options):
        return exam
    try:
        exam = source.read(**options)
    except LynxError:
        if not isinstance(source, Source) or not (lack := _lack(source)):
            raise
        _ask(source, lack)
        return None
    st.session_state["opening_shown"] = choices(), source, options, exam
    return exam


def _options(source: Source) -> dict[str, Any]:
    if source.location not in _details() and (shared := choices().get("shared_details")):
        lack = _lack(source)
        _details()[source.location] = {k: v for k, v in shared.items() if lack and k in lack.missing}
    return _details().get(source.location, {}) | {"start_s": _start_s().get(source.location, 0.0)}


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
        _details()[source.location] = answer.details
        choices()["shared_details"] = answer.details if answer.for_all else {}
        st.rerun()


def window_picker(source: Openable, exam: Exam) -> None:
    """Where the window of a long record starts, a way back to the details given, and the files left out."""
    if not isinstance(source, Source):
        return
    if (exam.record_duration_s or 0) >= WINDOW_S + 1:
        key = "opening_start"
        last_s = math.ceil((exam.record_duration_s or 0) - WINDOW_S)
        st.session_state[key] = min(last_s, round(_start_s().get(source.location, 0)))
        st.markdown("From second", width="content")
        st.number_input(
            "Window starts at second",
            min_value=0,
            max_value=last_s,
            step=STEP_S,
            key=key,
            on_change=lambda: _start_s().update({source.location: float(st.session_state[key] or 0)}),
            label_visibility="collapsed",
            width=130,
        )
    if _details().get(source.location):
        st.button("Rate, unit, leads", icon=":material/tune:", on_click=_forget_details, args=[source])
    if isinstance(listed := sources(), Listing) and listed.skipped:
        with st.popover(f"{listed.skipped.total():,} skipped", icon=":material/draft:"):
            for note in listed.notes:
                st.markdown(literal(note))


def _forget_details(source: Source) -> None:
    """Every exam that was given the same answer loses it too."""
    if shared := choices().pop("shared_details", None):
        kept = {file: given for file, given in _details().items() if not given.items() <= shared.items()}
        choices()["details"] = kept
    _details().pop(source.location, None)
    _start_s().pop(source.location, None)
