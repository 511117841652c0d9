"""PTB-XL 1.0.3 (Wagner et al. 2020, CC BY 4.0), as PhysioNet distributes it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from lynx.datasets.entry import Dataset, Entry, unknown_notes
from lynx.datasets.statements import stated_labels, statements_by_label
from lynx.datasets.tables import read_table
from lynx.errors import LynxError
from lynx.readers import read
from lynx.readers.facts import age_in_years

TABLE = "ptbxl_database.csv"
_COLUMNS = ["ecg_id", "patient_id", "age", "sex", "scp_codes", "strat_fold", "filename_lr", "filename_hr"]
_OTHER_COLUMNS = ["site", "device", "nurse", "recording_date", "heart_axis", "validated_by_human"]
_STATEMENTS = "scp_statements.csv"


@dataclass(frozen=True)
class _Table:
    rows: np.ndarray
    other_cells: np.ndarray  # text: the report, then `_OTHER_COLUMNS`
    labels: tuple[str, ...]
    stated_by: Mapping[str, Set[str]]
    descriptions: Mapping[str, str]


def open_ptbxl(folder: Path, fs: int | None, labels: tuple[str, ...]) -> Dataset:
    """Each exam is read at `fs`; by default at 500 Hz where that file is present, otherwise at 100 Hz."""
    if fs not in (None, 100, 500):
        raise LynxError(f"PTB-XL comes at 100 or 500 Hz, not {fs}.")
    others = ["report", *_OTHER_COLUMNS]
    cells = read_table(folder / TABLE, _COLUMNS, dtype=dict.fromkeys(others, str))
    text = cells.reindex(columns=others).astype(object).fillna("").to_numpy()
    descriptions, named = _statements(folder / _STATEMENTS)
    table = _Table(cells[_COLUMNS].to_numpy(), text, labels, statements_by_label(labels, named), descriptions)
    notes = unknown_notes("PTB-XL" if named else f"Without {_STATEMENTS}, PTB-XL", labels, table.stated_by)
    return Dataset("PTB-XL", len(cells), partial(_entry, folder, fs, table), notes, harmonises=True)


def _statements(path: Path) -> tuple[dict[str, str], dict[str, set[str]]]:
    """Each statement in words, and the statements that each acronym, subclass and class stands for."""
    if not path.exists():
        return {}, {}
    table = read_table(path, ["description", "diagnostic_subclass", "diagnostic_class"], dtype=str)
    codes = table.iloc[:, 0]
    named: dict[str, set[str]] = {}
    # Where a name has two meanings, the later wins: STTC is the class, and IMI the statement.
    for names in (table["diagnostic_subclass"], codes, table["diagnostic_class"]):
        named |= {name: set(group) for name, group in codes.groupby(names)}
    return dict(zip(codes, table["description"].fillna(codes), strict=True)), named


def _entry(folder: Path, fs: int | None, table: _Table, row: int) -> Entry:
    ecg_id, patient_id, age, sex, statements, fold, file_100_hz, file_500_hz = table.rows[row]
    report, *others = table.other_cells[row]
    path = folder / f"{file_500_hz}.hea"
    if fs == 100 or (fs is None and not path.exists()):
        path = folder / f"{file_100_hz}.hea"
    # A statement counts at any likelihood: the publisher writes 0 for "unknown", as for every rhythm.
    codes = frozenset(re.findall(r"'([^']+)':", str(statements)))
    return Entry(
        id=f"ptbxl:{ecg_id}",
        patient=f"ptbxl:{int(patient_id)}",
        labels=stated_labels(codes, table.labels, table.stated_by),
        load=partial(read, path),
        source="ptbxl",
        fold=int(fold),
        age_years=age_in_years(age),
        sex={0: "M", 1: "F"}.get(sex),
        codes=codes,
        path=path,
        label_keys=table.labels,
        statements=tuple(sorted(table.descriptions.get(code, code) for code in codes)),
        columns={
            name: cell.removesuffix(".0") for name, cell in zip(_OTHER_COLUMNS, others, strict=True) if cell
        },
        report=report,
    )
