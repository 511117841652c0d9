"""Which exams of a data set are to be scored, and by what."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lynx.cohort import predictions, thresholds
from lynx.cohort.evaluation import About
from lynx.cohort.identifiers import identifying_columns
from lynx.datasets import Dataset, Entry, open_dataset
from lynx.datasets.entry import MIXED_FOLD
from lynx.errors import LynxError
from lynx.labels import Labels
from lynx.model.shipped import model_file
from lynx.readers import typed_path
from lynx.support.assets import sha256_of
from lynx.text import listing
from lynx.waves.delineation import DELINEATOR

Folds = Mapping[str, list[int]]  # by source


class Plan(NamedTuple):
    about: About
    dataset: Dataset
    rows: list[int]
    predicted: np.ndarray | None = None  # another tool's scores, (the data set's exams, labels)

    def shard(self, number: int, count: int) -> Plan:
        if count > len(self.rows):
            raise LynxError(f"{len(self.rows):,} exams cannot be split into {count} shards.")
        return self._replace(
            about=replace(self.about, shard=[number, count]), rows=self.rows[number - 1 :: count]
        )


class _Exam(NamedTuple):
    """What planning needs of an entry, which is too large to keep for every exam."""

    source: str
    fold: int | None
    fitted: bool  # its patient helped to choose the model's thresholds


def for_model(
    path: Path, model_path: Path | None = None, folds: Collection[int] | None = None, fs: int | None = None
) -> Plan:
    """Without `folds`, every exam but those that are known to have trained or tuned the model."""
    from lynx.model.loading import load_model

    model_path = model_path and model_file(model_path)
    model = load_model(model_path)
    dataset = open_dataset(path, fs=fs, labels=model.labels)
    fitted = thresholds.fitted_patients(model_path, model.labels)
    exams = [_Exam(entry.source, entry.fold, entry.patient in fitted) for entry in dataset]
    used: dict[str, Folds] = {
        "trained": model.training.get("trained_folds", {}),
        "tuned or calibrated": model.training.get("validation_folds", {}),
    }
    reasons = _outside(dataset, exams, folds)
    # Only PTB-XL's folds say exactly which exams a model has seen.
    if not folds and all(exam.source == "ptbxl" for exam in exams):
        seen = {fold: how for how, by_source in used.items() for fold in by_source.get("ptbxl", ())}
        reasons = [f"The model was {seen[x.fold]} on their fold" if x.fold in seen else "" for x in exams]
        folds = {exam.fold for exam in exams if exam.fold is not None} - set(seen) if seen else None
    reasons = [
        reason or ("The model's thresholds were chosen on their patients" if exam.fitted else "")
        for reason, exam in zip(reasons, exams, strict=True)
    ]
    kept = [exam for exam, reason in zip(exams, reasons, strict=True) if not reason]
    cautions = [
        f"{count:,} of the {len(kept):,} exams come from a source and fold that {model.name} was {how} on. "
        "On exams that it has seen, these figures overstate its accuracy."
        for how, by_source in used.items()
        if (count := sum(_may_have_seen(exam, by_source) for exam in kept))
    ]
    return _plan(
        path,
        dataset,
        reasons,
        model.labels,
        folds,
        fs=fs,
        model_name=model.name,
        model_sha256=model.sha256,
        parameters=model.parameters,
        seeds=model.seeds,
        model_path=str(model_path.expanduser().absolute()) if model_path else None,
        cautions=[*cautions, *map(str, model.cautions)],
        seen=bool(cautions),
    )


def for_table(
    path: Path,
    table_path: Path,
    folds: Collection[int] | None = None,
    fs: int | None = None,
    id_column: str | None = None,
    keys: Sequence[str] = (),
) -> Plan:
    """Without `folds`, those that the table covers. Without `keys`, the labels that both have."""
    table = predictions.read(table_path, [id_column] if id_column else [], keys)
    if id_column and id_column not in table.cells:
        raise LynxError(f"{table.name} has no column named {id_column}.")
    if not (offered := list(keys) or table.possible_labels()):
        raise LynxError(f"{table.name} has no column of calls, or of probabilities between 0 and 1.")
    stated = np.array([entry.labels for entry in open_dataset(path, fs=fs, labels=offered)])
    known = [key for key, column in zip(offered, stated.T, strict=True) if not np.isnan(column).all()]
    if not known:
        raise LynxError(f"The data set has no label for {listing(offered, 'or')}.")
    dataset = open_dataset(path, fs=fs, labels=(labels := Labels(known, table.thresholds)))
    answers = predictions.for_entries(table, dataset, known)
    exams = [_Exam(entry.source, entry.fold, False) for entry in dataset]
    answered = {exam.fold for exam, row in zip(exams, answers.scores, strict=True) if not np.isnan(row).all()}
    if not folds and None not in answered and answered != {exam.fold for exam in exams}:
        folds = {fold for fold in answered if fold is not None}
    notes = [f"{table.name} was joined by {answers.joined_by}."]
    if answers.not_in_truth:
        notes.append(f"{answers.not_in_truth:,} of its rows name no exam of the data set.")
    if unused := [key for key in offered if key not in known]:
        notes.append(f"The data set has no label for its {listing(unused)}.")
    file = table_path / table.name if table_path.is_dir() else table_path
    plan = _plan(
        path,
        dataset,
        _outside(dataset, exams, folds),
        labels,
        folds,
        notes,
        fs=fs,
        model_name=table_path.stem,
        model_sha256=hashlib.sha256(file.read_bytes()).hexdigest(),
        parameters=None,
        seeds=1,
        model_path=str(table_path.absolute()),
        from_table=True,
    )
    return plan._replace(predicted=answers.scores)


def _outside(dataset: Dataset, exams: list[_Exam], folds: Collection[int] | None) -> list[str]:
    if folds and (absent := sorted(set(folds) - {exam.fold for exam in exams})):
        raise LynxError(f"{dataset.name} has no exam in fold {absent[0]}.")
    return ["In another fold" if folds and exam.fold not in folds else "" for exam in exams]


def _may_have_seen(exam: _Exam, folds: Folds) -> bool:
    if exam.source not in folds:
        return False
    mixed = exam.source == "ptbxl" and MIXED_FOLD in (exam.fold, *folds[exam.source])
    return mixed or exam.fold is None or exam.fold in folds[exam.source]


def _plan(
    path: Path,
    dataset: Dataset,
    reasons: list[str],
    labels: Labels,
    folds: Collection[int] | None,
    notes: Sequence[str] = (),
    **model: Any,
) -> Plan:
    """`reasons` says why each exam is left out, and is empty for those that are not."""
    if "macro" in labels:
        raise LynxError("A label cannot be called macro here, since the mean of the labels is.")
    if not (rows := [row for row, reason in enumerate(reasons) if not reason]):
        why = f" {reasons[0]}; to score them all the same, name the folds." if any(reasons) else ""
        raise LynxError(f"{dataset.name} has no exams to score.{why}")
    if private := identifying_columns(dataset):
        notes = [*notes, f"Left out, since it may identify a patient: {listing(private)}."]
    about = About(
        dataset=str(typed_path(path).absolute()),
        dataset_name=dataset.name,
        folds=sorted(folds) if folds else None,
        label_keys=list(labels),
        thresholds=list(labels.thresholds.values()),
        harmonises=dataset.harmonises and any(label.definition for label in labels.values()),
        notes=[*dataset.notes, *notes],
        left_out=dict(Counter(filter(None, reasons))),
        private_columns=private,
        delineator_sha256=sha256_of(DELINEATOR),
        exams_sha256=_digest(dataset[row] for row in rows),
        **model,
    )
    return Plan(about, dataset, rows)


def _digest(entries: Iterable[Entry]) -> str:
    digest = hashlib.sha256()
    for entry in entries:
        digest.update(f"{entry.id}\n{entry.labels.tolist()}\n".encode(errors="surrogatepass"))
    return digest.hexdigest()
