"""The figures and tables that `lynx-train audit` wrote for an evaluation's model."""

from __future__ import annotations

import shlex
from pathlib import Path

import pandas as pd
import streamlit as st

from dashboard import access
from dashboard.text import literal
from lynx.audit import cohort
from lynx.errors import LynxError
from lynx.evaluation.results import About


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
    _audit(folder, audit)


def _command(evaluation: Path, about: About) -> str:
    folds = ["--folds", *map(str, about.folds)] if about.folds else []
    model = ["--model", about.model_path] if about.model_path else []
    return shlex.join(["lynx-train", "audit", about.dataset, *folds, *model, "-o", str(evaluation / "audit")])


def _audit(folder: Path, audit: cohort.CohortAudit) -> None:
    st.caption(literal(f"{audit.exams_name}: {audit.method}"))
    for caution in audit.cautions:
        st.warning(literal(caution))
    for table in audit.tables[:1]:
        st.subheader(literal(table.title), anchor=False)
        _table(table)
    for name, title in cohort.FIGURES.items():
        if name in audit.figures:
            st.subheader(title, anchor=False)
            if (folder / name).is_file():
                st.image(folder / name, width=1000)
            else:
                st.warning(literal(f"{name} is missing from the audit's folder."))
    for table in audit.tables[1:]:
        with st.expander(literal(table.title)):
            _table(table)


def _table(table: cohort.Table) -> None:
    cells = [list(map(literal, row)) for row in table.texts()]
    frame = pd.DataFrame(cells, columns=list(map(literal, table.columns)))
    st.table(frame, border="horizontal", hide_index=True)
    st.caption(literal(table.note))
