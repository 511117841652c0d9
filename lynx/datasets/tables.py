"""Tables of labels or predictions. Errors name the file, the column and the line."""

from __future__ import annotations

import io
import re
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lynx.datasets.statements import OTHER_NAMES
from lynx.errors import LynxError
from lynx.labels import LABELS
from lynx.readers.decoding import decoded
from lynx.readers.table.text import find_delimiter, split_cells
from lynx.text import listing

_WORDS = dict.fromkeys(("true", "yes", "y", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "sim"), "1")
_WORDS |= dict.fromkeys(("false", "no", "n", "falsch", "nein", "faux", "non", "falso", "não"), "0")
_MOST_TITLES = 50
_LONGEST_HEADER, _LONGEST_FOOTER = 100_000, 2000
# A last row of totals, or the fence that closes a table copied from a page, would pass for an exam.
_FOOTER = re.compile(
    r"""[\r\n]"?(```|(grand )?totals?|sum(me)?|gesamt)[:"]*([,;\t|][^\r\n]*)?[\s,;|]*\Z""", re.IGNORECASE
)


def read_table(
    path: Path,
    required: Collection[str] = (),
    optional: Collection[str] = (),
    *,
    labels: Collection[str] = LABELS,
    **options: Any,
) -> pd.DataFrame:
    """The rows under the header, whose lines `line_of` gives. `options` are `pandas.read_csv`'s.

    `required`, `optional` and `labels` get these spellings, whatever the case and spaces in the file.
    """
    # An absent column is no error, so one headed 1dAVB or Patient would otherwise be lost without a word.
    exact = {*labels, *required, *optional}
    known = {folded(name): name for name in (*labels, *required, *optional)}
    try:
        text = decoded(path.read_bytes()).replace("\0", "")  # fixed-width exports pad with NUL
        line, start, delimiter = _header(text, known)
        footer = _FOOTER.search(text, max(start, len(text) - _LONGEST_FOOTER))
        body = io.BytesIO(text[start : footer.start() if footer else None].encode())
        table = pd.read_csv(body, sep=delimiter, skipinitialspace=delimiter != "\t", **options)
    except OSError as error:
        raise LynxError(f"{path.name} cannot be opened: {error.strerror}.") from error
    except pd.errors.EmptyDataError as error:
        raise LynxError(f"{path.name} is empty.") from error
    except ValueError as error:
        if ragged := re.search(r"fields in line (\d+)", str(error)):
            place = f"{path.name}, line {int(ragged[1]) + line - 1}"
            raise LynxError(f"{place} has more cells than the header has names.") from error
        raise LynxError(f"{path.name} is not a CSV table, or has a quote that is not closed.") from error
    if not isinstance(table.index, pd.RangeIndex):  # pandas shifts the columns to make them fit
        raise LynxError(f"{path.name} has rows with more cells than its header has names.")
    names = [name if name in exact else known.get(folded(name), name.strip()) for name in table.columns]
    table.columns, table.index = names, table.index + line - 1
    if twice := [name for name in names if names.count(name) > 1 or (name in exact and f"{name}.1" in names)]:
        raise LynxError(f"{path.name} has two columns named {twice[0]}.")
    if missing := [column for column in required if column not in table]:
        raise LynxError(f"{path.name} has no column named {', '.join(missing)}.")
    if table.empty:
        raise LynxError(f"{path.name} has no rows.")
    for name in table.select_dtypes("str"):
        table[name] = table[name].str.strip().replace("", np.nan)
    return table


def _header(text: str, known: Mapping[str, str]) -> tuple[int, int, str]:
    """The number, start and delimiter of the first line that names the most known columns."""
    lines = islice(re.finditer(r"([^\r\n]*)(?:\r\n?|\n|$)", text), _MOST_TITLES)
    candidates = []
    for number, match in enumerate(lines, 1):
        line = match[1][:_LONGEST_HEADER]
        delimiter = find_delimiter([line]) or ","
        names = set(map(folded, split_cells(line, delimiter))) - {""}
        candidates.append(((len(names & known.keys()), len(names) > 1), number, match.start(), delimiter))
    return max(candidates, key=lambda candidate: candidate[0])[1:]


def line_of(index: int) -> int:
    """The index counts from 0 under a header on line 1, and from further on under titles."""
    return index + 2


def folded(name: str) -> str:
    """What is left of a column's name when case, spaces and a comment mark do not count."""
    return re.sub(r"[\s_-]|^#", "", name).casefold()


def label_columns(table: pd.DataFrame, labels: Iterable[str] = LABELS) -> dict[str, str]:
    """The column of each label that has one: under its own name, else under a usual one such as AFib."""
    labels = list(labels)
    spare = {folded(name): name for name in table.columns if name not in labels}
    columns = {}
    for label in labels:
        others = [spare[name] for name in map(folded, OTHER_NAMES.get(label, ())) if name in spare]
        others = [name for name in others if _numbers(table[name])[1].all()]  # not a column of remarks
        if label in table or len(others) == 1:
            columns[label] = label if label in table else others[0]
    return columns


def label_values(
    table: pd.DataFrame, name: str, labels: Collection[str] = LABELS, *, probabilities: bool = False
) -> np.ndarray:
    """(rows, labels), taken by column name. An empty cell or absent column is NaN."""
    columns = label_columns(table, labels)
    if labels and not columns:
        raise LynxError(f"{name} has none of the label columns {', '.join(labels)}.")
    values = np.full((len(table), len(labels)), np.nan)
    for place, label in enumerate(labels):
        if label in columns:
            numbers, valid = _numbers(table[columns[label]])
            if not probabilities:
                valid &= np.isnan(numbers) | np.isin(numbers, (0, 1))
            if not valid.all():
                allowed = "between 0 and 1" if probabilities else "0, 1"
                line = line_of(table.index[valid.argmin()])
                raise LynxError(f"{name}, line {line}: {columns[label]} must be {allowed} or empty.")
            values[:, place] = numbers
    return values


def label_notes(table: pd.DataFrame, name: str, labels: Collection[str] = LABELS) -> list[str]:
    """Which columns stand in for a label, which labels have none, and which columns may be meant for them."""
    columns = label_columns(table, labels)
    notes = [f"{name}: {own} is taken as {label}." for label, own in columns.items() if own != label]
    if absent := [label for label in labels if label not in columns]:
        notes.append(f"{name} has no column for {listing(absent, 'or')}, which counts as unknown.")
        spare = (own for own in table.columns if own not in columns.values() and table[own].notna().any())
        if unused := [own for own in spare if _numbers(table[own])[1].all()]:
            notes.append(f"Not used as labels: {listing(unused)}.")
    return notes


def _numbers(cells: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's value, and whether it is empty or lies between 0 and 1."""
    if not pd.api.types.is_numeric_dtype(cells):
        cells = cells.astype("string").str.lower().replace(_WORDS).str.replace(",", ".")
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
    return numbers, ((numbers >= 0) & (numbers <= 1)) | cells.isna().to_numpy()


def require_unique(ids: pd.Series, name: str) -> None:
    if len(repeats := np.flatnonzero(ids.duplicated())):
        raise LynxError(f"{name}, line {line_of(ids.index[repeats[0]])}: this exam is listed twice.")
