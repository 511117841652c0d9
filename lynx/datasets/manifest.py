"""A site's own collection: a CSV table of files and labels."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lynx.datasets.entry import Dataset, Entry, digest
from lynx.datasets.tables import label_values, read_table, require_unique
from lynx.errors import LynxError
from lynx.readers import read
from lynx.readers.facts import age_in_years, sex_letter

TABLE = "manifest.csv"
_NUMBERS = ("fold", "start_s", "fs")
_LAST_FOLD = 100  # a graph store keeps the fold in one byte
_READ_OPTIONS = ("record", "start_s", "fs", "unit", "leads")
_OPTIONAL = ("id", "patient", "age", "sex", "fold", *_READ_OPTIONS)


def open_manifest(path: Path) -> Dataset:
    table = read_table(path, ["file"], [*_OPTIONAL, "patient_id"], dtype=str, skip_blank_lines=False)
    table = table.dropna(how="all")  # its index still gives each row's line
    if "patient" not in table:
        table = table.rename(columns={"patient_id": "patient"})
    labels = label_values(table, path.name).astype(np.float32)
    if len(empty := table.index[table["file"].isna()]):
        raise LynxError(f"{path.name}, line {empty[0] + 2}: the file is missing.")
    table = table.reindex(columns=["file", *_OPTIONAL])
    for column in _NUMBERS:
        table[column] = _numbers(table[column], path.name, whole=column == "fold")
    rows = [{key: cell for key, cell in row.items() if pd.notna(cell)} for row in table.to_dict("records")]
    require_unique(pd.Series([_window(row) for row in rows], table.index), path.name)
    require_unique(pd.Series([row.get("id") or _window(row) for row in rows], table.index), path.name)
    name = f"manifest/{path.parent.name}/{path.stem}".replace(":", "_")
    return Dataset(
        f"{path.parent.name}/{path.name}", len(rows), partial(_entry, name, path.parent, rows, labels)
    )


def _numbers(cells: pd.Series, name: str, whole: bool) -> pd.Series:
    numbers = pd.to_numeric(cells, errors="coerce")
    valid = np.isfinite(numbers) & (numbers >= 0) & (numbers.isin(range(_LAST_FOLD + 1)) | (not whole))
    if len(bad := cells.index[cells.notna() & ~valid]):
        kind = f"a whole number from 0 to {_LAST_FOLD}" if whole else "a number of 0 or more"
        raise LynxError(f"{name}, line {bad[0] + 2}: {cells.name} must be {kind}, or empty.")
    return numbers


def _window(row: dict[str, Any]) -> str:
    record = f"#{row['record']}" if "record" in row else ""
    return row["file"] + record + (f"@{row['start_s']:g}" if row.get("start_s") else "")


def _entry(name: str, folder: Path, rows: list[dict[str, Any]], labels: np.ndarray, index: int) -> Entry:
    row = rows[index]
    path = folder / row["file"]
    options = {key: row[key] for key in _READ_OPTIONS if key in row}
    # Hashed, so that no hospital number reaches a store, and the same in every manifest, so that a
    # patient in two of them stays in one split. Windows of one recording are one patient.
    patient = row.get("patient") or f"{name}:{row['file']}#{row.get('record')}"
    return Entry(
        id=f"{name}:{row.get('id') or _window(row)}",
        patient=f"manifest:{digest(patient)}",
        labels=labels[index],
        load=partial(read, path, **options),
        source=name,
        fold=int(row["fold"]) if "fold" in row else None,
        age_years=age_in_years(row.get("age")),
        sex=sex_letter(row.get("sex")),
        path=path,
    )
