"""The Cohort page's tables of metrics and its curves."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dashboard import pacing
from dashboard.views.cohort import charts
from lynx import stats
from lynx.audit.words import LABEL_NAMES, SHORT_NAMES
from lynx.cohort import summary
from lynx.cohort.results import Evaluation
from lynx.labels import LABELS

_ROWS = {**LABEL_NAMES, stats.MACRO: "Mean of the labels"}
_estimates = lru_cache(maxsize=128)(summary.estimates)
_groups = lru_cache(maxsize=4)(summary.groups)
_resampler = ThreadPoolExecutor(1, "intervals")


def _resample(figures: Callable[..., object], *of: Any) -> None:
    """Fill the cache of `figures`. A large cohort takes seconds, and a click must be able to cut in."""
    work = _resampler.submit(figures, *of, stats.RESAMPLES)
    with pacing.auditing():
        while not wait([work], 0.05).done:
            pacing.between_steps()


def overall(models: dict[str, Evaluation], label_set: str) -> None:
    metric = _choose_metric() if len(models) > 1 else None
    table = st.empty()
    _table(table, models, label_set, metric, 0)
    st.caption(" ".join(_notes(models, label_set)))
    labels = st.pills(
        "Curves of",
        LABELS,
        selection_mode="multi",
        default=LABELS,
        format_func=SHORT_NAMES.__getitem__,
        label_visibility="collapsed",
    )
    curves = {
        (letter, x): summary.curves(model, label_set, x) for letter, model in models.items() for x in labels
    }
    for column, kind in zip(st.columns(len(summary.CURVES)), summary.CURVES, strict=True):
        column.plotly_chart(charts.curves(kind, curves), config=charts.CONFIG, key=f"cohort_{kind}")
    _resample(_paired if metric else _estimates, *models.values(), label_set)  # last, so that nothing waits
    _table(table, models, label_set, metric, stats.RESAMPLES)


def _choose_metric() -> str:
    names = summary.METRIC_NAMES
    return st.segmented_control(
        "Metric",
        names,
        default="f1",
        required=True,
        format_func=names.__getitem__,
        label_visibility="collapsed",
    )


def _table(
    place: st.delta_generator.DeltaGenerator,
    models: dict[str, Evaluation],
    label_set: str,
    metric: str | None,
    resamples: int,
) -> None:
    if metric is None:
        (model,) = models.values()
        found = _estimates(model, label_set, resamples)
        columns = {name: _column(found, key) for key, name in summary.METRIC_NAMES.items()}
    else:
        model, (first, second, difference) = _paired(models["A"], models["B"], label_set, resamples)
        name = summary.METRIC_NAMES[metric]
        columns = {
            f"{name} of A": _column(first, metric),
            f"{name} of B": _column(second, metric),
            "A minus B": [summary.describe(difference[row][metric], signed=True) for row in _ROWS],
            "Beyond noise": [_verdict(difference[row][metric], metric) for row in _ROWS],
        }
    positives = [f"{count['tp'] + count['fn']:,}" for count in summary.counts(model, label_set).values()]
    frame = pd.DataFrame({"Label": _ROWS.values(), "Positives": [*positives, ""], **columns})
    place.table(frame, border="horizontal", hide_index=True)


def _column(found: stats.Summary, metric: str) -> list[str]:
    return [summary.describe(found[row][metric]) for row in _ROWS]


@lru_cache(maxsize=8)
def _paired(
    a: Evaluation, b: Evaluation, label_set: str, resamples: int
) -> tuple[Evaluation, tuple[stats.Summary, ...]]:
    """The exams that both scored, and the figures of A, of B and of their difference there."""
    scores, thresholds = (a.probabilities, b.probabilities), (a.about.thresholds, b.about.thresholds)
    found = stats.paired(a.truth[label_set], *scores, thresholds, resamples, a.patients)
    return a.subset(a.scored & b.scored), found


def _verdict(difference: stats.Estimate, metric: str) -> str:
    if np.isnan(difference.low):
        return ""
    if difference.low <= 0 <= difference.high:
        return "no"
    return "A is better" if (difference.low > 0) != (metric == "ece") else "B is better"


def _notes(models: dict[str, Evaluation], label_set: str) -> list[str]:
    notes = ["In brackets: 95% intervals from resampling the patients, where the resamples vary."]
    if len(models) > 1:
        notes.append("The table is over the exams that both scored, with A's labels. B's curves are dotted.")
    caveats = {letter: summary.caveats(model, label_set) for letter, model in models.items()}
    for letter, own in caveats.items():
        notes += [text if all(text in x for x in caveats.values()) else f"{letter}: {text}" for text in own]
    return list(dict.fromkeys(notes))


def subgroups(models: dict[str, Evaluation], label_set: str) -> None:
    metric = _choose_metric()
    st.caption(
        "Each cell: the figure, its 95% interval and the positive exams behind it. "
        "A group's mean covers only the labels that it has."
    )
    parts = {
        f"{by.capitalize()} {name}{letter and ', '}{letter}": part
        for by in ("seed", "sex", "age")
        for letter, model in models.items()
        for name, part in _groups(model)[by].items()
    }
    rows = {title: _group_row(part, label_set, metric, 0) for title, part in parts.items()}
    place = st.empty()

    def draw() -> None:
        table = pd.DataFrame([{"Group": title} | row for title, row in rows.items()])
        place.table(table, border="horizontal", hide_index=True)

    draw()
    for title, part in parts.items():  # intervals arrive row by row
        _resample(_estimates, part, label_set)
        rows[title] = _group_row(part, label_set, metric, stats.RESAMPLES)
        draw()


def _group_row(part: Evaluation, label_set: str, metric: str, resamples: int) -> dict[str, str]:
    found = _estimates(part, label_set, resamples)
    row = {"Scored": f"{part.scored.sum():,}", "Mean": summary.describe(found[stats.MACRO][metric])}
    for label, count in summary.counts(part, label_set).items():
        positives = count["tp"] + count["fn"]
        row[charts.short_name(label)] = (
            f"{summary.describe(found[label][metric])}  \n:gray[{positives:,} positive]"
        )
    return row
