"""Opening an evaluation, or scoring a data set. That outlives its tab, and one runs at a time."""

from __future__ import annotations

from functools import lru_cache, partial
from pathlib import Path
from threading import Lock

import streamlit as st

from dashboard import access
from dashboard.launch import arguments
from dashboard.text import literal
from dashboard.views import progress
from lynx.cohort import results, scoring
from lynx.datasets.entry import digest
from lynx.datasets.manifest import TABLE
from lynx.datasets.sample import sample_folder
from lynx.errors import LynxError
from lynx.support.folders import data_folder
from lynx.support.jobs import Job
from lynx.support.workers import cores

_lock = Lock()
_latest: Job[Path] | None = None


def saved_folder() -> Path:
    return data_folder() / "evaluations"


def load(folder: Path) -> results.Evaluation:
    return _load(folder, results.load_about(folder).created)


@lru_cache(maxsize=4)
def _load(folder: Path, _created: str) -> results.Evaluation:
    return results.load(folder)


def form(slot: str, like: results.About | None = None) -> None:
    """What is opened here comes out of `arrivals`, under `slot`."""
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
            opened = _open(path.strip(), folds.replace(",", " ").split(), checkpoint.strip())
    except LynxError as error:
        st.error(literal(error))
    else:
        st.session_state["cohort_awaited"] = slot, opened
        st.rerun()


def arrivals() -> dict[str, str]:
    """The folder that has become ready since the last run, by its slot. Meanwhile, shows the progress."""
    # Another tab's job has no slot, so that this tab's choice stays.
    slot, awaited = st.session_state.get("cohort_awaited") or (None, _running())
    if isinstance(awaited, Job) and awaited.is_alive():
        progress.follow(awaited)
        return {}
    st.session_state.pop("cohort_awaited", None)
    if isinstance(awaited, Job):
        if awaited.problem:
            progress.explain(awaited)
        awaited = awaited.result
    return {slot: str(awaited)} if slot and awaited else {}


def _downloaded_sample() -> str:
    """Something to try the page on. A server opens only its own exam folders."""
    return str(sample_folder()) if (sample_folder() / TABLE).exists() and not access.served() else ""


def _open(typed: str, folds: list[str], checkpoint: str) -> Path | Job[Path]:
    """An evaluation's folder, or the job that will make one."""
    if not typed:
        raise LynxError("Give the path of a labelled folder, a manifest or an evaluation.")
    path = access.allowed_folder(typed)
    if (path / results.ABOUT).exists():
        if checkpoint:
            raise LynxError(
                "That evaluation is already scored; to use another checkpoint, give its data set."
            )
        load(path)
        return path
    if not all(fold.isdecimal() for fold in folds):
        raise LynxError("Folds must be whole numbers, such as 9 10.")
    in_use = st.session_state.get("model_path") or arguments.model
    model = access.allowed_folder(checkpoint) if checkpoint else in_use
    plan = scoring.plan(path, scoring.Scorer(model), [int(fold) for fold in folds])
    access.require_allowed(plan.dataset[row].path for row in plan.rows)
    return _start(plan)


def _running() -> Job[Path] | None:
    return _latest if _latest and _latest.is_alive() else None


def _start(plan: scoring.Plan) -> Job[Path]:
    global _latest
    with _lock:
        if job := _running():
            raise LynxError(f"{job.name} is still under way; wait for it, or stop it.")
        title = f"Scoring {plan.about.exams_name} with {plan.about.model_name}"
        _latest = Job(title, partial(_evaluate, plan), len(plan.rows))
        return _latest


def _evaluate(plan: scoring.Plan, job: Job[Path]) -> Path:
    about = plan.about
    folder = saved_folder() / digest(repr([about.dataset, about.folds, about.model_sha256]))
    try:
        saved_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise LynxError(f"Evaluations cannot be saved in {saved_folder()}: {error.strerror}.") from error
    results.save(scoring.evaluate(plan, cores() - 1, job.step), folder)  # a core stays for the readers
    return folder
