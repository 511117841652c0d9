"""Choosing the Cohort page's evaluations among those that are saved or that this tab has opened."""

from __future__ import annotations

from contextlib import suppress
from datetime import datetime
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard import access
from dashboard.views.cohort import address, opening, work
from lynx.cohort import results
from lynx.cohort.evaluation import Evaluation
from lynx.errors import LynxError

FIRST, SECOND = address.EVALUATION, "beside"  # their names in the address


def choose(bar: DeltaGenerator) -> list[Path]:
    """Draws the choice into `bar`, and returns the folders of none, one or two evaluations."""
    with st.container():
        arrived = work.arrivals() | st.session_state.pop(opening.OPENED, {})
        address.want(**{slot: key_of(arrived.pop(slot)) for slot in (FIRST, SECOND) if slot in arrived})
        st.session_state.update(arrived)
        titles = _titles()
        if gone := [slot for slot in (FIRST, SECOND) if address.wanted(slot) not in (None, "", *titles)]:
            st.warning("The evaluation that was open here is gone, or cannot be read.")
            address.want(**dict.fromkeys(gone, ""))
    if not titles:
        with st.container(horizontal_alignment="center"), st.container(border=True, width=620):
            st.subheader("See how a model does on labelled exams", anchor=False)
            opening.first_form(FIRST)
        return []
    with bar:
        first = address.choose(st.selectbox, "Evaluation", FIRST, titles)
        if st.button("Open another"):
            st.dialog("Open a data set or an evaluation")(opening.first_form)(FIRST)
        others = {"": "No second model"} | {key: title for key, title in titles.items() if key != first}
        second = address.choose(st.selectbox, "Side by side with", SECOND, others) if len(others) > 1 else ""
        if st.button("Add a model"):
            st.dialog("A second model on these exams")(opening.second_form)(
                SECOND, results.load_about(folder_of(first))
            )
    return [folder_of(key) for key in (first, second) if key]


def key_of(folder: Path) -> str:
    return folder.name if folder.parent == opening.saved_folder() else str(folder)


def folder_of(key: str) -> Path:
    """A saved evaluation's name, or a path that this reader may open."""
    return opening.saved_folder() / key if key.isalnum() else access.allowed_folder(key)


def names(evaluations: list[Evaluation]) -> list[str]:
    """Their models' names, with what tells them apart where they are equal."""
    abouts = [evaluation.about for evaluation in evaluations]
    for found in (
        [about.model_name for about in abouts],
        [f"{about.model_name} {about.model_sha256[:6]}" for about in abouts],
    ):
        if len(set(found)) == len(found):
            return found
    return [f"{about.model_name} ({letter})" for about, letter in zip(abouts, "AB", strict=True)]


def _titles() -> dict[str, str]:
    """By key, newest first."""
    known = st.session_state.setdefault("cohort_known", set())
    known.update(filter(None, map(address.wanted, (FIRST, SECOND))))
    saved = (path.parent.name for path in opening.saved_folder().glob(f"*/{results.ABOUT}"))
    found = {}
    for key in (*known, *saved):
        with suppress(LynxError):  # removed since, or being rewritten
            found[key] = results.load_about(folder_of(key))
    return {
        key: f"{about.exams_name} · {about.model_name} {about.model_sha256[:6]} · "
        f"{datetime.fromisoformat(about.created).astimezone():%d %b %H:%M:%S}"
        for key, about in sorted(found.items(), key=lambda item: item[1].created, reverse=True)
    }
