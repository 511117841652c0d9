"""The figures and tables that `lynx-train audit` wrote for an evaluation's model."""

from __future__ import annotations

import shlex
from pathlib import Path

import streamlit as st

from dashboard import access
from dashboard.text import literal
from dashboard.views.cohort import audit_tables as audit_cohort
from lynx.cohort.audit import record as cohort
from lynx.cohort.results import About
from lynx.errors import LynxError


def show(letter: str, evaluation: Path, about: About) -> None:
    beside = [folder for folder in (evaluation, evaluation / "audit") if (folder / cohort.FILE).exists()]
    typed = st.text_input(
        f"Audit folder of {letter}" if letter else "Audit folder",
        placeholder=str(beside[0]) if beside else "A folder that lynx-train audit wrote",
        key=f"cohort_audit_{evaluation}",
        persist_state="session",
    ).strip()
    if not (typed or beside):
        st.write(
            "The audits rescore each exam many times, so a command runs them. Its results then show here."
        )
        st.code(_command(evaluation, about), language=None, wrap_lines=True)
        return
    try:
        folder = access.allowed_folder(typed) if typed else beside[0]
        audit = cohort.load(folder)
        if audit.model_sha256 != about.model_sha256:
            raise LynxError(f"That audit is of another model ({audit.model_name} {audit.model_sha256[:6]}).")
    except LynxError as error:
        st.error(literal(error))
        return
    audit_cohort.show(audit, folder)


def _command(evaluation: Path, about: About) -> str:
    folds = ["--folds", *map(str, about.folds)] if about.folds else []
    model = ["--model", about.model_path] if about.model_path else []
    return shlex.join(["lynx-train", "audit", about.dataset, *folds, *model, "-o", str(evaluation / "audit")])
