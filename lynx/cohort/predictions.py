"""Readers' and models' tables, brought into the order of the truth."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from lynx.cohort import results
from lynx.datasets.tables import label_values, read_table, require_unique
from lynx.errors import LynxError
from lynx.labels import LABELS

ID_COLUMNS = ("id", "ecg_id", "exam_id", "id_exam", "file", "record", "filename")
PATIENT_COLUMNS = ("patient", "patient_id", "id_patient")
_INDEX = "Unnamed: 0"  # the row numbers that pandas writes


@dataclass(frozen=True, eq=False)
class Table:
    name: str  # of the file
    cells: pd.DataFrame
    values: np.ndarray  # (rows, 6)
    thresholds: list[float]

    @property
    def keys(self) -> list[str]:
        return [column for column in ID_COLUMNS if column in self.cells]

    def ids(self, column: str, bare: bool = False) -> pd.Index:
        """`bare` drops the data set's prefix, so that ptbxl:9 meets another tool's 9."""
        ids = self.cells[column].str.strip()
        if len(empty := np.flatnonzero(ids.isna())):
            raise LynxError(f"{self.name}, line {empty[0] + 2}: the {column} is missing.")
        ids = ids.str.split(":", n=1).str[-1] if bare else ids
        require_unique(ids, self.name)
        return pd.Index(ids)


@dataclass(frozen=True, eq=False)
class Party:
    scores: np.ndarray  # (the truth's exams, 6); NaN where there is no answer
    thresholds: list[float]
    joined_by: str
    not_in_truth: int

    @property
    def calls(self) -> np.ndarray:
        return np.where(np.isnan(self.scores), np.nan, self.scores >= self.thresholds)

    @property
    def has_probabilities(self) -> bool:
        return bool(((self.scores > 0) & (self.scores < 1)).any())


def read(path: Path, *, probabilities: bool) -> Table:
    """A CSV, or an evaluation's folder, which brings its thresholds."""
    thresholds = [0.5] * len(LABELS)
    if path.is_dir() and probabilities:
        thresholds, path = results.load_about(path).thresholds, path / results.PREDICTIONS
    cells = read_table(path, optional=ID_COLUMNS + PATIENT_COLUMNS, dtype=str)
    return Table(path.name, cells, label_values(cells, path.name, probabilities=probabilities), thresholds)


def join(truth: Table, tables: Sequence[Table]) -> list[Party]:
    if not truth.keys:
        _require_one_order([table for table in tables if table.keys and _row_numbers(table) is None])
    return [_join(truth, table) for table in tables]


def _join(truth: Table, table: Table) -> Party:
    common = [column for column in (*ID_COLUMNS, _INDEX) if column in truth.cells and column in table.cells]
    if truth.keys and table.keys:
        ours, theirs = (
            (common[0], common[0]) if common and common[0] != _INDEX else (truth.keys[0], table.keys[0])
        )
        rows = truth.ids(ours).get_indexer(table.ids(theirs))
        if (rows < 0).all() and _prefixed(truth, ours) != _prefixed(table, theirs):
            rows = truth.ids(ours, bare=True).get_indexer(table.ids(theirs, bare=True))
        if (rows < 0).all():
            raise LynxError(f"No {theirs} in {table.name} matches an {ours} in {truth.name}.")
        joined_by = theirs
    elif len(table.values) != len(truth.values):
        raise LynxError(
            f"{table.name} has {len(table.values)} rows and {truth.name} has {len(truth.values)}; "
            "without an id column in both, they must list the same exams."
        )
    elif common:
        rows, joined_by = truth.ids(_INDEX).get_indexer(table.ids(_INDEX)), "row"
    else:
        numbers = None if truth.keys else _row_numbers(table)
        rows, joined_by = np.arange(len(table.values)) if numbers is None else numbers, "row"
    scores = np.full_like(truth.values, np.nan)
    scores[rows[rows >= 0]] = table.values[rows >= 0]
    return Party(scores, table.thresholds, joined_by, int((rows < 0).sum()))


def _prefixed(table: Table, column: str) -> bool:
    return bool(table.cells[column].str.contains(":").any())


def _row_numbers(table: Table) -> np.ndarray | None:
    """The ids, if they are 0 to n - 1 in some order, as CODE-Test's are."""
    for column in (*table.keys, _INDEX):
        if column in table.cells:
            numbers = pd.to_numeric(table.ids(column, bare=True), errors="coerce").to_numpy(float)
            return numbers.astype(int) if np.array_equal(np.sort(numbers), np.arange(len(numbers))) else None
    return None


def _require_one_order(tables: Sequence[Table]) -> None:
    for table in tables[1:]:
        if not table.ids(table.keys[0], bare=True).equals(tables[0].ids(tables[0].keys[0], bare=True)):
            raise LynxError(
                f"{tables[0].name} and {table.name} differ in their ids, and the truth has no id column."
            )
