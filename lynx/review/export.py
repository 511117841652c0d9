"""A session as files: tables that are safe to open in a spreadsheet, and labels to fine-tune on.

An exam goes by its study code, because a file's name often holds the patient's.
"""

from __future__ import annotations

import csv
import io
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, astuple, fields
from itertools import chain
from typing import IO, Any

import numpy as np

from lynx.exam import Exam
from lynx.review.names import Refused
from lynx.review.record import Assessment, Review, Signed
from lynx.review.session_exam import SessionExam
from lynx.review.summary import Agreement, Summary, summarise
from lynx.review.view import SessionView
from lynx.text import inert
from lynx.waves.corrections import Corrections

Cells = list[tuple[str, Any]]  # by column. Not a dict, since a label may be called like any other column


def reads_csv(exams: Sequence[SessionExam], labels: Collection[str], file_names: bool = False) -> bytes:
    """A row for every first read, signature and amendment. The `file` column is filled only on request."""
    return _csv(
        _read_row(exam, review, signed, labels, exam.file_name if file_names else "")
        for exam in exams
        for review in exam.reviews
        for signed in review.history
    )


def agreement_csv(summary: Summary) -> bytes:
    columns = [*(part.name for part in fields(Agreement)), "exams"]
    return table(columns, ([*astuple(row), row.exams] for row in summary.agreement))


def readers_csv(summary: Summary) -> bytes:
    """A row for each reader, and one for the model's errors."""
    rows: dict[str, dict[str, Any]] = {tally.reader: asdict(tally) for tally in summary.readers}
    for who, counts in summary.errors.items():
        rows.setdefault(who, {"reader": who}).update(
            {f"errors_{name}": counts[name] for name in sorted(counts)}
        )
    columns = list(dict.fromkeys(["reader", *(column for row in rows.values() for column in row)]))
    return table(columns, (map(row.get, columns) for row in rows.values()))


def tables(
    exams: Sequence[SessionExam], labels: Collection[str], file_names: bool = False
) -> dict[str, bytes]:
    """Every table, by file name."""
    summary = summarise(exams, labels)
    return {
        "reads.csv": reads_csv(exams, labels, file_names),
        "agreement.csv": agreement_csv(summary),
        "readers.csv": readers_csv(summary),
    }


def write_labels(view: SessionView, file: IO[bytes]) -> None:
    """A ZIP of the conclusions and their signals, which needs none of the original files."""
    labelled = [exam for exam in view.worklist() if exam.conclusion]
    if not labelled:
        raise Refused("No exam has a signed label yet.")
    codes, rows = Counter(exam.code for exam in labelled), []
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for exam in labelled:
            recording, member = view.recording(exam.number), f"signals/{exam.stem}.npy"
            unique_code = exam.code if codes[exam.code] == 1 else f"{exam.code}-{exam.number}"
            rows.append(
                [("file", member), ("id", unique_code), *_labelled(exam, recording, view.session.labels)]
            )
            with archive.open(member, "w") as signal:
                np.save(signal, recording.signal)
        archive.writestr("manifest.csv", _csv(rows))


def _labelled(exam: SessionExam, recording: Exam, labels: Collection[str]) -> Cells:
    return [
        # Without a known patient, copies of one recording still stay in one split.
        ("patient", f"p{exam.patient_group or recording.sha256[:16]}"),
        ("age", recording.age_years),
        ("sex", recording.sex),
        ("fs", recording.fs),
        ("unit", "mV"),
        ("leads", "standard"),
        *_each("", labels, exam.conclusion),
        ("labelled_by", "adjudicator" if exam.adjudication else f"{len(exam.readings)} of the readers"),
        ("other_findings", "; ".join(exam.other_findings)),
        ("marked_urgent", exam.urgent),
    ]


def _read_row(exam: SessionExam, review: Review, signed: Signed, labels: Collection[str], file: str) -> Cells:
    read, seen = signed.read, signed.seen or Assessment("", "", None)
    errors = (f"{who}, {label}: {name}" for label, by in read.errors.items() for who, name in by.items())
    return [
        ("exam", exam.number),
        ("code", exam.code),
        ("file", file),
        ("urgent", read.urgent),
        ("alerts", " ".join(alert["code"] for alert in seen.alerts)),
        ("reader", signed.reader),
        ("name_from", "login" if signed.verified else "self-declared"),
        ("role", signed.role),
        ("kind", signed.kind),
        ("in_force", signed is review.latest),
        ("at", signed.at),
        *_each("", labels, read.diagnosis),
        ("unreadable", read.unreadable),
        ("other_findings", "; ".join(read.other)),
        ("note", read.note),
        ("corrections", "; ".join(Corrections.from_dict(read.corrections).describe())),
        *_each("model_", labels, seen.probabilities or {}),
        *_each("reason_", labels, read.reasons),
        *_each("reference_", labels, exam.reference),
        ("model_calls", "not scored" if seen.probabilities is None else " ".join(seen.calls)),
        ("model_withheld", " ".join(f"{label}: {reason}" for label, reason in seen.withheld.items())),
        ("audit_flags", " ".join(seen.flags)),
        ("errors", "; ".join(errors)),
        ("amended_because", signed.reason),
        ("after_seeing_others", signed.sha256 in exam.informed),
        ("model_sha256", seen.model_sha256),
        ("signal_sha256", signed.signal_sha256),
        ("sha256", signed.sha256),
    ]


def _each(prefix: str, labels: Collection[str], values: dict[str, Any]) -> Cells:
    return [(prefix + label, values.get(label)) for label in labels]


def _csv(rows: Iterable[Cells]) -> bytes:
    first = next(rest := iter(rows), None)
    if first is None:
        return table(["exam"], [])
    return table([column for column, _ in first], ([cell for _, cell in row] for row in chain([first], rest)))


def table(columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> bytes:
    """A CSV file. A column whose name is taken already gets its number too."""
    header = [f"{name} ({k + 1})" if name in columns[:k] else name for k, name in enumerate(columns)]
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in chain([header], rows))
    # Without the byte-order mark, Excel garbles accents and Cyrillic.
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _cell(value: Any) -> Any:
    return int(value) if isinstance(value, bool) else inert(value)
