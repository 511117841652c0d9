"""Choosing the Cohort page's evaluations: saved ones, a folder from `lynx-train evaluate`, or a new one."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard import access
from dashboard.launch import arguments
from dashboard.text import literal
from dashboard.views import cohort_job
from lynx.datasets import Entry
from lynx.datasets.manifest import TABLE
from lynx.datasets.sample import sample_folder
from lynx.errors import LynxError
from lynx.evaluation import results, scoring

FIRST, SECOND = "cohort_first", "cohort_second"  # the two lists' keys


def choose(bar: DeltaGenerator) -> list[Path]:
    """Draws the choice into `bar`, and returns the folders of none, one or two evaluations."""
    state = st.session_state
    with st.container():
        _follow_job()
    state.update(state.pop("cohort_next", {}))
    titles = _titles()
    if not titles:
        with st.container(horizontal_alignment="center"), st.container(border=True, width=620):
            st.subheader("See how a model does on labelled exams", anchor=False)
            _form(FIRST)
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
            st.dialog("Open a data set or an evaluation")(_form)(FIRST)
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
            st.dialog("A second model on these exams")(_form)(SECOND, results.load_about(Path(first)))
    return [Path(folder) for folder in (first, second) if folder]


def load(folder: Path) -> results.Evaluation:
    return _load(folder, results.load_about(folder).created)


@lru_cache(maxsize=4)
def _load(folder: Path, _created: str) -> results.Evaluation:
    return results.load(folder)


def require_allowed(entries: Iterable[Entry]) -> None:
    """A manifest's rows, or links in a folder, can point outside the folders that a server opens."""
    if access.served():
        for path in {entry.path for entry in entries if entry.path}:
            access.allowed_folder(path)


def _titles() -> dict[str, str]:
    """By folder, newest first."""
    saved = (str(path.parent) for path in cohort_job.saved_folder().glob(f"*/{results.ABOUT}"))
    found = {}
    for folder in (*st.session_state.get("cohort_opened", ()), *saved):
        with suppress(LynxError):  # removed since, or being rewritten
            found[folder] = results.load_about(Path(folder))
    return {
        folder: f"{about.exams_name} · {about.model_name} {about.model_sha256[:6]} · "
        f"{datetime.fromisoformat(about.created).astimezone():%d %b %H:%M:%S}"
        for folder, about in sorted(found.items(), key=lambda item: item[1].created, reverse=True)
    }


def _form(slot: str, like: results.About | None = None) -> None:
    with st.form(f"{slot}_form", border=False):
        path = st.text_input(
            "Labelled folder, manifest or evaluation",
            like.dataset if like else _downloaded_sample(),
            help="PTB-XL, CODE, a PhysioNet Challenge folder, a CSV of files and labels, "
            "or a folder that `lynx-train evaluate` wrote.",
        )
        folds = st.text_input(
            "Folds",
            " ".join(map(str, like.folds or ())) if like else "",
            placeholder="All, less PTB-XL folds that the model was trained on",
        )
        checkpoint = st.text_input("Checkpoint file", placeholder="The model in use")
        if not st.form_submit_button("Show the results", type="primary"):
            return
    try:
        with st.spinner("Listing the exams…"):
            _open(slot, path.strip(), folds.replace(",", " ").split(), checkpoint.strip())
    except LynxError as error:
        st.error(literal(error))
    else:
        st.rerun()


def _downloaded_sample() -> str:
    """Something to try the page on. A server opens only its own exam folders."""
    return str(sample_folder()) if (sample_folder() / TABLE).exists() and not access.served() else ""


def _open(slot: str, typed: str, folds: list[str], checkpoint: str) -> None:
    state = st.session_state
    if not typed:
        raise LynxError("Give the path of a labelled folder, a manifest or an evaluation.")
    path = access.allowed_folder(typed)
    if (path / results.ABOUT).exists():
        if checkpoint:
            raise LynxError(
                "That evaluation is already scored; to use another checkpoint, give its data set."
            )
        load(path)
        state.setdefault("cohort_opened", []).append(str(path))
        state["cohort_next"] = {slot: str(path)}
        return
    if not all(fold.isdecimal() for fold in folds):
        raise LynxError("Folds must be whole numbers, such as 9 10.")
    model = access.allowed_folder(checkpoint) if checkpoint else state.get("model_path") or arguments.model
    plan = scoring.plan(path, scoring.Scorer(Path(model) if model else None), [int(fold) for fold in folds])
    require_allowed(plan.dataset[row] for row in plan.rows)
    state["cohort_awaited"] = slot, cohort_job.start(plan)


def _follow_job() -> None:
    state = st.session_state
    if "cohort_awaited" not in state and (job := cohort_job.running()):
        state["cohort_awaited"] = None, job  # started in another tab, so this tab's choice stays
    if "cohort_awaited" not in state:
        return
    slot, job = state["cohort_awaited"]
    if job.running:
        _progress(job)
        return
    del state["cohort_awaited"]
    if job.problem:
        (st.info if job.stop else st.error)(literal(job.problem))
    elif slot:
        state["cohort_next"] = {slot: str(job.folder)}


@st.fragment(run_every=1)
def _progress(job: cohort_job.Job) -> None:
    if not job.running:
        st.rerun()
    total, about = len(job.plan.rows), job.plan.about
    text = f"Scoring {about.exams_name} with {about.model_name}: {job.done:,} of {total:,}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(job.done / total, literal(text))
        if st.button("Stop"):
            job.stop = True
