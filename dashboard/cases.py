"""The model that a browser tab uses, and the analysed exams that all tabs share."""

from __future__ import annotations

import hashlib
from dataclasses import fields
from pathlib import Path
from threading import Condition
from typing import TYPE_CHECKING

import streamlit as st
from cachetools import LRUCache, cached

from dashboard.launch import arguments
from lynx.exam import Exam

if TYPE_CHECKING:
    from lynx.case import Case
    from lynx.model.ensemble import Model

KEPT_CASES = 16


def current_model() -> Model:
    from lynx.model.checkpoint import load_model  # torch must not delay the server's start

    return load_model(st.session_state.get("model_path") or arguments.model)


def use_model(path: Path | None) -> None:
    """Switch this tab to a checkpoint, or back to the server's own. A bad file changes nothing."""
    from lynx.model.checkpoint import load_model

    if path:
        load_model(path)
    st.session_state["model_path"] = path


def fingerprint(exam: Exam) -> str:
    """Equal for two exams exactly when their signals and everything said about them are equal."""
    details = [getattr(exam, field.name) for field in fields(exam) if field.name != "signal"]
    return hashlib.sha256(repr([exam.sha256, *details]).encode()).hexdigest()


def case_of(exam: Exam, model: Model | None = None) -> Case:
    """Safe in any thread when `model` is given."""
    return _case(exam, model or current_model())


@cached(LRUCache(KEPT_CASES), key=lambda exam, model: (fingerprint(exam), model), condition=Condition())
def _case(exam: Exam, model: Model) -> Case:
    from dashboard.paced_case import PacedCase

    return PacedCase(exam, model)
