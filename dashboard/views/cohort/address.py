"""The page's choices live in its address, so that a reload, a link or Back comes to the same view."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

EVALUATION = "evaluation"  # always in the address, since its default is the newest and so changes
_CHOICES = "cohort_choices"


def enter() -> None:
    """For the page to call once in each run. Coming from another page, the tab's last choices stand."""
    run = get_script_run_ctx()
    went_back = run and run.is_history_navigation and EVALUATION in st.query_params
    if went_back or _CHOICES not in st.session_state:
        st.session_state[_CHOICES] = st.query_params.to_dict()


def wanted(name: str) -> str | None:
    """It may come from the address, so it is the reader's input, like a typed text."""
    return st.session_state[_CHOICES].get(name)


def want(**choices: str) -> None:
    st.session_state[_CHOICES].update(choices)


def choose(
    widget: Callable[..., Any], label: str, name: str, options: Mapping[str, str], **settings: Any
) -> str:
    """One of the keys of `options`, whose values are shown. The first is the default."""
    state, key, default = st.session_state, f"cohort_{name}", next(iter(options))
    state[key] = chosen = value if (value := wanted(name)) and value in options else default
    widget(
        label,
        list(options),
        format_func=options.__getitem__,
        key=key,
        on_change=lambda: want(**{name: state[key]}),
        **settings,
    )
    want(**{name: chosen if chosen != default or name == EVALUATION else ""})
    # Each change of the address is a step in the browser's history.
    if (
        address := {name: value for name, value in state[_CHOICES].items() if value}
    ) != st.query_params.to_dict():
        st.query_params.from_dict(address)
    return chosen


def buttons(label: str, name: str, options: Mapping[str, str], **settings: Any) -> str:
    return choose(st.segmented_control, label, name, options, required=True, **settings)
