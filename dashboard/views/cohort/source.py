"""Choosing the Cohort page's evaluations among those that are saved or that this tab has opened."""

from __future__ import annotations

from contextlib import suppress
from datetime import datetime
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.views.cohort import opening
from lynx.cohort import results
from lynx.errors import LynxError

FIRST, SECOND = "cohort_first", "cohort_second"  # the two lists' keys


def choose(bar: DeltaGenerator) -> list[Path]:
    """Draws the choice into `bar`, and returns the folders of none, one or two evaluations."""
    state = st.session_state
    with st.container():
        arrived = opening.arrivals()
    state.update(arrived)
    state.setdefault("cohort_opened", set()).update(arrived.values())
    titles = _titles()
    if not titles:
        with st.container(horizontal_alignment="center"), st.container(border=True, width=620):
            st.subheader("See how a model does on labelled exams", anchor=False)
            opening.form(FIRST)
        return []
    if state.get(FIRST) not in titles:
        state[FIRST] = next(iter(titles))
    others = [folder for folder in titles if folder != state[FIRST]]
    if state.get(SECOND) not in others:
        state[SECOND] = None
    with bar:
        first = st.selectbox(
            "Evaluation", titles, format_func=titles.__getitem__, key=FIRST, persist_state="session"
        )
        if st.button("Open another"):
            st.dialog("Open a data set or an evaluation")(opening.form)(FIRST)
        second = st.selectbox(
            "Side by side with",
            others,
            index=None,
            format_func=titles.__getitem__,
            placeholder="No second model",
            key=SECOND,
            persist_state="session",
        )
        if st.button("Add a model"):
            st.dialog("A second model on these exams")(opening.form)(SECOND, results.load_about(Path(first)))
    return [Path(folder) for folder in (first, second) if folder]


def _titles() -> dict[str, str]:
    """By folder, newest first."""
    saved = (str(path.parent) for path in opening.saved_folder().glob(f"*/{results.ABOUT}"))
    found = {}
    for folder in (*st.session_state["cohort_opened"], *saved):
        with suppress(LynxError):  # removed since, or being rewritten
            found[folder] = results.load_about(Path(folder))
    return {
        folder: f"{about.exams_name} · {about.model_name} {about.model_sha256[:6]} · "
        f"{datetime.fromisoformat(about.created).astimezone():%d %b %H:%M:%S}"
        for folder, about in sorted(found.items(), key=lambda item: item[1].created, reverse=True)
    }
