"""The Cohort page's tables of metrics and its curves."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

import streamlit as st

from dashboard import pacing
from dashboard.tables import show_table
from dashboard.text import literal
from dashboard.views.cohort import address, caches, charts, choices
from dashboard.views.cohort.selection import Side
from lynx import stats
from lynx.cohort import slices, summary
from lynx.cohort.evaluation import Evaluation
from lynx.table import Table

MOST_CURVES = len(summary.COLOURS)
_caveats, _curves = caches.kept(summary.caveats), caches.kept(summary.curves)
_screen = caches.kept(summary.screen_table)


def overall(sides: list[Side]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        sides, _ = choices.only(sides)
        names = {
            name: summary.METRIC_NAMES[name]
            for name in ("f1", *summary.metrics_of(*(x.evaluation for x in sides)))
        }
        metric = address.buttons("Metric", "metric", names) if len(sides) > 1 else ""
    place = st.empty()
    with place:
        show_table(_table(sides, metric, 0))
    waiting = st.container()
    if all(side.evaluation.has_probabilities for side in sides):
        _draw_curves(sides)
    for side in sides:
        if side.evaluation.was_screened:
            table = _screen(side.evaluation)
            show_table(replace(table, title=f"{table.title}: {side.name}"))
    with waiting, pacing.working("Working out the intervals…"):  # last, so that nothing waits for it
        table = _table(sides, metric, stats.RESAMPLES)
    with place:
        show_table(table)


def _table(sides: list[Side], metric: str, resamples: int) -> Table:
    first, last = sides[0].evaluation, sides[-1].evaluation
    rows = {key: label.short for key, label in first.labels.items()} | {stats.MACRO: "Mean of the labels"}
    positives = summary.scored_positives(
        first.reference, first.probabilities + last.probabilities, first.labels
    )
    if len(sides) == 1:
        found = caches.estimates(first, resamples)
        columns = {
            summary.METRIC_NAMES[x]: [summary.describe(found[row][x]) for row in rows]
            for x in summary.metrics_of(first)
        }
    else:
        *both, difference = _paired(first, last, resamples)
        columns = {
            f"{summary.METRIC_NAMES[metric]} of {side.letter}: {side.name}": [
                summary.describe(own[row][metric]) for row in rows
            ]
            for side, own in zip(sides, both, strict=True)
        }
        columns["A minus B"] = [summary.describe(difference[row][metric], "+.3f") for row in rows]
        columns["Beyond noise"] = [
            summary.ahead(difference[row][metric], metric, positives[row]) if resamples else "…"
            for row in rows
        ]
    counts = [*(f"{positives[key]:,}" for key in first.labels), ""]
    body = list(zip(rows.values(), counts, *columns.values(), strict=True))
    return Table(f"Against {first.reference_name}", ["Label", "Positives", *columns], body, _note(sides))


@lru_cache(maxsize=4)
def _paired(a: Evaluation, b: Evaluation, resamples: int) -> tuple[stats.Summary, ...]:
    scores, thresholds = (a.probabilities, b.probabilities), (a.about.thresholds, b.about.thresholds)
    return stats.paired(a.reference, *scores, thresholds, resamples, a.patients, a.labels)


def _note(sides: list[Side]) -> str:
    notes = ["In brackets: 95% intervals from resampling the patients, where the resamples vary."]
    if len(sides) > 1:
        notes.append("The table is over the exams that both scored, with A's labels. B's curves are dotted.")
    caveats = {side.letter: _caveats(side.evaluation) for side in sides}
    for letter, own in caveats.items():
        notes += [text if all(text in x for x in caveats.values()) else f"{letter}: {text}" for text in own]
    return " ".join(dict.fromkeys(notes))


def _draw_curves(sides: list[Side]) -> None:
    labels = sides[0].evaluation.labels
    chosen = st.pills(
        "Curves of",
        list(labels),
        selection_mode="multi",
        default=list(labels)[:MOST_CURVES],
        format_func=lambda key: literal(labels[key].short),
        label_visibility="collapsed",
    )
    curves = {(side.letter, key): _curves(side.evaluation, key) for side in sides for key in chosen}
    for column, kind in zip(st.columns(len(summary.CURVES)), summary.CURVES, strict=True):
        column.plotly_chart(charts.curves(kind, labels, curves), config=charts.CONFIG, key=f"cohort_{kind}")


def subgroups(sides: list[Side]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label, column = choices.label(sides[0]), choices.column(sides[0])
    for side in sides:
        table = slices.table(side.evaluation, column, label)
        show_table(replace(table, title=f"{table.title}: {side.name}"))
    st.caption(
        "To see one group's other metrics or open its exams, choose it under “Slice by” in Metrics or Exams."
    )
