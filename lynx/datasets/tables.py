"""CSV tables of labels, with errors that name the file, the column and the line."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lynx.errors import LynxError
from lynx.labels import LABELS

_WORDS = {"true": "1", "false": "0", "yes": "1", "no": "0"}


def read_table(
    path: Path, required: Collection[str] = (), optional: Collection[str] = (), **options: Any
) -> pd.DataFrame:
    """The labels, `required` and `optional` get these spellings, whatever the case and spaces in the file."""
    try:
        with path.open("rb") as file:
            separator = max(",;\t", key=str(file.readline(10_000), "latin-1").count)
        table = pd.read_csv(path, sep=separator, encoding="utf-8-sig", skipinitialspace=True, **options)
    except OSError as error:
        raise LynxError(f"{path.name} cannot be opened: {error.strerror}.") from error
    except ValueError as error:
        raise LynxError(f"{path.name} is not a CSV table in UTF-8, with its header on line 1.") from error
    if not isinstance(table.index, pd.RangeIndex):  # pandas shifts the columns to make them fit
        raise LynxError(f"{path.name} has rows with more cells than its header has names.")
    # An absent column is no error, so one headed 1dAVB or Patient would otherwise be lost without a word.
    known = {_folded(name): name for name in (*LABELS, *required, *optional)}
    names = [known.get(_folded(name), name.strip()) for name in table.columns]
    table.columns = names
    if twice := [
        name for name in names if names.count(name) > 1 or (name in known.values() and f"{name}.1" in names)
    ]:
        raise LynxError(f"{path.name} has two columns named {twice[0]}.")
    if missing := [column for column in required if column not in table]:
        raise LynxError(f"{path.name} has no column named {', '.join(missing)} on its first line.")
    if table.empty:
        raise LynxError(f"{path.name} has no rows.")
    return table


def _folded(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


def label_values(table: pd.DataFrame, name: str, *, probabilities: bool = False) -> np.ndarray:
    """(rows, 6) in the order of LABELS, taken by column name. An empty cell or absent column is NaN."""
    if not any(label in table for label in LABELS):
        raise LynxError(f"{name} has none of the label columns {', '.join(LABELS)}.")
    values = np.full((len(table), len(LABELS)), np.nan)
    for column, label in enumerate(LABELS):
        if label not in table:
            continue
        cells = table[label]
        if not pd.api.types.is_numeric_dtype(cells):
            cells = cells.astype("string").str.strip().str.lower().replace(_WORDS).replace("", pd.NA)
            cells = cells.str.replace(",", ".")
        numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
        valid = (numbers >= 0) & (numbers <= 1) if probabilities else np.isin(numbers, (0, 1))
        if len(bad := np.flatnonzero(~valid & cells.notna().to_numpy())):
            allowed = "between 0 and 1" if probabilities else "0, 1"
            raise LynxError(f"{name}, line {table.index[bad[0]] + 2}: {label} must be {allowed} or empty.")
        values[:, column] = numbers
    return values


def require_unique(ids: pd.Series, name: str) -> None:
    if len(repeats := np.flatnonzero(ids.duplicated())):
        raise LynxError(f"{name}, line {ids.index[repeats[0]] + 2}: this exam is listed twice.")
