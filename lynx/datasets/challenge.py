"""PhysioNet Challenge 2020 and 2021 folders: WFDB records with SNOMED CT codes in a `Dx` comment."""

from __future__ import annotations

import re
from functools import partial
from pathlib import Path

import numpy as np

from lynx.datasets.entry import MIXED_FOLD, Dataset, Entry, hashed_fold
from lynx.datasets.statements import FLUTTER, stated_labels
from lynx.labels import LABELS
from lynx.readers import read
from lynx.readers.facts import age_in_years, sex_letter

_SOURCES = {"A": "cpsc", "Q": "cpsc-extra", "E": "georgia", "HR": "ptbxl", "JS": "chapman"}
_LAST_CHAPMAN_RECORD = 10646  # Ningbo continues Chapman's numbering


def open_challenge(folder: Path) -> Dataset | None:
    """None if no header under `folder` has a diagnosis."""
    found = (path for path in folder.rglob("*.hea") if not path.name.startswith("."))
    records = sorted({_record(folder, path): path for path in sorted(found)}.items())
    if not any("dx" in _comments(header) for _, header in records):
        return None
    return Dataset(folder.name, len(records), partial(_entry, records))


def _record(folder: Path, header: Path) -> str:
    """A published record that was unpacked twice is one exam, but a site's a/1 and b/1 are two."""
    published = _source(header.stem)[1] is not None
    return header.stem if published else header.relative_to(folder).with_suffix("").as_posix()


def _comments(header: Path) -> dict[str, str]:
    try:
        text = header.read_text("latin-1")
    except OSError:
        return {}  # reading the exam reports it, without stopping the others
    return {key.lower(): value for key, value in re.findall(r"(?m)^#[ \t]*(\w+):(.*)$", text)}


def _entry(records: list[tuple[str, Path]], row: int) -> Entry:
    record, header = records[row]
    comments = _comments(header)
    codes = frozenset(re.findall(r"\d+", comments.get("dx", "")))
    source, number = _source(record)
    # The Challenge's copy of PTB-XL keeps that data set's ids. It is not folded, since a hash would
    # scatter PTB-XL's test exams and recurring patients over all ten.
    copied = source == "ptbxl"
    exam_id = f"ptbxl:{number}" if copied else f"challenge:{record}"
    return Entry(
        id=exam_id,
        patient=f"challenge:{record}",
        labels=_labels(codes, source),
        load=partial(read, header),
        source=source,
        fold=MIXED_FOLD if copied else hashed_fold(record),
        age_years=age_in_years(comments.get("age")),
        sex=sex_letter(comments.get("sex")),
        codes=codes,
        path=header,
    )


def _source(record: str) -> tuple[str, int | None]:
    match = re.fullmatch(r"([A-Z]+)(\d+)", record)
    if not match or match[1] not in _SOURCES:
        return "challenge", None
    source, number = _SOURCES[match[1]], int(match[2])
    return ("ningbo" if source == "chapman" and number > _LAST_CHAPMAN_RECORD else source), number


def _labels(codes: frozenset[str], source: str) -> np.ndarray:
    labels = stated_labels(codes)
    unknown: tuple[str, ...] = ()
    if not codes:
        unknown = LABELS
    elif source == "cpsc":
        unknown = ("SB", "ST")  # not among its nine classes
    elif source == "ningbo" and codes & FLUTTER:
        unknown = ("AF",)  # Ningbo gives fibrillation and flutter the code of flutter
    labels[np.isin(LABELS, unknown) & (labels == 0)] = np.nan
    return labels
