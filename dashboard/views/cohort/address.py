"""The page's choices live in its address, so that a reload or a link comes back to the same view."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st


def wanted(name: str) -> str | None:
    """What this tab last chose, else what the address says. It is the reader's input, like a typed text."""
    return st.session_state.get(f"cohort_{name}", st.query_params.get(name))


def want(**choices: str) -> None:
    """Before the widgets of these names are drawn."""
    st.session_state.update({f"cohort_{name}": value for name, value in choices.items()})


def choose(
    widget: Callable[..., Any], label: str, name: str, options: Mapping[str, str], **settings: Any
) -> str:
    """One of the keys of `options`, whose values are shown. The first is the default."""
    if (value := wanted(name)) not in options:
        value = next(iter(options))
    want(**{name: str(value)})
    chosen = widget(
        label,
        list(options),
        format_func=options.__getitem__,
        key=f"cohort_{name}",
        persist_state="session",
        **settings,
    )
    if st.query_params.get(name, "") != chosen:
        st.query_params.from_dict(
            {key: x for key, x in (st.query_params.to_dict() | {name: chosen}).items() if x}
        )
    return chosen


def buttons(label: str, name: str, options: Mapping[str, str], **settings: Any) -> str:
    return choose(st.segmented_control, label, name, options, required=True, **settings)
