"""A list of a cohort's exams: shown, opened in the viewer, or sent to a review session."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import streamlit as st

from dashboard import access, models
from dashboard.navigation import open_exams
from dashboard.text import literal
from dashboard.views.cohort import caches, review, source
from dashboard.views.cohort.charts import MEASURES
from lynx.cohort import disputes
from lynx.cohort.evaluation import About, Evaluation
from lynx.datasets import Entry
from lynx.errors import LynxError, UnreadableFile
from lynx.exam import Exam
from lynx.text import inert

MOST_LISTED = 2000


class Side(NamedTuple):
    """One of the evaluations on the page."""

    letter: str
    name: str  # of its model, and never the same as the other side's
    folder: Path
    evaluation: Evaluation

    def lettered(self, text: str) -> str:
        return f"**{self.letter}:** {literal(text)}" if self.letter else literal(text)


class Selection(NamedTuple):
    side: Side
    title: str  # why these exams are on the list
    rows: np.ndarray
    labels: list[str]  # the one in question, for each row

    @classmethod
    def of(cls, side: Side, title: str, rows: np.ndarray, label: str) -> Selection:
        """Those of which the model is surest first: the highest of calls, the lowest of the others."""
        _, scores, calls = (values[rows] for values in side.evaluation.of(label))
        order = np.argsort(np.where(calls == 1, -scores, scores), kind="stable")
        return cls(side, title, rows[order], [label] * len(rows))


@dataclass(frozen=True)
class Listed:
    """An exam in the viewer's list."""

    entry: Entry
    evaluation: Evaluation
    row: int
    label: str
    why: str

    @property
    def name(self) -> str:
        return self.entry.name

    def read(self) -> Exam:
        return self.entry.read()

    @property
    def note(self) -> str:
        truth, labels = self.evaluation.reference[self.row], self.evaluation.labels.values()
        present = ", ".join(label.short for label, value in zip(labels, truth, strict=True) if value == 1)
        lines = [
            f"On the list: {self.why.rstrip('.')}.",
            f"{disputes.account(self.evaluation, self.row, self.label)} All reference labels: "
            f"{present or 'none'}.",
        ]
        stated = self.entry.report or "; ".join(self.entry.statements)
        return "\n".join(lines + [f"The source's report: {stated}"] * bool(stated))


def show(selection: Selection, blind_controls: bool = False) -> None:
    offer(selection, "", blind_controls)
    show_list(selection, [selection.side])


def offer(selection: Selection, heading: str, blind_controls: bool = False) -> None:
    """What can be done with these exams. `blind_controls` adds undisputed ones to a session."""
    count, side = len(selection.rows), selection.side
    rows, labels = selection.rows[:MOST_LISTED], selection.labels[:MOST_LISTED]
    first = f" The first {MOST_LISTED:,} are taken." * (count > MOST_LISTED)
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        opened = st.button("Open in the viewer", type="primary")
        sent = st.button("Make a blind review session")
        st.markdown(f"**{count:,} exam{'s' * (count != 1)}.** {heading}{first}")
    try:
        if opened:
            _open(side, selection.title, rows, labels)
        if sent:
            _send(side.evaluation, disputes.for_review(side.evaluation, rows) if blind_controls else rows)
    except LynxError as error:
        st.error(literal(error))


def show_list(selection: Selection, sides: list[Side]) -> None:
    table = listing(sides, selection.rows[:MOST_LISTED], selection.labels[:MOST_LISTED])
    st.dataframe(table, hide_index=True, placeholder="–")


def _open(side: Side, why: str, rows: np.ndarray, labels: list[str]) -> None:
    evaluation = side.evaluation
    origin = {
        "folder": source.key_of(side.folder),
        "created": evaluation.about.created,
        "label_set": evaluation.label_set,
        "reviewed": bool(evaluation.review),
        "rows": evaluation.exams["row"].iloc[rows].tolist(),
        "labels": labels,
        "why": why,
    }
    sources = reopen(origin)
    models.use(_model_path(evaluation.about))
    open_exams(sources, ("cohort", origin))


def reopen(origin: dict[str, Any]) -> list[Listed]:
    """The viewer's list, also after a reload. `origin` comes from the browser."""
    whole = caches.under(caches.load(source.folder_of(origin["folder"])), origin["label_set"])
    rows = pd.Index(whole.exams["row"]).get_indexer(origin["rows"])
    if whole.about.created != origin["created"] or (rows < 0).any():
        raise LynxError("These exams were scored again since; choose them anew on the Cohort page.")
    chosen = (review.reviewed(whole) if origin["reviewed"] else whole).subset(rows)
    pairs = enumerate(zip(entries_of(chosen), origin["labels"], strict=True))
    return [Listed(entry, chosen, row, label, origin["why"]) for row, (entry, label) in pairs]


def _send(evaluation: Evaluation, rows: np.ndarray) -> None:
    from dashboard.views import session

    chosen = evaluation.subset(rows)
    about, entries = chosen.about, entries_of(chosen)
    with st.spinner("Checking the signals…"):
        was_read = chosen.exams["signal_sha256"].notna() | (chosen.scored & (not about.from_table))
        for entry, scored in zip(entries, was_read, strict=True):
            try:
                entry.read()
            except UnreadableFile:
                if scored:
                    raise
    session.from_cohort(
        about.dataset,
        entries,
        chosen.reference,
        labels=chosen.labels,
        model_path=_model_path(about),
        fs=about.fs,
    )


def entries_of(chosen: Evaluation) -> list[Entry]:
    access.allowed_folder(chosen.about.dataset)
    entries = chosen.entries()
    access.require_allowed(entry.path for entry in entries)
    return entries


def _model_path(about: About) -> Path | None:
    """Of the model whose scores these are. A table of predictions has none, so the tab keeps its own."""
    from lynx.model.checkpoint import SHIPPED

    if about.from_table:
        return models.current_path()
    path = about.model_file or SHIPPED
    if models.load(path).sha256 != about.model_sha256:
        raise LynxError(f"{path.name} has changed since this evaluation, so it would show other scores.")
    return path


def listing(sides: list[Side], rows: np.ndarray, labels: list[str]) -> pd.DataFrame:
    first = sides[0].evaluation.subset(rows)
    columns, own = (
        np.array([first.labels.index(key) for key in labels], int),
        [first.labels[key] for key in labels],
    )
    reference = first.reference[np.arange(len(rows)), columns]
    table = pd.DataFrame({"Exam": first.names, "Label": [label.short for label in own]})
    table["Reference"] = [{1: "present", 0: "absent"}.get(value, "unknown") for value in reference]
    for side in sides:
        scores = zip(own, side.evaluation.probabilities[rows, columns], strict=True)
        table[f"Score of {side.name}"] = [
            "refused" if np.isnan(p) else side.evaluation.labels[label.key].percent(p) for label, p in scores
        ]
    for measure, name in MEASURES.items():
        table[name] = first.exams[measure].round(2 if measure == "rr_cv" else 0)
    for side in sides:
        if not side.evaluation.scored[rows].all():
            table[f"Refused by {side.name}"] = side.evaluation.exams["refusal"].iloc[rows].to_numpy()
    return table.map(inert)  # the grid offers itself as CSV
