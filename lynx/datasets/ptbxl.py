"""PTB-XL 1.0.3 (Wagner et al. 2020, CC BY 4.0), as PhysioNet distributes it."""

from __future__ import annotations

import re
from functools import partial
from pathlib import Path

from lynx.datasets.entry import Dataset, Entry
from lynx.datasets.statements import stated_labels
from lynx.datasets.tables import read_table
from lynx.errors import LynxError
from lynx.readers import read
from lynx.readers.facts import age_in_years

TABLE = "ptbxl_database.csv"
_COLUMNS = ["ecg_id", "patient_id", "age", "sex", "scp_codes", "strat_fold", "filename_lr", "filename_hr"]


def open_ptbxl(folder: Path, fs: int | None = None) -> Dataset:
    """Each exam is read at `fs`; by default at 500 Hz where that file is present, otherwise at 100 Hz."""
    if fs not in (None, 100, 500):
        raise LynxError(f"PTB-XL comes at 100 or 500 Hz, not {fs}.")
    table = read_table(folder / TABLE, _COLUMNS)
    return Dataset("PTB-XL", len(table), partial(_entry, folder, fs, table[_COLUMNS].to_numpy()))


def _entry(folder: Path, fs: int | None, rows: list[tuple], row: int) -> Entry:
    ecg_id, patient_id, age, sex, statements, fold, file_100_hz, file_500_hz = rows[row]
    path = folder / f"{file_500_hz}.hea"
    if fs == 100 or (fs is None and not path.exists()):
        path = folder / f"{file_100_hz}.hea"
    # A statement counts at any likelihood: the publisher writes 0 for "unknown", as for every rhythm.
    codes = frozenset(re.findall(r"'([^']+)':", str(statements)))
    return Entry(
        id=f"ptbxl:{ecg_id}",
        patient=f"ptbxl:{int(patient_id)}",
        labels=stated_labels(codes),
        load=partial(read, path),
        source="ptbxl",
        fold=int(fold),
        age_years=age_in_years(age),
        sex={0: "M", 1: "F"}.get(sex),
        codes=codes,
        path=path,
    )
