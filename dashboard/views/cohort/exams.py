"""From a confusion cell or a point on the chart to the exams behind it."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import streamlit as st

from dashboard import access
from dashboard.cases import current_model, use_model
from dashboard.navigation import open_exams
from dashboard.text import literal
from dashboard.views import session
from dashboard.views.cohort import charts
from dashboard.views.cohort.charts import CRITERIA, MEASURES, OUTCOMES
from lynx.audit.words import SHORT_NAMES, percent
from lynx.cohort import summary
from lynx.cohort.results import About, Evaluation
from lynx.datasets import Entry
from lynx.errors import LynxError
from lynx.labels import LABELS
from lynx.model.checkpoint import SHIPPED, load_model
from lynx.review.export import inert

_ON_CHART = "On the chart"


class Focus(NamedTuple):
    """What the counts, the charts and a selection's rows are of."""

    models: dict[str, Evaluation]
    label_set: str
    label: str

    def scores(self, letter: str) -> np.ndarray:
        return self.models[letter].probabilities[:, LABELS.index(self.label)]

    def cells(self, letter: str) -> dict[str, np.ndarray]:
        return summary.cells(self.models[letter], self.label_set, self.label)


class Selection(NamedTuple):
    focus: Focus
    letter: str
    title: str
    rows: np.ndarray  # by score, from the highest


def explore(models: dict[str, Evaluation], label_set: str) -> None:
    with st.container(horizontal=True):
        label = st.segmented_control(
            "Label",
            LABELS,
            default=LABELS[0],
            format_func=SHORT_NAMES.__getitem__,
            key="cohort_label",
            persist_state="session",
            required=True,
            label_visibility="collapsed",
        )
        measure = st.segmented_control(
            "Against",
            MEASURES,
            default=CRITERIA[label][0],
            format_func=MEASURES.__getitem__,
            key=f"cohort_{label}",
            required=True,
            label_visibility="collapsed",
        )
    focus = Focus(models, label_set, label)
    side, main = st.columns([1, 2.6])
    with side:
        for letter in models:
            _confusion(focus, letter)
        if len(models) > 1:
            a, b = (model.calls[:, LABELS.index(label)] for model in models.values())
            _cell(focus, "A", "A and B disagree", np.abs(a - b) == 1)
    for column, letter in zip(main.columns(len(models)), models, strict=True):
        with column:
            _chart(focus, letter, measure)
    selection = st.session_state.get("cohort_selection")
    if not selection or selection.focus != focus:
        side.caption("Click a count or a point to get to its exams. The chart's box and lasso select many.")
        return
    with side:
        _actions(selection)
    main.dataframe(_listing(focus, selection.rows), hide_index=True, placeholder="–")


def _select(focus: Focus, letter: str, title: str, rows: np.ndarray) -> None:
    state = st.session_state
    if (last := state.get("cohort_selection")) and last.title == _ON_CHART != title:
        state["cohort_chart_edition"] = state.get("cohort_chart_edition", 0) + 1  # or the old box would stay
    order = np.argsort(-focus.scores(letter)[rows], kind="stable")
    state["cohort_selection"] = Selection(focus, letter, title, rows[order]) if len(rows) else None


def _confusion(focus: Focus, letter: str) -> None:
    cells = focus.cells(letter)
    counts = [(OUTCOMES[cell][0], cells[cell]) for cell in ("tp", "fn", "fp", "tn", "unknown")]
    counts.append(("Refused", ~focus.models[letter].scored))
    with st.container(gap="xsmall"):
        if letter:
            st.markdown(f"**{letter}**")
        columns = [column for _ in range(3) for column in st.columns(2, gap="xsmall")]
        for column, (title, mask) in zip(columns, counts, strict=True):
            with column:
                _cell(focus, letter, title, mask)


def _cell(focus: Focus, letter: str, title: str, mask: np.ndarray) -> None:
    st.button(
        f"**{mask.sum():,}** {title}",
        key=f"cohort_{letter}_{title}",
        on_click=_select,
        args=(focus, letter, title, np.flatnonzero(mask)),
        disabled=not mask.any(),
        width="stretch",
    )


def _chart(focus: Focus, letter: str, measure: str) -> None:
    model, edition = focus.models[letter], st.session_state.get("cohort_chart_edition")
    drawn = *focus.models.values(), focus.label_set, focus.label, letter, measure, edition
    key = f"cohort_chart_{hash(drawn)}"

    def picked() -> None:
        rows = [np.ravel(point["customdata"])[0] for point in st.session_state[key].selection.points]
        _select(focus, letter, _ON_CHART, np.array(rows, int))

    figure = charts.scatter(model, focus.cells(letter), focus.label, measure)
    if letter:
        both = np.concatenate([focus.scores(each) for each in focus.models])
        figure.update_yaxes(title=f"Score of {letter}", range=charts.score_range(both))
    st.plotly_chart(figure, key=key, on_select=picked, config=charts.SCATTER_CONFIG)
    if hidden := int(model.exams[measure][model.scored].isna().sum()):
        st.caption(f"Not drawn, because this could not be measured: {hidden:,} of the scored exams.")


def _actions(selection: Selection) -> None:
    chosen = selection.focus.models[selection.letter].subset(selection.rows)
    with st.container(border=True, key="cohort_actions"):
        st.markdown(f"**{selection.title}: {len(chosen):,} exam{'s' * (len(chosen) > 1)}**")
        with st.container(horizontal=True, gap="xsmall"):
            opened = st.button("Open in the viewer", type="primary")
            reviewed = st.button("Make a review session")
        try:
            if opened:
                open_exams(_entries(chosen))
            if reviewed:
                reference = chosen.truth[selection.focus.label_set]
                session.from_cohort(chosen.about.dataset, _entries(chosen), reference)
            _offer_model(chosen.about)
        except LynxError as error:
            st.error(literal(error))


def _entries(chosen: Evaluation) -> list[Entry]:
    access.allowed_folder(chosen.about.dataset)
    entries = chosen.entries()
    access.require_allowed(entry.path for entry in entries)
    return entries


def _offer_model(about: About) -> None:
    if about.thresholds_from:
        st.caption("The viewer and sessions call at 50%, not at these fitted thresholds.")
    if current_model().sha256 == about.model_sha256:
        return
    st.caption(literal(f"The viewer uses another model ({current_model().name}), so its scores will differ."))
    if st.button("Use this evaluation's model"):
        path = access.allowed_folder(Path(about.model_path)) if about.model_path else SHIPPED
        if load_model(path).sha256 != about.model_sha256:
            raise LynxError(f"{path.name} has changed since this evaluation.")
        use_model(path)
        st.rerun()


def _listing(focus: Focus, rows: np.ndarray) -> pd.DataFrame:
    models, label_set, label = focus
    first, column = next(iter(models.values())), LABELS.index(label)
    exams = first.exams.iloc[rows]
    names = exams["id"].str.partition(":")[2].map(inert)  # the grid offers itself as CSV
    table = pd.DataFrame({"Exam": names})
    table["Label"] = [
        {1: "present", 0: "absent"}.get(x, "unknown") for x in first.truth[label_set][rows, column]
    ]
    for letter in models:
        scores = focus.scores(letter)[rows]
        table[f"Score {letter}".strip()] = ["refused" if np.isnan(p) else percent(p) for p in scores]
    for measure, name in MEASURES.items():
        table[name] = exams[measure].round(2 if measure == "rr_cv" else 0)
    for letter, model in models.items():
        if not model.scored[rows].all():
            table[f"Reason {letter}".strip()] = model.exams["refusal"].iloc[rows]
    return table
