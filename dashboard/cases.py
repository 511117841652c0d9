"""The analysed exams that all tabs share."""

from __future__ import annotations

import hashlib
from dataclasses import fields
from threading import Lock
from typing import TYPE_CHECKING

from cachetools import LRUCache, cached

from dashboard import models
from lynx.exam import Exam
from lynx.waves.corrections import Corrections

if TYPE_CHECKING:
    from lynx.case import Case
    from lynx.model.interface import Model
    from lynx.waves.tracing import Tracing

KEPT_CASES = 16


def fingerprint(exam: Exam) -> str:
    """Equal for two exams exactly when their signals and everything said about them are equal."""
    details = [getattr(exam, field.name) for field in fields(exam) if field.name != "signal"]
    return hashlib.sha256(repr([exam.sha256, *details]).encode()).hexdigest()


def case_of(exam: Exam, model: Model | None = None, corrections: Corrections | None = None) -> Case:
    """Safe in any thread when `model` is given. Results are kept with the tracing, which models share."""
    from lynx.case import Case  # torch must not delay the server's start

    return Case(_tracing(exam, corrections or Corrections()), model or models.current())


@cached(LRUCache(KEPT_CASES), key=lambda exam, corrections: (fingerprint(exam), corrections), lock=Lock())
def _tracing(exam: Exam, corrections: Corrections) -> Tracing:
    from lynx.waves.tracing import Tracing

    return Tracing(exam, corrections)
