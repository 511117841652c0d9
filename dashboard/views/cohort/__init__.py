"""The Cohort page: how a model does on a labelled data set, beside a second model if one is chosen."""

from __future__ import annotations

from functools import lru_cache

import streamlit as st

from dashboard.text import literal
from dashboard.views.cohort import audits, exams, metrics, opening, source
from lynx.cohort import summary
from lynx.cohort.results import LABEL_SETS, Evaluation

_LABELS_HELP = (
    "Strict labels are the data set's own statements. Harmonised labels follow the model's definitions, "
    "such as bradycardia at a measured 50/min or less, and leave doubtful exams out."
)
_VIEWS = ("Metrics", "Exams", "Subgroups", "Audits")
_shared = lru_cache(maxsize=2)(summary.shared)  # the same objects each time, so that later caches hit


def page() -> None:
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    folders = source.choose(bar)
    if not folders:
        return
    label_set = bar.segmented_control(
        "Labels",
        LABEL_SETS,
        default=LABEL_SETS[0],
        required=True,
        format_func=str.capitalize,
        help=_LABELS_HELP,
        key="cohort_labels",
        persist_state="session",
    )
    loaded = [opening.load(folder) for folder in folders]
    # By the letter that tells them apart on the page; a single model needs none.
    models = {"": loaded[0]} if len(loaded) == 1 else dict(zip("AB", _shared(*loaded), strict=True))
    with st.container(horizontal=True, vertical_alignment="center"):
        view = st.segmented_control(
            "View",
            _VIEWS,
            default=_VIEWS[0],
            required=True,
            label_visibility="collapsed",
            key="cohort_view",
            persist_state="session",
        )
        st.markdown("  \n".join(map(_describe, models, models.values(), loaded)))
    with st.container():
        for letter, model in models.items():
            for caution in model.about.cautions:
                st.warning(_lettered(letter, caution))

    if view == "Metrics":
        metrics.overall(models, label_set)
    elif view == "Exams":
        exams.explore(models, label_set)
    elif view == "Subgroups":
        metrics.subgroups(models, label_set)
    else:
        for letter, folder, model in zip(models, folders, loaded, strict=True):
            audits.show(letter, folder, model.about)


def _describe(letter: str, shown: Evaluation, whole: Evaluation) -> str:
    about, scored = shown.about, int(shown.scored.sum())
    cohort = f"{len(shown):,} exams"
    if len(shown) < len(whole):
        cohort = f"the {cohort} (of {len(whole):,}) that both evaluations have"
    thresholds = f"thresholds fitted on {about.thresholds_from}" if about.thresholds_from else "threshold 50%"
    outcome = f"{scored:,} scored, {len(shown) - scored:,} refused"
    return _lettered(letter, f"{about.model_name} on {cohort}: {outcome}; {thresholds}.")


def _lettered(letter: str, text: str) -> str:
    return f"**{letter}:** {literal(text)}" if letter else literal(text)
