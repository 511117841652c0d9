"""The exams that the page shows before the reader has opened any."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

from dashboard.launch import arguments
from lynx import readers
from lynx.exam import Exam
from lynx.simulator import TEACHING_POINTS, alert_cases, teaching_cases


@dataclass(frozen=True)
class Example:
    name: str
    read: Callable[[], Exam]
    note: str


@cache
def examples() -> list[Example]:
    """They need no data and no network."""
    real = Example(
        "Example: a real ECG from pydicom", readers.example_exam, "Open your own exams at the top right."
    )
    cases = teaching_cases() | alert_cases()
    return [
        real,
        *(
            Example(exam.name, partial(cases.__getitem__, key), TEACHING_POINTS[key])
            for key, exam in cases.items()
        ),
    ]


@cache
def initial_exams() -> Sequence[readers.Source | Example]:
    return readers.find_exams(arguments.paths) or examples()
