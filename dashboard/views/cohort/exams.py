"""From a confusion cell or a point on the chart to the exams behind it."""

from __future__ import annotations

import numpy as np
import streamlit as st

from dashboard.views.cohort import charts, choices, selection
from dashboard.views.cohort.charts import MEASURES, OUTCOMES
from dashboard.views.cohort.selection import Selection, Side
from lynx.cohort import summary

_ON_CHART = "Chosen on the chart"
_PICKED = "cohort_picked"  # the letter, what was clicked and its rows; and what the view showed then


def explore(sides: list[Side]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = choices.label(sides[0])
        definition = sides[0].evaluation.labels[label].definition
        usual = list(MEASURES).index(definition.measurement) if definition else 0
        measure = st.selectbox(
            "Against", MEASURES, usual, MEASURES.__getitem__, key=f"cohort_against_{label}", width=220
        )
        sides, within = choices.only(sides)
    view = hash((*(side.evaluation for side in sides), label))
    for side in sides:
        _counts(side, sides[0], label, view)
    chosen = _picked(sides, label, view, within)
    with st.container():
        if chosen:
            selection.offer(chosen, chosen.side.lettered(chosen.title))
        else:
            st.caption("Click a count or a point to get to its exams. The chart's box and lasso select many.")
    for column, side in zip(st.columns(len(sides)), sides, strict=True):
        with column:
            _chart(side, sides, label, measure, view)
    if chosen:
        selection.show_list(chosen, sides)


def _picked(sides: list[Side], label: str, view: int, within: str) -> Selection | None:
    letter, what, rows, picked_in = st.session_state.get(_PICKED, ("", "", (), None))
    if picked_in != view or not len(rows):
        return None
    side = next(side for side in sides if side.letter == letter)
    return Selection.of(side, f"{what} for {side.evaluation.labels[label].in_sentence}{within}", rows, label)


def _pick(letter: str, what: str, rows: np.ndarray, view: int) -> None:
    state = st.session_state
    if _PICKED in state and state[_PICKED][1] == _ON_CHART != what:
        state["cohort_chart_edition"] = state.get("cohort_chart_edition", 0) + 1  # or the old box would stay
    state[_PICKED] = letter, what, rows, view


def _counts(side: Side, first: Side, label: str, view: int) -> None:
    cells = summary.cells(side.evaluation, label)
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        if side.letter:
            st.markdown(f"**{side.letter}**", width="content")
        for cell in ("tp", "fn", "fp", "tn", "unknown"):
            _count(side, view, OUTCOMES[cell][0], cells[cell])
        _count(side, view, "Refused", cells["refused_positive"] | cells["refused_other"])
        if side is not first:
            differ = np.abs(first.evaluation.of(label)[2] - side.evaluation.of(label)[2]) == 1
            _count(side, view, "A and B disagree", differ)


def _count(side: Side, view: int, what: str, mask: np.ndarray) -> None:
    st.button(
        f"**{mask.sum():,}** {what}",
        key=f"cohort_{side.letter}_{what}",
        on_click=_pick,
        args=(side.letter, what, np.flatnonzero(mask), view),
        disabled=not mask.any(),
    )


def _chart(side: Side, sides: list[Side], label: str, measure: str, view: int) -> None:
    evaluation = side.evaluation
    key = f"cohort_chart_{hash((view, side.letter, measure, st.session_state.get('cohort_chart_edition')))}"

    def picked() -> None:
        rows = [np.ravel(point["customdata"])[0] for point in st.session_state[key].selection.points]
        _pick(side.letter, _ON_CHART, np.array(rows, int), view)

    figure, thinned = charts.scatter(evaluation, label, measure)
    if side.letter:
        both = np.concatenate([each.evaluation.of(label)[1] for each in sides])
        figure.update_yaxes(title=f"Score of {side.letter}", range=charts.score_range(both))
    st.plotly_chart(figure, key=key, on_select=picked, config=charts.SCATTER_CONFIG)
    if hidden := int(evaluation.exams[measure][evaluation.scored].isna().sum()):
        st.caption(f"Not drawn, because this could not be measured: {hidden:,} of the scored exams.")
    if thinned:
        st.caption(f"Of each kind of point, at most {charts.MOST_POINTS:,} are drawn, at random.")
