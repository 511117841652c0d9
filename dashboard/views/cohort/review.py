"""Review sessions' conclusions, put in the place of an evaluation's reference labels."""

from __future__ import annotations

import json
from functools import lru_cache

import streamlit as st

from dashboard import access
from dashboard.text import literal
from dashboard.views.cohort import address, caches
from lynx.cohort import disputes
from lynx.cohort.evaluation import Evaluation
from lynx.errors import LynxError
from lynx.review import database
from lynx.review.names import Reader


def offer(evaluations: list[Evaluation]) -> list[Evaluation]:
    """After review, if there has been one and the reader does not choose otherwise."""
    try:
        after = [reviewed(evaluation) for evaluation in evaluations]
    except LynxError as error:
        st.warning(literal(f"Review sessions are left out. {error}"))
        return evaluations
    if not after[0].review:
        return evaluations
    return (
        after
        if address.buttons("Review", "review", {"after": "After", "before": "Before"}) == "after"
        else evaluations
    )


def reviewed(evaluation: Evaluation) -> Evaluation:
    store = database.default_path()
    if not store.exists():
        return evaluation
    name = access.reader_name() or st.session_state.get("reader")
    edition = tuple(
        file.stat().st_mtime_ns for file in (store, store.with_name(f"{store.name}-wal")) if file.exists()
    )
    return _reviewed(
        evaluation,
        _concluded(evaluation, Reader(name, bool(access.reader_name())) if name else None, edition),
    )


@caches.kept
def _concluded(evaluation: Evaluation, reader: Reader | None, _edition: object) -> str:
    """As text, so that a change to the store that leaves them as they were keeps every cached figure."""
    return json.dumps(disputes.concluded(evaluation, reader), sort_keys=True)


@lru_cache(caches.KEPT)
def _reviewed(evaluation: Evaluation, conclusions: str) -> Evaluation:
    return disputes.reviewed(evaluation, json.loads(conclusions))
