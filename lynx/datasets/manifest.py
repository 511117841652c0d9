"""A site's own collection: a table of files and labels, in a folder or in a ZIP beside its files."""

from __future__ import annotations

import os
import posixpath
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any
from unicodedata import normalize
from zipfile import is_zipfile

import numpy as np
import pandas as pd

from lynx.datasets.entry import Dataset, Entry, digest
from lynx.datasets.tables import (
    folded,
    label_columns,
    label_notes,
    label_values,
    line_of,
    read_table,
    require_unique,
)
from lynx.errors import LynxError, UnreadableFile
from lynx.exam import LONGEST_STUDY_CODE, Exam
from lynx.readers import Source, archive, formats
from lynx.readers.facts import age_in_years, sex_letter

TABLE = "manifest.csv"
_NUMBERS = ("fold", "start_s", "fs")
_LAST_FOLD = 100  # a graph store keeps the fold in one byte
_READ_OPTIONS = ("record", "start_s", "fs", "unit", "leads")
_OPTIONAL = ("id", "patient", "patient_id", "age", "sex", "fold", *_READ_OPTIONS)
_REPORT_HEADERS = ("report", "reporttext", "interpretation")


@dataclass(frozen=True)
class _Manifest:
    name: str
    table: Source  # where the manifest lies; its files lie beside it
    rows: np.ndarray
    labels: np.ndarray
    label_keys: tuple[str, ...]
    other_cells: np.ndarray  # (rows, other_columns) text
    other_columns: list[str]


def open_manifest(path: Path, labels: tuple[str, ...]) -> Dataset:
    table, place = _read(path, labels)
    table = table.dropna(how="all")[[name for name in table if not name.startswith("Unnamed: ")]]
    if table.empty:
        raise LynxError(f"{path.name} has no rows.")
    if len(empty := table.index[table["file"].isna()]):
        raise LynxError(f"{path.name}, line {line_of(empty[0])}: the file is missing.")
    values = label_values(table, path.name, labels).astype(np.float32)
    others = table.drop(columns=["file", *_OPTIONAL, *label_columns(table, labels).values()], errors="ignore")
    notes = label_notes(table.drop(columns=[*_OPTIONAL], errors="ignore"), path.name, labels)

    rows = table.reindex(columns=["file", *_OPTIONAL]).astype(object)
    rows["patient"] = rows["patient" if "patient" in table else "patient_id"]
    for column in _NUMBERS:
        rows[column] = _numbers(rows[column], path.name, whole=column == "fold")
    windows = pd.Series(map(_window, rows["file"], rows["record"], rows["start_s"]), rows.index)
    for column, parse in (("age", age_in_years), ("sex", sex_letter)):
        parsed = rows[column].map(cache(parse), na_action="ignore")
        if len(lost := rows.index[rows[column].notna() & parsed.isna()]):
            more = f" and {len(lost) - 1:,} more" if len(lost) > 1 else ""
            notes.append(
                f"{path.name}, line {line_of(lost[0])}{more}: the {column} is unclear and is left out."
            )
        rows[column] = parsed
    rows["name"] = rows["id"].fillna(windows)
    require_unique(windows, path.name)
    require_unique(rows["name"], path.name)
    name = f"manifest/{path.parent.name}/{path.stem}".replace(":", "_")
    text = others.astype(object).fillna("").to_numpy()
    manifest = _Manifest(name, place, rows.to_numpy(), values, labels, text, list(others))
    return Dataset(f"{path.parent.name}/{path.name}", len(rows), partial(_entry, manifest), notes)


def _read(path: Path, labels: tuple[str, ...]) -> tuple[pd.DataFrame, Source]:
    read = partial(read_table, labels=labels, dtype=str, skip_blank_lines=False)
    if not is_zipfile(path):
        return read(path, ["file"], _OPTIONAL), Source(str(path))
    if path.suffix.casefold() in formats.SPREADSHEETS:
        raise LynxError(f"{path.name} is a spreadsheet; save it as CSV.")
    with formats.explained(formats.ZIP):
        found = [name for name in archive.names(path) if posixpath.basename(name) == TABLE]
        if len(found) != 1:
            raise LynxError(f"{path.name} must hold one {TABLE}, and holds {len(found) or 'none'}.")
        with archive.unpacked(path, found[0]) as file:
            return read(file, ["file"], _OPTIONAL), Source(str(path), found[0])


def _numbers(cells: pd.Series, name: str, whole: bool) -> pd.Series:
    text = cells.astype("string").str.replace(r"(?i) ?(hz|s)$", "", regex=True)
    if cells.name == "fs":  # no rate is near 1 Hz, whereas a start of 1,000 may be one second or a thousand
        text = text.str.replace(r"(?<=^\d)\D(?=\d{3}$)", "", regex=True)
    text = text.str.replace(r",(?=\d\d?$)", ".", regex=True)
    numbers = pd.to_numeric(text, errors="coerce").astype(float)
    valid = np.isfinite(numbers) & (numbers >= 0) & (numbers.isin(range(_LAST_FOLD + 1)) | (not whole))
    if len(bad := cells.index[cells.notna() & ~valid]):
        kind = f"a whole number from 0 to {_LAST_FOLD}" if whole else "a number of 0 or more"
        raise LynxError(f"{name}, line {line_of(bad[0])}: {cells.name} must be {kind}, or empty.")
    return numbers


def _portable(file: str) -> str:
    """Windows writes backslashes, and its "Copy as path" adds quotes."""
    return file.strip('"').replace("\\", "/")


def _window(file: str, record: str | float, start_s: float) -> str:
    record = f"#{record}" if isinstance(record, str) else ""
    return _portable(file) + record + (f"@{start_s:g}" if start_s > 0 else "")


def _source(table: Source, file: str) -> Source:
    if table.member:
        member = posixpath.join(posixpath.dirname(table.member), _portable(file))
        return Source(table.path, posixpath.normpath(member))
    folder, portable = Path(table.path).parent, _portable(file)
    if portable == file and file.isascii():
        return Source(str(folder / file))
    # macOS keeps an accent apart from its letter in a file's name, and a spreadsheet does not.
    paths = [
        folder / name for name in (portable, file, normalize("NFD", portable), normalize("NFC", portable))
    ]
    return Source(str(next((path for path in paths if os.path.lexists(path)), paths[0])))


def _load(source: Source, file: str, options: dict[str, Any]) -> Exam:
    if not source.member and not any(os.path.lexists(source.path + suffix) for suffix in ("", ".hea")):
        # A code page other than Windows-1252 cannot be told from it, and garbles the name.
        advice = "" if file.isascii() else " If that name looks garbled, save the manifest as CSV UTF-8."
        raise UnreadableFile(f"There is no file {file}.{advice}")
    return source.read(**options)


def _entry(manifest: _Manifest, index: int) -> Entry:
    cells = zip(("file", *_OPTIONAL, "name"), manifest.rows[index], strict=True)
    row = {key: cell for key, cell in cells if not pd.isna(cell)}
    source = _source(manifest.table, row["file"])
    others = zip(manifest.other_columns, manifest.other_cells[index], strict=True)
    columns = {name: normalize("NFC", cell).replace("\xa0", " ") for name, cell in others if cell}
    reports = [columns.pop(name) for name in list(columns) if folded(name) in _REPORT_HEADERS]
    # Hashed, so that no hospital number reaches a store, and the same in every manifest, so that a
    # patient in two of them stays in one split. Windows of one recording are one patient.
    patient = row.get("patient") or f"{manifest.name}:{_portable(row['file'])}#{row.get('record')}"
    return Entry(
        id=f"{manifest.name}:{row['name']}",
        patient=f"manifest:{digest(patient)}",
        labels=manifest.labels[index],
        load=partial(_load, source, row["file"], {key: row[key] for key in _READ_OPTIONS if key in row}),
        source=manifest.name,
        fold=int(row["fold"]) if "fold" in row else None,
        age_years=row.get("age"),
        sex=row.get("sex"),
        path=Path(source.path),
        label_keys=manifest.label_keys,
        columns=columns,
        report=" ".join(reports),
        study_code=row.get("id", "")[:LONGEST_STUDY_CODE],
    )
