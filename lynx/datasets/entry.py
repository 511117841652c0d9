"""One labelled exam of a data set, and the sequence that makes them on demand."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import overload

import numpy as np

from lynx.exam import Exam
from lynx.labels import LABELS
from lynx.text import listing

FOLDS = 10
# Of the Challenge's copy of PTB-XL. No split takes it by default, since it holds exams of all ten folds.
MIXED_FOLD = 0


@dataclass(frozen=True, eq=False)
class Entry:
    """An exam's labels and where to read it. Picklable, and holds no signal."""

    id: str  # "<data set>:<record>"
    patient: str  # also prefixed; the exam's own id where the source names no patients
    labels: np.ndarray  # float32 in the order of `label_keys`, as the source states them; NaN = unknown
    load: Callable[[], Exam]
    source: str  # the collection, which decides what its statements mean
    fold: int | None = None
    age_years: float | None = None
    sex: str | None = None  # "F" or "M"
    codes: frozenset[str] = frozenset()  # the source's own statements: SCP-ECG acronyms or SNOMED CT
    path: Path | None = None  # the file that `load` reads; it may hold other exams too
    label_keys: tuple[str, ...] = LABELS
    statements: tuple[str, ...] = ()  # `codes` in words
    columns: Mapping[str, str] = field(default_factory=dict)  # the source's other filled cells, by header
    report: str = ""  # the source's own report text
    study_code: str = ""  # a manifest's id

    @property
    def name(self) -> str:
        return self.id.partition(":")[2]

    def read(self) -> Exam:
        exam = self.load()
        return replace(
            exam,
            name=exam.name or self.name,
            age_years=exam.age_years if self.age_years is None else self.age_years,
            sex=self.sex or exam.sex,
            study_code=self.study_code,
        )


class Dataset(Sequence[Entry]):
    """Entries are made when asked for, so that millions of exams cost only their table."""

    def __init__(
        self,
        name: str,
        size: int,
        entry: Callable[[int], Entry],
        notes: Sequence[str] = (),
        harmonises: bool = False,
    ) -> None:
        self.name = name
        self.notes = tuple(notes)  # for the user: which labels are unknown, and which columns were taken
        self.harmonises = harmonises  # whether `harmonise` can change a label; never a site's own
        self._rows = range(size)
        self._entry = entry

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Entry: ...
    @overload
    def __getitem__(self, index: slice) -> list[Entry]: ...
    def __getitem__(self, index: int | slice) -> Entry | list[Entry]:
        if isinstance(index, slice):
            return [self._entry(row) for row in self._rows[index]]
        return self._entry(self._rows[index])


def digest(text: str) -> str:
    """The same on every machine and in every process, unlike `hash`."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def hashed_fold(text: str) -> int:
    return int(digest(text), 16) % FOLDS + 1


def unknown_notes(name: str, labels: Sequence[str], known: Container[str]) -> list[str]:
    unknown = [label for label in labels if label not in known]
    return [f"{name} does not state {listing(unknown, 'or')}, which counts as unknown."] if unknown else []
