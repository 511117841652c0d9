"""The forms that open an evaluation or score a data set."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import streamlit as st

from dashboard import access, models
from dashboard.text import literal
from dashboard.views.cohort import caches, work
from lynx.cohort import planning, results, scoring
from lynx.cohort.evaluation import About
from lynx.datasets.entry import digest
from lynx.datasets.manifest import TABLE
from lynx.datasets.sample import sample_folder
from lynx.errors import LynxError
from lynx.model.shipped import SHIPPED_MODELS
from lynx.readers import typed_path
from lynx.support.folders import data_folder
from lynx.support.jobs import Job
from lynx.text import listing

OPENED = "cohort_opened"  # in the session's state: a slot, and the folder that was opened for it
_MODEL_HINT = f"The model in use. Or a path, {listing(SHIPPED_MODELS, 'or')}"
_TABLES = (".csv", ".tsv", ".txt")


def saved_folder() -> Path:
    return data_folder() / "evaluations"


def first_form(slot: str) -> None:
    with st.form("cohort_first_form", border=False):
        sample = (
            sample_folder() / TABLE
        ).exists() and not access.served()  # a server opens only its own folders
        path = st.text_input(
            "Labelled folder, manifest or evaluation",
            str(sample_folder()) if sample else "",
            help="PTB-XL, CODE, a PhysioNet Challenge folder, a CSV of files and labels, "
            "or a folder that `lynx validate` or `lynx-train evaluate` wrote.",
        )
        folds = st.text_input(
            "Folds", placeholder="All, less the PTB-XL folds that trained or tuned the model"
        )
        model = st.text_input("Model, or another tool's table of predictions", placeholder=_MODEL_HINT)
        if st.form_submit_button("Show the results", type="primary"):
            _attempt(partial(_open_first, slot, path, folds.replace(",", " ").split(), model))


def second_form(slot: str, like: About) -> None:
    st.caption(literal(f"It is scored on the same files as {like.model_name}: {like.exams_name}."))
    with st.form("cohort_second_form", border=False):
        model = st.text_input("Model, table of predictions or evaluation", placeholder=_MODEL_HINT)
        if st.form_submit_button("Show the results", type="primary"):
            _attempt(partial(_open_second, slot, like, model))


def _attempt(step: partial[None]) -> None:
    try:
        with st.spinner("Listing the exams…"):
            step()
    except LynxError as error:
        st.error(literal(error))
    else:
        st.rerun()


def _allowed(typed: str) -> Path | None:
    if typed.strip() in SHIPPED_MODELS:
        return SHIPPED_MODELS[typed.strip()]
    return access.allowed_folder(typed_path(typed)) if typed.strip() else None


def _open_first(slot: str, typed: str, folds: list[str], model: str) -> None:
    if not (path := _allowed(typed)):
        raise LynxError("Give the path of a labelled folder, a manifest or an evaluation.")
    if results.is_evaluation(path):
        if model.strip() or folds:
            raise LynxError(
                "That evaluation is already scored; for another model or folds, give its data set."
            )
        _open_scored(slot, path)
    elif not all(fold.isdecimal() for fold in folds):
        raise LynxError("Folds must be whole numbers, such as 9 10.")
    else:
        _score(slot, _plan(path, _allowed(model), [int(fold) for fold in folds], None))


def _open_second(slot: str, like: About, typed: str) -> None:
    if (path := _allowed(typed)) and results.is_evaluation(path):
        _open_scored(slot, path)
        return
    plan = _plan(access.allowed_folder(like.dataset), path, like.folds, like.fs)
    if (plan.about.model_sha256, plan.about.labels) == (like.model_sha256, like.labels):
        raise LynxError(f"These exams are already scored by {like.model_name}; give another model's file.")
    _score(slot, plan)


def _open_scored(slot: str, folder: Path) -> None:
    caches.load(folder)
    st.session_state[OPENED] = {slot: folder}


def _plan(dataset: Path, model: Path | None, folds: list[int] | None, fs: int | None) -> planning.Plan:
    if model and model.suffix.lower() in _TABLES:
        return planning.for_table(dataset, model, folds, fs)
    return planning.for_model(dataset, model or models.current_path(), folds, fs)


def _score(slot: str, plan: planning.Plan) -> None:
    access.require_allowed(plan.dataset[row].path for row in plan.rows)
    title = f"Scoring {plan.about.exams_name} with {plan.about.model_name}"
    work.start(slot, title, partial(_evaluate, plan), len(plan.rows))


def _evaluate(plan: planning.Plan, job: Job) -> Path:
    about = plan.about
    folder = saved_folder() / digest(
        repr([about.dataset, about.folds, about.fs, about.model_sha256, about.labels])
    )
    try:
        saved_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise LynxError(f"Evaluations cannot be saved in {saved_folder()}: {error.strerror}.") from error
    with scoring.journal_in(folder) as journal:
        evaluation = scoring.evaluate(plan, work.workers(), job.step, journal)
        scoring.require_usable(evaluation)
        results.save(evaluation, folder)
    return folder
