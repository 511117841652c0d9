"""Readers' and models' tables of calls or probabilities, brought into the order of the truth."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from lynx.cohort import results
from lynx.datasets import Entry
from lynx.datasets.tables import folded, label_columns, label_values, line_of, read_table, require_unique
from lynx.errors import LynxError
from lynx.labels import LABELS
from lynx.text import listing

_NUMBERED_IDS = ("id", "ecg_id", "exam_id", "id_exam")  # these may equal another exam's file name by chance
ID_COLUMNS = (*_NUMBERED_IDS, "file", "record", "filename")
PATIENT_COLUMNS = ("patient", "patient_id", "id_patient")
_INDEX = "Unnamed: 0"  # the row numbers that pandas writes
_NEVER_LABELS = {"sex", "age", "fold", "refusal", _INDEX, *ID_COLUMNS, *PATIENT_COLUMNS}


@dataclass(frozen=True, eq=False)
class LabelTable:
    name: str  # of the file
    cells: pd.DataFrame
    id_columns: list[str]  # those that it has, the one that the user named first
    thresholds: Mapping[str, float]  # an evaluation's; a bare table calls at 0.5

    def ids(self, column: str, bare: bool = False) -> pd.Index:
        """`bare` drops the data set's prefix, so that ptbxl:9 meets another tool's 9."""
        ids = self.cells[column]
        if ids.isna().any():
            raise LynxError(
                f"{self.name}, line {line_of(ids.index[ids.isna()][0])}: the {column} is missing."
            )
        ids = ids.str.replace(r"^[^:]*:", "", regex=True) if bare else ids
        require_unique(ids, self.name)
        return pd.Index(ids)

    def possible_labels(self) -> list[str]:
        """The columns of calls or probabilities. One such as AFib goes by our name for it."""
        if self.thresholds:
            return list(self.thresholds)
        ours = {own: key for key, own in label_columns(self.cells).items()}
        others = (name for name in self.cells if name not in {*_NEVER_LABELS, *self.id_columns})
        return [ours.get(name, name) for name in others if name in ours or self._holds_scores(name)]

    def _holds_scores(self, column: str) -> bool:
        try:
            return not np.isnan(label_values(self.cells, self.name, [column], probabilities=True)).all()
        except LynxError:
            return False

    def possible_ids(self, labels: Collection[str]) -> list[str]:
        """Other columns that name the exams. A file that has one is not to be joined by row."""
        taken = label_columns(self.cells, labels).values()
        return [name for name in self.cells if name not in taken and self._names_exams(name)]

    def _names_exams(self, column: str) -> bool:
        cells = self.cells[column]
        if column == _INDEX:
            return cells.tolist() != list(map(str, range(len(cells))))
        # A few gaps or repeats do not make it something else.
        return cells.nunique() > max(0.9 * len(cells), 2) and not self._holds_scores(column)


@dataclass(frozen=True, eq=False)
class Answers:
    scores: np.ndarray  # (the truth's exams, labels); NaN where there is no answer
    thresholds: list[float]
    joined_by: str
    not_in_truth: int

    @property
    def calls(self) -> np.ndarray:
        return np.where(np.isnan(self.scores), np.nan, self.scores >= self.thresholds)

    @property
    def has_probabilities(self) -> bool:
        return bool(((self.scores > 0) & (self.scores < 1)).any())


def read(path: Path, id_columns: Sequence[str] = (), labels: Sequence[str] = ()) -> LabelTable:
    """A CSV, or an evaluation's folder, which brings its labels and thresholds."""
    thresholds: dict[str, float] = {}
    options: dict[str, Any] = {"dtype": str}
    if path.is_dir():
        thresholds, path = results.load_about(path).labels.thresholds, path / results.PREDICTIONS
        options = {"dtype": {"id": str}, "usecols": range(1 + len(thresholds))}
    ids = list(dict.fromkeys([*id_columns, *ID_COLUMNS]))
    keys = [*labels, *thresholds] or LABELS
    cells = read_table(path, optional=[*ids, *PATIENT_COLUMNS], labels=keys, **options).dropna(how="all")
    return LabelTable(path.name, cells, [name for name in ids if name in cells], thresholds)


def common_labels(truth: LabelTable, tables: Sequence[LabelTable]) -> list[str]:
    """The six, unless the truth shares other labels with an evaluation or has none of the six."""
    own = {folded(name): name for name in truth.possible_labels()}
    has_six = bool(label_columns(truth.cells))
    trusted = [table for table in tables if table.thresholds or not has_six]
    found = [own[key] for table in trusted for key in map(folded, table.possible_labels()) if key in own]
    if not has_six and not found:
        raise LynxError(
            f"{truth.name} shares no label column with the other tables; name them with --labels."
        )
    return list(dict.fromkeys(found) if set(found) - set(LABELS) else LABELS)


def join(
    truth: LabelTable, tables: Sequence[LabelTable], labels: Sequence[str], by_row: bool
) -> list[Answers]:
    matched = ((table, *_rows(truth, table, labels, by_row)) for table in tables)
    return [_answers(table, labels, rows, len(truth.cells), column) for table, rows, column in matched]


def _answers(table: LabelTable, labels: Sequence[str], rows: np.ndarray, exams: int, column: str) -> Answers:
    spelt = {folded(key): key for key in labels if key not in table.cells}
    cells = table.cells.rename(columns=lambda name: name if name in labels else spelt.get(folded(name), name))
    scores = np.full((exams, len(labels)), np.nan)
    scores[rows[rows >= 0]] = label_values(cells, table.name, labels, probabilities=True)[rows >= 0]
    return Answers(scores, [table.thresholds.get(key, 0.5) for key in labels], column, int((rows < 0).sum()))


def _rows(
    truth: LabelTable, table: LabelTable, labels: Sequence[str], by_row: bool
) -> tuple[np.ndarray, str]:
    """For each row of the table, its row in the truth or -1; and the column that says so."""
    ours, theirs = (side.id_columns or side.possible_ids(labels) for side in (truth, table))
    if not by_row and (pair := _id_pair(truth, table, ours, theirs)):
        return _by_id(truth, pair[0], table, pair[1]), pair[1]
    if not by_row and (ours or theirs) and not _numbers_rows(ours, table, theirs):
        found = [
            f"{side.name} has {listing(ids).replace(_INDEX, 'row numbers')}"
            for side, ids in ((truth, ours), (table, theirs))
            if ids
        ]
        raise LynxError(
            f"Which exam is which? {listing(found)}. Name the id columns with --id-column, or add --by-row "
            "if both list the same exams in the same order."
        )
    if len(table.cells) != len(truth.cells):
        raise LynxError(
            f"{table.name} has {len(table.cells)} rows and {truth.name} has {len(truth.cells)}; "
            "without an id column in both, they must list the same exams."
        )
    numbers = None if by_row else _row_numbers(table, theirs)
    return np.arange(len(table.cells)) if numbers is None else numbers, "row"


def _id_pair(
    truth: LabelTable, table: LabelTable, ours: list[str], theirs: list[str]
) -> tuple[str, str] | None:
    """Columns that the user named, else one of the same name, else the usual id column of each."""
    named = {*truth.id_columns, *table.id_columns} - set(ID_COLUMNS)
    common = [name for name in (*ours, *theirs) if name in truth.cells and name in table.cells]
    if common and not named:
        return common[0], common[0]
    return (ours[0], theirs[0]) if truth.id_columns and table.id_columns else None


def _by_id(truth: LabelTable, ours: str, table: LabelTable, theirs: str) -> np.ndarray:
    rows = truth.ids(ours).get_indexer(table.ids(theirs))
    prefixed = {side.cells[name].str.contains(":").any() for side, name in ((truth, ours), (table, theirs))}
    if (rows < 0).all() and len(prefixed) == 2:
        rows = truth.ids(ours, bare=True).get_indexer(table.ids(theirs, bare=True))
    if (rows < 0).all():
        raise LynxError(f"No {theirs} in {table.name} matches an {ours} in {truth.name}.")
    return rows


def _numbers_rows(ours: list[str], table: LabelTable, theirs: list[str]) -> bool:
    """Whether the table's ids are the row numbers of a truth that has none, as CODE-Test's are."""
    return not ours and theirs in (table.id_columns, [_INDEX]) and _row_numbers(table, theirs) is not None


def _row_numbers(table: LabelTable, id_columns: list[str]) -> np.ndarray | None:
    """The ids, if they are 0 to n - 1 in some order."""
    if not id_columns:
        return None
    numbers = pd.to_numeric(table.ids(id_columns[0], bare=True), errors="coerce").to_numpy(float)
    return numbers.astype(int) if np.array_equal(np.sort(numbers), np.arange(len(numbers))) else None


def for_entries(table: LabelTable, entries: Sequence[Entry], labels: Sequence[str]) -> Answers:
    """Another tool's answers, joined by id, by file or by a column of the site's."""
    for column in dict.fromkeys([*table.id_columns, *table.possible_ids(labels)]):
        if column not in table.id_columns and not table.cells[column].is_unique:
            continue
        theirs = table.ids(column)
        spellings: list[tuple[list, pd.Index]] = [([entry.columns.get(column) for entry in entries], theirs)]
        if column in table.id_columns:
            spellings += [
                ([entry.id for entry in entries], theirs),
                ([entry.name for entry in entries], theirs),
            ]
        if column in table.id_columns and column not in _NUMBERED_IDS:
            files = [_stem(str(entry.path)) for entry in entries]
            spellings += [(files, theirs), (files, theirs.map(_stem))]
        for own, other in spellings:
            ids = pd.Series(range(len(own)), own).loc[lambda rows: rows.index.notna()]
            if ids.index.is_unique and other.is_unique and (rows := ids.reindex(other)).notna().any():
                return _answers(table, labels, rows.fillna(-1).to_numpy(int), len(entries), column)
    raise LynxError(
        f"No column of {table.name} names exams of the data set, by their id, their file or a column of its "
        "own; choose one with --id-column."
    )


def _stem(path: str) -> str:
    return PureWindowsPath(path).stem  # it takes either kind of slash
