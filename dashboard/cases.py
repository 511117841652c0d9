"""The analysed exams that all tabs share."""

from __future__ import annotations

import hashlib
from dataclasses import fields
from threading import Condition
from typing import TYPE_CHECKING

from cachetools import LRUCache, cached

from dashboard import models
from lynx.exam import Exam
from lynx.waves.corrections import Corrections

if TYPE_CHECKING:
    from lynx.case import Case
    from lynx.model.ensemble import Model

KEPT_CASES = 16


current_model, use_model = models.current, models.use  # until every page has moved


def fingerprint(exam: Exam) -> str:
    """Equal for two exams exactly when their signals and everything said about them are equal."""
    details = [getattr(exam, field.name) for field in fields(exam) if field.name != "signal"]
    return hashlib.sha256(repr([exam.sha256, *details]).encode()).hexdigest()


def case_of(exam: Exam, model: Model | None = None, corrections: Corrections | None = None) -> Case:
    """Safe in any thread when `model` is given."""
    return _case(exam, model or models.current(), corrections or Corrections())


@cached(LRUCache(KEPT_CASES), key=lambda exam, *rest: (fingerprint(exam), *rest), condition=Condition())
def _case(exam: Exam, model: Model, corrections: Corrections) -> Case:
    from lynx.case import Case  # torch must not delay the server's start

    return Case(exam, model, *filter(None, [corrections]))
