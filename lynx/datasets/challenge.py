"""PhysioNet Challenge 2020 and 2021 folders: WFDB records with SNOMED CT codes in a `Dx` comment."""

from __future__ import annotations

import csv
import re
from collections.abc import Mapping, Set
from functools import cache, partial
from pathlib import Path

import numpy as np

from lynx.datasets.entry import MIXED_FOLD, Dataset, Entry, hashed_fold, unknown_notes
from lynx.datasets.statements import FLUTTER, STATED_BY, stated_labels, statements_by_label
from lynx.readers import read
from lynx.readers.facts import age_in_years, sex_letter

_SOURCES = {"A": "cpsc", "Q": "cpsc-extra", "E": "georgia", "HR": "ptbxl", "JS": "chapman"}
_LAST_CHAPMAN_RECORD = 10646  # Ningbo continues Chapman's numbering
# CPSC has nine classes, and says nothing of any other finding.
_CPSC_CODES = {"426783006", "164889003", "270492004", "164909002", "59118001"}
_CPSC_CODES |= {"284470004", "164884008", "429622005", "164931005"}


def open_challenge(folder: Path, labels: tuple[str, ...]) -> Dataset | None:
    """None if no header under `folder` has a diagnosis."""
    found = (path for path in folder.rglob("*.hea") if not path.name.startswith("."))
    records = sorted({_record(folder, path): path for path in sorted(found)}.items())
    if not any("dx" in _comments(header) for _, header in records):
        return None
    named = {label: {label} for label in labels if re.fullmatch(r"\d{6,}", label)}
    for code, row in _snomed().items():
        for name in (*row["keys"].split(), row["name"]):
            named.setdefault(name, set()).add(code)
    stated_by = statements_by_label(labels, named)
    notes = unknown_notes(folder.name, labels, stated_by)
    entry = partial(_entry, records, labels, stated_by)
    return Dataset(folder.name, len(records), entry, notes, harmonises=True)


@cache
def _snomed() -> dict[str, dict[str, str]]:
    """The commoner codes, each with its name and the keys that models give it."""
    lines = Path(__file__).with_name("snomed.csv").read_text("utf-8").splitlines()
    return {row["code"]: row for row in csv.DictReader(lines)}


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


def _entry(
    records: list[tuple[str, Path]], labels: tuple[str, ...], stated_by: Mapping[str, Set[str]], row: int
) -> Entry:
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
        labels=_labels(codes, source, labels, stated_by),
        load=partial(read, header),
        source=source,
        fold=MIXED_FOLD if copied else hashed_fold(record),
        age_years=age_in_years(comments.get("age")),
        sex=sex_letter(comments.get("sex")),
        codes=codes,
        path=header,
        label_keys=labels,
        statements=tuple(
            sorted({_snomed().get(code, {}).get("name", f"SNOMED CT {code}") for code in codes})
        ),
        columns={"source": source},
    )


def _source(record: str) -> tuple[str, int | None]:
    match = re.fullmatch(r"([A-Z]+)(\d+)", record)
    if not match or match[1] not in _SOURCES:
        return "challenge", None
    source, number = _SOURCES[match[1]], int(match[2])
    return ("ningbo" if source == "chapman" and number > _LAST_CHAPMAN_RECORD else source), number


def _labels(
    codes: frozenset[str], source: str, keys: tuple[str, ...], stated_by: Mapping[str, Set[str]]
) -> np.ndarray:
    labels = stated_labels(codes, keys, stated_by)
    for place, key in enumerate(keys):
        own = stated_by.get(key, set())
        no_class = source == "cpsc" and not own & _CPSC_CODES
        # Ningbo gives fibrillation and flutter the code of flutter.
        either = source == "ningbo" and codes & FLUTTER and own & (FLUTTER | STATED_BY["AF"])
        if not codes or (either and not codes & own - FLUTTER) or (no_class and not labels[place]):
            labels[place] = np.nan
    return labels
