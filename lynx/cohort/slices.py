"""Every way of dividing an evaluation's exams into groups."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from lynx.audit.flags import FLAG_NAMES
from lynx.cohort.evaluation import Evaluation
from lynx.cohort.summary import RATE_NAMES, in_percent, number, rates
from lynx.stats import confusion
from lynx.table import Table
from lynx.waves.alerts import KINDS

# Where a column comes from. A site can act on its own columns, so they come first.
SITE, PATIENT, DIAGNOSES, RECORDING, MODEL = range(5)
MOST_VALUES = 100  # the rarer ones are pooled
MOST_CODES = 12  # a column with more different numbers also gets bands
MOST_PERIODS = 60
UNKNOWN, NONE, RARE = "unknown", "none", "(rarer values)"
AGE_BANDS = {"under 40": 0, "40-59": 40, "60-74": 60, "75 and over": 75}
# Each band starts at one of these, so that none straddles a criterion.
BANDS = {
    "heart_rate_bpm": ("Rate", "/min", (41, 51, 60, 100, 120, 150)),
    "pr_ms": ("PR", " ms", (120, 181, 201, 226)),
    "qrs_ms": ("QRS", " ms", (100, 110, 120, 140)),
    "rr_cv": ("RR variation", "%", (6, 12, 20)),
    "qtc_bazett_ms": ("QTc", " ms", (440, 470, 501)),
    "qrs_axis_deg": ("QRS axis", "°", (-90, -30, 91)),
}
_ISO_DATE = (
    r"^(?P<year>(?:19|20)\d\d)(?:[-/.](?=\d)|(?=\d{4}(?:\d{6})?(?:\D|$)))(?P<month>\d\d?)(?:[-/.]?\d\d?)?"
)
_LOCAL_DATE = r"^(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)[-/.](?P<year>(?:19|20)?\d\d)(?!\d)"


@dataclass(frozen=True, eq=False)
class Column:
    name: str  # as the data set heads it
    origin: int
    values: list[str]
    members: sparse.csc_array  # (exams, values); an exam may have several statements or alerts
    cut: str = ""  # tells apart the ways in which one column is divided, such as "by year"

    @property
    def title(self) -> str:
        return f"{self.name}, {self.cut}" if self.cut else self.name

    def rows(self, value: str) -> np.ndarray:
        place = self.values.index(value)
        return self.members.indices[self.members.indptr[place] : self.members.indptr[place + 1]]


def columns(evaluation: Evaluation) -> dict[str, Column]:
    """By title. A column that does not divide the exams is left out."""
    found: dict[str, Column] = {}
    for column in _columns(evaluation):
        if len(column.values) > 1 or column.origin == PATIENT:
            # A site's own column may be headed like one of ours.
            found[f"{column.title} (LYNX)" if column.title in found else column.title] = column
    return found


def _columns(evaluation: Evaluation) -> Iterator[Column]:
    exams = evaluation.exams
    for name, cells in evaluation.columns.items():
        yield from _site_column(str(name), cells)
    yield from demographics(evaluation)
    if exams["fold"].nunique() > 1:
        yield _column("fold", SITE, exams["fold"].astype("str").astype("category"))
    labels = [label.short for label in evaluation.labels.values()]
    present = evaluation.reference == 1
    yield _without_empty("Reference label", DIAGNOSES, [*labels, NONE], np.c_[present, ~present.any(axis=1)])
    yield _tags("Statement", DIAGNOSES, exams["statements"], str)
    rates_hz = exams["fs"].round().astype("Int64").astype("category")
    yield _column("Sampling rate", RECORDING, rates_hz.cat.rename_categories("{} Hz".format))
    for field, (name, unit, starts) in BANDS.items():
        values = (exams[field] * (100 if unit == "%" else 1)).round()
        between = (f"{low} to {high - 1}{unit}" for low, high in pairwise(starts))
        names = [f"under {starts[0]}{unit}", *between, f"{starts[-1]}{unit} or more"]
        bands = pd.cut(values, [-np.inf, *starts, np.inf], right=False, labels=names)
        yield _column(name, RECORDING, bands, missing="not measurable")
    yield _tags("Alert", RECORDING, exams["alerts"], alert_name)
    yield _tags("Caution", RECORDING, exams["cautions"], lambda code: code.replace("_", " "))
    yield _tags("Flag", MODEL, exams["flags"], lambda kind: FLAG_NAMES.get(kind, kind))


def alert_name(code: str) -> str:
    return KINDS[code].name if code in KINDS else code


def demographics(evaluation: Evaluation) -> tuple[Column, Column]:
    exams = evaluation.exams
    sex = exams["sex"].map({"F": "female", "M": "male"}).astype("category")
    age = pd.cut(exams["age_years"], [*AGE_BANDS.values(), np.inf], right=False, labels=list(AGE_BANDS))
    return _column("sex", PATIENT, sex), _column("age", PATIENT, age)


def _site_column(name: str, cells: pd.Series) -> Iterator[Column]:
    """Worked out on the distinct texts, which are few in most columns."""
    cells = cells.cat.remove_unused_categories()
    texts = pd.Series(cells.cat.categories, dtype="str")
    if texts.empty:
        return
    if (dates := months(texts)) is not None:
        year, month = dates
        periods = {"by year": year, "by quarter": year + " Q" + ((month + 2) // 3).astype("str")}
        for cut, period in (periods | {"by month": year + "-" + month.astype("str").str.zfill(2)}).items():
            if period.nunique() <= MOST_PERIODS or cut == "by year":
                yield _column(name, SITE, _renamed(cells, period.astype("category")), cut)
        return
    numbers = as_numbers(texts)
    if numbers.notna().mean() >= 0.9 and len(texts) > MOST_CODES:
        yield _column(name, SITE, _fifths(_renamed(cells, numbers)), "in bands")
        if (numbers % 1 > 0).any():
            return  # whole numbers may be codes, as of wards; these cannot be
    counts = np.bincount(cells.cat.codes[cells.notna()])
    common = np.zeros(len(texts), bool)
    common[np.argsort(-counts, kind="stable")[:MOST_VALUES]] = True
    if len(texts) > MOST_CODES:
        common &= counts > 1  # or a column of names or record numbers would be listed in full
    order = texts[common].iloc[np.lexsort((texts[common].to_numpy(str), numbers[common]))]
    pooled = pd.Categorical(texts.where(common, RARE), list(dict.fromkeys([*order, RARE])))
    if common.any():
        yield _column(name, SITE, _renamed(cells, pd.Series(pooled)))


def as_numbers(texts: pd.Series) -> pd.Series:
    return pd.to_numeric(texts.str.replace(",", "."), errors="coerce").replace([-np.inf, np.inf], np.nan)


def months(texts: pd.Series) -> tuple[pd.Series, pd.Series] | None:
    """The year as text and the month, if nearly all are dates. No month if it could be the day."""
    parts = texts.str.extract(_ISO_DATE)
    month = parts["month"].astype("Int64")
    if parts["year"].notna().mean() < 0.9:
        parts = texts.str.extract(_LOCAL_DATE)
        first, second = parts["first"].astype("Int64"), parts["second"].astype("Int64")
        day_first = (first > 12).any() or (parts["mark"] == ".").any()
        month = second if day_first else first if (second > 12).any() else first * pd.NA
        short = parts["year"].str.len() == 2  # as spreadsheets write them; no digital ECG predates 1970
        century = parts["year"].map(lambda year: "19" if year >= "70" else "20", na_action="ignore")
        parts["year"] = parts["year"].mask(short, century.astype("str") + parts["year"])
    month = month.astype("Int64")
    valid = parts["year"].notna() & month.between(1, 12).fillna(True)
    return (parts["year"].where(valid), month.where(valid)) if valid.mean() >= 0.9 else None


def _renamed(cells: pd.Series, by_category: pd.Series) -> pd.Series:
    return by_category.reindex(cells.cat.codes.to_numpy()).reset_index(drop=True)


def _fifths(numbers: pd.Series) -> pd.Series:
    starts = np.unique(numbers.quantile([0.2, 0.4, 0.6, 0.8], interpolation="higher"))
    between = (f"{low:.12g} to under {high:.12g}" for low, high in pairwise(starts))
    names = [f"under {starts[0]:.12g}", *between, f"{starts[-1]:.12g} or more"]
    return pd.cut(numbers, [-np.inf, *starts, np.inf], right=False, labels=names, ordered=False)


def _column(name: str, origin: int, cells: pd.Series, cut: str = "", missing: str = UNKNOWN) -> Column:
    values = list(dict.fromkeys([*cells.cat.categories, missing]))
    codes = np.where(cells.isna(), values.index(missing), cells.cat.codes)
    return _without_empty(name, origin, values, _one_each(codes, len(values)), cut)


def _tags(name: str, origin: int, cells: pd.Series, in_words: Callable[[str], str]) -> Column:
    """An exam that was not examined has no value, not even NONE."""
    sets = [[in_words(tag) for tag in text.splitlines()] or [NONE] for text in cells.cat.categories]
    values = sorted({tag for tags in sets for tag in tags}, key=lambda tag: (tag == NONE, tag.casefold()))
    places = {value: place for place, value in enumerate(values)}
    has = np.zeros((len(sets) + 1, len(values)), np.int8)
    for row, tags in zip(has, sets, strict=False):
        row[[places[tag] for tag in tags]] = 1
    codes = np.where(cells.isna(), len(sets), cells.cat.codes)
    return _without_empty(name, origin, values, _one_each(codes, len(has)) @ sparse.csr_array(has))


def _one_each(codes: np.ndarray, count: int) -> sparse.csr_array:
    ones, starts = np.ones(len(codes), np.int8), np.arange(len(codes) + 1, dtype=np.int32)
    return sparse.csr_array((ones, codes.astype(np.int32), starts), shape=(len(codes), count))


def _without_empty(name: str, origin: int, values: Sequence[str], members: object, cut: str = "") -> Column:
    matrix = sparse.csc_array(members, dtype=np.int8)
    used = np.flatnonzero(np.diff(matrix.indptr))
    return Column(name, origin, [str(values[place]) for place in used.tolist()], matrix[:, used], cut)


def figures(evaluation: Evaluation, label: str, rows: np.ndarray) -> dict[str, Any]:
    """One label's counts, rates and F1 among these exams."""
    truth, _, calls = (values[rows] for values in evaluation.of(label))
    counts = confusion(truth, calls)
    return {
        "exams": len(rows),
        **counts._asdict(),
        **rates(truth, calls, evaluation.patients[rows]),
        "f1": counts.f1,
    }


def table(evaluation: Evaluation, column: Column, label: str) -> Table:
    def row(value: str) -> list[str]:
        found = figures(evaluation, label, column.rows(value))
        counts = found["exams"], found["tp"] + found["fn"], found["fn"], found["fp"]
        shares = (in_percent(found[name]) for name in RATE_NAMES)
        return [value, *(f"{count:,}" for count in counts), *shares, number(found["f1"])]

    return Table(
        f"{evaluation.labels[label].short} by {column.title}",
        [column.title, "Exams", "Positives", "Missed", "False calls", *RATE_NAMES.values(), "F1"],
        [row(value) for value in column.values],
        "In brackets: 95% intervals. A dash: undefined, for want of positive exams or of calls.",
    )
