"""Choosing thresholds on half of the patients, and saving them as a model."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

import streamlit as st

from dashboard import models
from dashboard.tables import show_table
from dashboard.text import literal
from dashboard.views.cohort import caches, charts, choices
from dashboard.views.cohort.selection import Side
from lynx.cohort import thresholds
from lynx.cohort.evaluation import Evaluation
from lynx.cohort.summary import threshold_in_words
from lynx.errors import LynxError
from lynx.report.files import file_stem

_LOW = (0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005)
STEPS = (*_LOW, *(percent / 100 for percent in range(1, 100)), *(1 - step for step in reversed(_LOW)))
_unflagged = caches.kept(thresholds.unflagged_table)


def show(side: Side) -> None:
    evaluation = side.evaluation
    if not evaluation.has_probabilities:
        st.info("These predictions are bare calls, so they have no threshold to move.")
        return
    identity = f"cohort_thresholds_{side.folder}_{evaluation.about.created}"
    chosen: dict[str, float] = st.session_state.setdefault(identity, {})
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = evaluation.labels[choices.label(side)]
        target = st.number_input("Target sensitivity (%)", 1.0, 100.0, 90.0, 1.0, "%g", width=180)
        fitted = st.button("Fit the threshold to it")
    fitting, held_out = _halves(evaluation, label.key)
    if fitted and (found := thresholds.fit(fitting, label.key, target / 100)):
        chosen[label.key] = found
    elif fitted:
        st.error(f"Fitting takes {thresholds.LEAST_TO_FIT} positive and negative exams in the fitting half.")

    key, now = f"{identity}_{label.key}", chosen.get(label.key, label.threshold)
    st.session_state[key] = now
    st.select_slider(
        "Threshold",
        sorted(
            {
                *(
                    step
                    for step in STEPS
                    if threshold_in_words(step) not in map(threshold_in_words, (now, label.threshold))
                ),
                label.threshold,
                now,
            }
        ),
        format_func=threshold_in_words,
        key=key,
        on_change=lambda: chosen.update({label.key: st.session_state[key]}),
    )
    st.plotly_chart(charts.trade_off(fitting, label.key, now), config=charts.CONFIG, key="cohort_trade_off")
    show_table(thresholds.table(held_out, label, now))
    if changed := {key: value for key, value in chosen.items() if value != evaluation.labels[key].threshold}:
        _offer_saving(side, fitting, changed)
    if unflagged := _unflagged(evaluation):
        show_table(unflagged)


@lru_cache(1)
def _halves(evaluation: Evaluation, label: str) -> thresholds.Halves:
    return thresholds.halves(evaluation.only_labels([label]))


def _offer_saving(side: Side, fitting: Evaluation, changed: dict[str, float]) -> None:
    if fitting.about.from_table:
        st.caption("These scores come from another tool's table, so set the threshold in that tool.")
        return
    with st.form("cohort_save_thresholds"):
        listed = ", ".join(
            f"{side.evaluation.labels[key].short} {threshold_in_words(x)}" for key, x in changed.items()
        )
        st.markdown(literal(f"Changed: {listed}."))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input(
                "Name of the model with these thresholds", f"{side.name} at this site", max_chars=60
            )
            if not st.form_submit_button("Save and use", type="primary"):
                return
    try:
        path = _save(fitting, side.evaluation.labels.thresholds | changed, name.strip())
    except LynxError as error:
        st.error(literal(error))
    else:
        st.success(
            literal(f"Saved as {path}. The viewer, new review sessions and reports in this tab now use it.")
        )


def _save(fitting: Evaluation, changed: dict[str, float], name: str) -> Path:
    if not name:
        raise LynxError("Give the model a name.")
    models.load(fitting.about.model_file)  # which this reader must be allowed to open
    path = models.saved_folder() / f"{file_stem(name)}.toml"
    if path.exists():  # a session or another tab may be using it
        raise LynxError(f"A model called {name} is already saved; choose another name.")
    thresholds.save(path, fitting, changed, name)
    models.use(path)
    return path
