"""The choices that several views offer: a label, a column, and one slice of the exams."""

from __future__ import annotations

from functools import lru_cache

import streamlit as st

from dashboard.views.cohort import address, caches
from dashboard.views.cohort.selection import Side
from lynx.cohort.evaluation import Evaluation
from lynx.cohort.slices import Column


def label(side: Side) -> str:
    options = {key: label.short for key, label in side.evaluation.labels.items()}
    return address.choose(st.selectbox, "Label", "label", options, width=220)


def column(side: Side) -> Column:
    columns = caches.columns(side.evaluation)
    return columns[address.choose(st.selectbox, "By", "by", {x: x for x in columns}, width=260)]


def only(sides: list[Side]) -> tuple[list[Side], str]:
    """The sides within the chosen slice, and a clause that names it. The first side's columns decide."""
    first = sides[0].evaluation
    columns = caches.columns(first)
    title = address.choose(
        st.selectbox, "Slice by", "slice", {"": "All exams"} | {x: x for x in columns}, width=220
    )
    if not title:
        return sides, ""
    options = {value: f"{value} ({len(columns[title].rows(value)):,})" for value in columns[title].values}
    value = address.choose(st.selectbox, "Only", "only", options, width=260)
    return [
        side._replace(evaluation=_within(side.evaluation, first, title, value)) for side in sides
    ], f", where {title} is {value}"


@lru_cache(caches.KEPT)
def _within(evaluation: Evaluation, first: Evaluation, title: str, value: str) -> Evaluation:
    return evaluation.subset(caches.columns(first)[title].rows(value))
