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
from dashboard.views import cohort_charts, cohort_source
from dashboard.views.cohort_charts import CRITERIA, MEASURES, OUTCOMES
from lynx.audit.words import SHORT_NAMES, percent
from lynx.datasets import Entry
from lynx.errors import LynxError
from lynx.evaluation import summary
from lynx.evaluation.results import About, Evaluation
from lynx.exam import LABELS
from lynx.review.export import inert

_ON_CHART = "On the chart"


class Selection(NamedTuple):
    context: tuple  # the evaluations, label set and label that the rows belong to
    title: str
    rows: np.ndarray
    letter: str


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
    context = (*models.values(), label_set, label)
    side, main = st.columns([1, 2.6])
    with side:
        for letter, model in models.items():
            _confusion(context, letter, summary.cells(model, label_set, label), model.scored)
        if len(models) > 1:
            a, b = (model.calls[:, LABELS.index(label)] for model in models.values())
            _cell(context, "A", "A and B disagree", np.abs(a - b) == 1)
    for column, (letter, model) in zip(main.columns(len(models)), models.items(), strict=True):
        with column:
            _chart(context, letter, model, measure)
    selection = st.session_state.get("cohort_selection")
    if not selection or selection.context != context:
        side.caption("Click a count or a point to get to its exams. The chart's box and lasso select many.")
        return
    with side:
        _actions(models[selection.letter], label_set, selection)
    with main:
        st.dataframe(_listing(models, label_set, label, selection.rows), hide_index=True, placeholder="–")


def _select(context: tuple, title: str, rows: np.ndarray, letter: str) -> None:
    """Ordered by score from the highest."""
    state, model, label = st.session_state, context[letter == "B"], context[-1]
    if (last := state.get("cohort_selection")) and last.title == _ON_CHART != title:
        state["cohort_charts_cleared"] = (
            state.get("cohort_charts_cleared", 0) + 1
        )  # or the old box would stay
    order = np.argsort(-model.probabilities[rows, LABELS.index(label)], kind="stable")
    state["cohort_selection"] = Selection(context, title, rows[order], letter) if len(rows) else None


def _confusion(context: tuple, letter: str, cells: dict[str, np.ndarray], scored: np.ndarray) -> None:
    with st.container(gap="xsmall"):
        if letter:
            st.markdown(f"**{letter}**")
        masks = {OUTCOMES[cell][0]: cells[cell] for cell in ("tp", "fn", "fp", "tn", "unknown")} | {
            "Refused": ~scored
        }
        pairs = list(masks.items())
        for row in (pairs[:2], pairs[2:4], pairs[4:]):
            for column, (title, mask) in zip(st.columns(2, gap="xsmall"), row, strict=True):
                with column:
                    _cell(context, letter, title, mask)


def _cell(context: tuple, letter: str, title: str, mask: np.ndarray) -> None:
    st.button(
        f"**{mask.sum():,}** {title}",
        key=f"cohort_{letter}_{title}",
        on_click=_select,
        args=(context, title, np.flatnonzero(mask), letter),
        disabled=not mask.any(),
        width="stretch",
    )


def _chart(context: tuple, letter: str, model: Evaluation, measure: str) -> None:
    label_set, label = context[-2:]
    key = f"cohort_chart_{letter}_{measure}_{hash(context)}_{st.session_state.get('cohort_charts_cleared')}"

    def picked() -> None:
        rows = [np.ravel(point["customdata"])[0] for point in st.session_state[key].selection.points]
        _select(context, _ON_CHART, np.array(rows, int), letter)

    figure = cohort_charts.scatter(model, summary.cells(model, label_set, label), label, measure)
    if letter:
        both = np.concatenate([each.probabilities[:, LABELS.index(label)] for each in context[:2]])
        figure.update_yaxes(title=f"Score of {letter}", range=cohort_charts.score_range(both))
    st.plotly_chart(figure, key=key, on_select=picked, config=cohort_charts.SCATTER_CONFIG)
    if hidden := int(model.exams[measure][model.scored].isna().sum()):
        st.caption(f"Not drawn, because this could not be measured: {hidden:,} of the scored exams.")


def _actions(model: Evaluation, label_set: str, selection: Selection) -> None:
    chosen = model.subset(selection.rows)
    with st.container(border=True, key="cohort_actions"):
        st.markdown(f"**{selection.title}: {len(chosen):,} exam{'s' * (len(chosen) > 1)}**")
        with st.container(horizontal=True, gap="xsmall"):
            opened, reviewed = (
                st.button("Open in the viewer", type="primary"),
                st.button("Make a review session"),
            )
        try:
            if opened:
                open_exams(_entries(chosen))
            if reviewed:
                from dashboard.views.session_new import from_cohort

                from_cohort(chosen.about.dataset, _entries(chosen), chosen.truth[label_set])
            _offer_model(chosen.about)
        except LynxError as error:
            st.error(literal(error))


def _entries(chosen: Evaluation) -> list[Entry]:
    access.allowed_folder(chosen.about.dataset)
    entries = chosen.entries()
    cohort_source.require_allowed(entries)
    return entries


def _offer_model(about: About) -> None:
    if about.thresholds_from:
        st.caption("The viewer and sessions call at 50%, not at these fitted thresholds.")
    if current_model().sha256 == about.model_sha256:
        return
    st.caption(literal(f"The viewer uses another model ({current_model().name}), so its scores will differ."))
    if st.button("Use this evaluation's model"):
        from lynx.model.checkpoint import SHIPPED, load_model

        path = access.allowed_folder(Path(about.model_path)) if about.model_path else SHIPPED
        if load_model(path).sha256 != about.model_sha256:
            raise LynxError(f"{path.name} has changed since this evaluation.")
        use_model(path)
        st.rerun()


def _listing(models: dict[str, Evaluation], label_set: str, label: str, rows: np.ndarray) -> pd.DataFrame:
    first, column = next(iter(models.values())), LABELS.index(label)
    exams = first.exams.iloc[rows]
    names = exams["id"].str.partition(":")[2].map(inert)  # the grid offers itself as CSV
    table = pd.DataFrame({"Exam": names})
    table["Label"] = [
        {1: "present", 0: "absent"}.get(x, "unknown") for x in first.truth[label_set][rows, column]
    ]
    for letter, model in models.items():
        scores = model.probabilities[rows, column]
        table[f"Score {letter}".strip()] = ["refused" if np.isnan(p) else percent(p) for p in scores]
    for measure, name in MEASURES.items():
        table[name] = exams[measure].round(2 if measure == "rr_cv" else 0)
    for letter, model in models.items():
        if not model.scored[rows].all():
            table[f"Reason {letter}".strip()] = model.exams["refusal"].iloc[rows]
    return table
