"""What has been worked out for an evaluation is kept for as long as the evaluation is."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from lynx.cohort import failures, results, slices, summary
from lynx.cohort.evaluation import Evaluation

T = TypeVar("T")
KEPT = 2  # evaluations of each kind: A and B. One of 200,000 exams takes 100 MB.


def kept(function: Callable[..., T]) -> Callable[..., T]:
    """For a function of an evaluation and small settings, whose result does not hold that evaluation."""
    found: WeakKeyDictionary[Evaluation, dict[Any, T]] = WeakKeyDictionary()

    @wraps(function)
    def once(evaluation: Evaluation, *settings: Any) -> T:
        own = found.setdefault(evaluation, {})
        if settings not in own:
            own[settings] = function(evaluation, *settings)
        return own[settings]

    return once


def load(folder: Path) -> Evaluation:
    return _load(folder, results.load_about(folder).created, (folder / results.ABOUT).stat().st_mtime_ns)


@lru_cache(KEPT)
def _load(folder: Path, *_edition: object) -> Evaluation:
    return results.load(folder)


under = lru_cache(2 * KEPT)(Evaluation.under)
columns = kept(slices.columns)
estimates = kept(summary.estimates)


@kept
def search(evaluation: Evaluation) -> failures.Search:
    return failures.search(evaluation, list(columns(evaluation).values()))
