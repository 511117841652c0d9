"""A session as files: tables that are safe to open in a spreadsheet, and labels to fine-tune on."""

from __future__ import annotations

import csv
import io
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from lynx.datasets.manifest import TABLE
from lynx.exam import Exam
from lynx.labels import LABELS
from lynx.review.case_file import CaseFile
from lynx.review.desk import Desk
from lynx.review.names import Refused
from lynx.review.record import Signed
from lynx.review.summary import Agreement, Summary, summarise

FORMULA_STARTS = ("=", "+", "-", "@")
READ_COLUMNS = (
    *("exam", "file", "reader", "name_from", "role", "kind", "in_force", "at", *LABELS, "unreadable", "note"),
    *(f"{prefix}_{label}" for prefix in ("model", "reason", "reference") for label in LABELS),
    *("model_calls", "audit_flags", "errors", "amended_because", "model_sha256", "signal_sha256", "sha256"),
)
MANIFEST_COLUMNS = ("file", "id", "patient", "age", "sex", "fs", "unit", "leads", *LABELS, "labelled_by")


def reads_csv(files: Sequence[CaseFile]) -> bytes:
    """A row for every first read, signature and amendment."""
    rows = (
        _read_row(file, signed) | {"in_force": int(signed is review.latest)}
        for file in files
        for review in file.reviews
        for signed in review.history
    )
    return _csv(READ_COLUMNS, rows)


def agreement_csv(summary: Summary) -> bytes:
    columns = [*(part.name for part in fields(Agreement)), "exams"]
    return _csv(columns, (asdict(row) | {"exams": row.exams} for row in summary.agreement))


def readers_csv(summary: Summary) -> bytes:
    """A row for each reader, and one for the model's errors."""
    rows: dict[str, dict[str, Any]] = {tally.reader: asdict(tally) for tally in summary.readers}
    for party, counts in summary.errors.items():
        rows.setdefault(party, {"reader": party}).update(
            {f"errors_{name}": counts[name] for name in sorted(counts)}
        )
    return _csv(
        list({"reader": None} | {column: None for row in rows.values() for column in row}), rows.values()
    )


def tables(files: Sequence[CaseFile]) -> dict[str, bytes]:
    """Every table, by file name."""
    summary = summarise(files)
    return {
        "reads.csv": reads_csv(files),
        "agreement.csv": agreement_csv(summary),
        "readers.csv": readers_csv(summary),
    }


def manifest_zip(desk: Desk) -> bytes:
    """The labels with the signals that they belong to, so that the set needs none of the original files."""
    labelled = [file for file in desk.worklist() if file.labels]
    if not labelled:
        raise Refused("No exam has a signed label yet.")
    rows = []
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for file in labelled:
            exam = desk.exam(file)
            rows.append(row := _manifest_row(desk, file, exam))
            with archive.open(row["file"], "w") as member:
                np.save(member, exam.signal)
        archive.writestr(TABLE, _csv(MANIFEST_COLUMNS, rows))
    return content.getvalue()


def _manifest_row(desk: Desk, file: CaseFile, exam: Exam) -> dict[str, Any]:
    return {
        "file": f"signals/{file.stem}.npy",
        "id": f"{desk.session.id}-{file.number}",
        # Without a known patient, copies of one recording still stay in one split.
        "patient": f"p{file.patient_group or exam.sha256[:16]}",
        "age": exam.age_years,
        "sex": exam.sex,
        "fs": exam.fs,
        "unit": "mV",
        "leads": "standard",
        **{label: int(yes) for label, yes in file.labels.items()},
        "labelled_by": "adjudicator" if file.adjudication else f"{len(file.readings)} of the readers",
    }


def _read_row(file: CaseFile, signed: Signed) -> dict[str, Any]:
    read, seen = signed.read, signed.seen
    errors = (f"{party}, {label}: {name}" for label, by in read.errors.items() for party, name in by.items())
    row: dict[str, Any] = {
        "exam": file.number,
        "file": file.name,
        "reader": signed.reader,
        "name_from": "login" if signed.verified else "self-declared",
        "role": signed.role,
        "kind": signed.kind,
        "at": signed.at,
        **read.diagnosis,
        "unreadable": int(read.unreadable),
        "note": read.note,
        **{f"reason_{label}": reason for label, reason in read.reasons.items()},
        **{f"reference_{label}": int(yes) for label, yes in (file.reference or {}).items()},
        "errors": "; ".join(errors),
        "amended_because": signed.reason,
        "signal_sha256": signed.signal_sha256,
        "sha256": signed.sha256,
    }
    if seen:
        calls = "not scored" if seen.probabilities is None else " ".join(seen.calls)
        row |= {f"model_{label}": value for label, value in (seen.probabilities or {}).items()}
        row |= {"model_calls": calls, "audit_flags": " ".join(seen.flags), "model_sha256": seen.model_sha256}
    return row


def _csv(columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> bytes:
    writer = csv.DictWriter(text := io.StringIO(), columns)
    writer.writeheader()
    writer.writerows({column: inert(cell) for column, cell in row.items()} for row in rows)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents and Cyrillic


def inert(cell: Any) -> Any:
    """A leading apostrophe makes a spreadsheet take a would-be formula as text."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS) else cell
