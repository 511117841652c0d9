"""The Cohort page: can a model be trusted on these labelled exams, and where does it fail?"""

from __future__ import annotations

from functools import lru_cache

import streamlit as st

from dashboard.text import literal
from dashboard.views.cohort import (
    address,
    audits,
    caches,
    errors,
    exams,
    metrics,
    operating,
    report,
    review,
    source,
)
from dashboard.views.cohort.selection import Side, reopen
from lynx.cohort import metrics_files, summary
from lynx.cohort.evaluation import Evaluation, shared

__all__ = ["page", "reopen"]

_LABELS_HELP = (
    "Strict labels are the data set's own statements. Harmonised labels follow the model's definitions, "
    "such as bradycardia at a measured 50/min or less, and leave doubtful exams out."
)
# These set the two models side by side; the others show one at a time.
_OF_BOTH = {"Metrics": metrics.overall, "Exams": exams.explore, "Subgroups": metrics.subgroups}
_OF_ONE = {
    "Failures": errors.failure_groups,
    "Label errors": errors.label_errors,
    "Thresholds": operating.show,
    "Audits": audits.show,
    "Report": report.show,
}
_shared = lru_cache(maxsize=1)(shared)  # the same objects each time, so that later caches hit


def page() -> None:
    address.enter()
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    if not (folders := source.choose(bar)):
        return
    loaded = [caches.load(folder) for folder in folders]
    label_sets = {name: name.capitalize() for name in loaded[0].about.label_sets}
    with bar:
        label_set = (
            address.buttons("Labels", "labels", label_sets, help=_LABELS_HELP)
            if len(label_sets) > 1
            else "strict"
        )
        whole = review.offer([caches.under(evaluation, label_set) for evaluation in loaded])
    views = {name.lower().replace(" ", "-"): name for name in (*_OF_BOTH, *_OF_ONE)}
    view = views[address.buttons("View", "view", views, label_visibility="collapsed")]

    # A letter tells two models apart on the page; a single model needs none.
    letters = ["A", "B"] if len(folders) > 1 else [""]
    shown = _shared(*whole) if len(whole) > 1 and view in _OF_BOTH else whole
    sides = list(map(Side, letters, source.names(loaded), folders, shown))
    if view in _OF_ONE and len(sides) > 1:
        options = {side.letter: literal(f"{side.letter}: {side.name}") for side in sides}
        sides = [sides[letters.index(address.buttons("Model", "of", options, label_visibility="collapsed"))]]
    _introduce(sides, whole[letters.index(sides[0].letter)])
    with st.container(key=f"cohort_{view}"):
        _OF_BOTH[view](sides) if view in _OF_BOTH else _OF_ONE[view](sides[0])


def _introduce(sides: list[Side], whole: Evaluation) -> None:
    with st.container(gap="xsmall"):
        st.markdown("  \n".join(side.lettered(_describe(side, len(whole))) for side in sides))
        for side in sides:
            for caution in side.evaluation.about.cautions:
                st.warning(side.lettered(caution))
        if review_sentence := sides[0].evaluation.review:
            st.info(literal(review_sentence))
        if notes := [*whole.about.notes, *metrics_files.unreadable(whole)]:
            with st.expander(f"Notes on reading this data set ({len(notes)})"):
                st.markdown(literal("\n".join(notes)))


def _describe(side: Side, in_all: int) -> str:
    shown = side.evaluation
    cohort, scored = f"{len(shown):,} exams", int(shown.scored.sum())
    if len(shown) < in_all:
        cohort = f"the {cohort} (of {in_all:,}) that both evaluations have"
    outcome = f"{scored:,} scored, {len(shown) - scored:,} refused"
    return f"{side.name} on {cohort}: {outcome}. Thresholds: {summary.thresholds_in_words(shown.about)}."
