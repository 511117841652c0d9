"""Right for the right reason, run from the page; and the tables and figures that `lynx-train audit` wrote."""

from __future__ import annotations

import shlex
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import streamlit as st

from dashboard import access, models
from dashboard.tables import show_table
from dashboard.text import literal
from dashboard.views.cohort import address, opening, selection, work
from dashboard.views.cohort.selection import Selection, Side
from lynx.cohort import reasons
from lynx.cohort.audit import record
from lynx.cohort.evaluation import About, Evaluation
from lynx.datasets.entry import digest
from lynx.errors import LynxError
from lynx.readers import typed_path
from lynx.support.jobs import Job


def show(side: Side) -> None:
    evaluation = side.evaluation
    if evaluation.about.from_table:
        st.info("A table of predictions cannot be probed. The audits need the model itself.")
        return
    found = saved(evaluation)
    if found:
        show_table(found.table())
    else:
        st.write("Test what a sample of the right calls rest on, where each tips, and what overturns it.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        per_label = st.number_input("Calls of each label", 1, 1000, reasons.PER_LABEL, width=180)
        if st.button(
            "Run the audits", type="secondary" if found else "primary", disabled=bool(work.running())
        ):
            drawn = draw(evaluation, per_label)
            work.start("cohort_audited", f"Auditing {side.name}", partial(run, evaluation, drawn), len(drawn))
            st.rerun()
    if found:
        _doubtful(side, found)
    _in_depth(side)


def draw(evaluation: Evaluation, per_label: int) -> dict[int, list[str]]:
    """Only the page knows who is logged in, so access is checked here and not in the job."""
    drawn = reasons.draw(evaluation, per_label)
    models.load(evaluation.about.model_file)
    selection.entries_of(evaluation.subset(np.array(list(drawn), int)))
    return drawn


def run(evaluation: Evaluation, drawn: dict[int, list[str]], job: Job) -> reasons.Reasons:
    found = reasons.audit(evaluation, drawn, work.workers(), job.step)
    found.save(_file(evaluation))
    return found


def saved(evaluation: Evaluation) -> reasons.Reasons | None:
    try:
        return (
            reasons.Reasons.load(_file(evaluation), evaluation.labels) if _file(evaluation).exists() else None
        )
    except LynxError as error:
        st.error(literal(error))
        return None


def _file(evaluation: Evaluation) -> Path:
    """Not in the evaluation's folder, which may be read-only or another's."""
    return (
        opening.saved_folder()
        / "audits"
        / f"{digest(repr([evaluation.about, evaluation.label_set, evaluation.review]))}.json"
    )


def _doubtful(side: Side, found: reasons.Reasons) -> None:
    expected = {key: label.expected_region for key, label in found.labels.items()}
    lists = {
        "region": (
            "A right call that rests on an unexpected region",
            [x for x in found.calls if expected[x.label] not in (None, x.leading_region)],
        ),
        "nuisance": (
            "A right call that a nuisance change overturns",
            [x for x in found.calls if x.overturned_by],
        ),
    }
    if options := {name: f"{title} ({len(calls)})" for name, (title, calls) in lists.items() if calls}:
        title, calls = lists[address.choose(st.radio, "Exams to look at", "doubt", options)]
        rows = pd.Index(side.evaluation.exams["row"]).get_indexer([call.row for call in calls])
        selection.show(Selection(side, title, rows, [call.label for call in calls]))


def _in_depth(side: Side) -> None:
    about = side.evaluation.about
    beside = [folder for folder in (side.folder, side.folder / "audit") if (folder / record.FILE).exists()]
    with st.expander("In depth: every seed, lead, rate and region definition", expanded=bool(beside)):
        typed = st.text_input(
            "Audit folder",
            placeholder=str(beside[0]) if beside else "A folder that lynx-train audit wrote",
            key=f"cohort_audit_{side.folder}",
            persist_state="session",
        ).strip()
        if not (typed or beside):
            st.write(
                "These rescore each exam hundreds of times, so a command runs them. Its results then show "
                "here."
            )
            st.code(_command(side.folder, about), language=None, wrap_lines=True)
            return
        try:
            folder = access.allowed_folder(typed_path(typed)) if typed else beside[0]
            audit = record.load(folder)
            audit.require_of(about)
        except LynxError as error:
            st.error(literal(error))
        else:
            show_record(audit, folder)


def show_record(audit: record.CohortAudit, folder: Path) -> None:
    for caution in audit.cautions:
        st.warning(literal(caution))
    st.caption(literal(f"{audit.model_name} on {audit.exams_name}. {audit.method}"))
    for table in audit.tables[:1]:
        show_table(table.worded())
    for name, title in record.FIGURES.items():
        if name in audit.figures and (folder / name).is_file():
            st.image(folder / name, title, width=1100)
    for table in audit.tables[1:]:
        show_table(table.worded())


def _command(evaluation: Path, about: About) -> str:
    options = ["--folds", *map(str, about.folds)] if about.folds else []
    options += ["--fs", str(about.fs)] if about.fs else []
    options += ["--model", str(about.model_file)] if about.model_file else []
    return shlex.join(["lynx-train", "audit", about.dataset, *options, "-o", str(evaluation / "audit")])
