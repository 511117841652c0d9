"""Scoring a data set on several cores, exam by exam and exactly as the dashboard scores one."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout

from lynx.audit.criteria import criterion
from lynx.case import Case
from lynx.cohort.evaluation import CHECKS, MEASURED, About, Evaluation, concatenated
from lynx.cohort.planning import Plan
from lynx.cohort.results import exam_table
from lynx.datasets import Entry, harmonise
from lynx.datasets.entry import digest
from lynx.errors import CannotScore, LynxError
from lynx.labels import sigmoid
from lynx.model.interface import Model
from lynx.model.loading import load_model
from lynx.support.files import writing
from lynx.support.workers import in_batches, useful_workers
from lynx.waves.tracing import Tracing, screen_together

JOURNAL = ".scoring.jsonl"
CHUNK = 5000  # exams that are held as Python objects at once
Outcome = dict[str, Any]  # plain JSON: all that scoring learns of one exam
Task = tuple[Entry | None, Outcome | None]  # an exam, and what an earlier run found


class Journal:
    """Each exam's outcome, appended as it comes, so that a run that is killed can go on where it was."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._places: dict[str, tuple[int, int]] = {}
        self._file = path.open("a+b", buffering=0)
        with path.open("rb") as file:
            end = 0
            for line in file:
                with suppress(ValueError, KeyError, TypeError):
                    self._places[json.loads(line)["id"]] = end, len(line)
                end += len(line)
        if end:
            self._file.write(b"\n")  # the last line may have been cut short

    def get(self, exam_id: str) -> Outcome | None:
        if exam_id not in self._places:
            return None
        start, size = self._places.pop(exam_id)
        self._file.seek(start)
        return json.loads(self._file.read(size))

    def add(self, outcome: Outcome) -> None:
        with writing(self.path):
            self._file.write(json.dumps(outcome).encode() + b"\n")

    def close(self) -> None:
        self._file.close()


@contextmanager
def journal_in(folder: Path) -> Iterator[Journal]:
    """Save the evaluation inside the block: the journal is deleted once that has ended well."""
    path, lock = folder / JOURNAL, FileLock(folder / ".scoring.lock", timeout=0)
    with writing(path):
        try:
            lock.acquire()
        except Timeout as error:
            raise LynxError(
                f"Another run is scoring into {folder}; give each shard its own output."
            ) from error
    try:
        with closing(Journal(path)) as journal:
            yield journal
        path.unlink()
        Path(lock.lock_file).unlink(missing_ok=True)
    finally:
        lock.release()


def evaluate(
    plan: Plan,
    workers: int | None = 1,
    progress: Callable[[], object] = lambda: None,
    journal: Journal | None = None,
) -> Evaluation:
    """Score every planned exam. `progress` is called after each, and may raise to stop."""
    # An outcome is reused only if all that it rests on is as it was.
    settings = digest(repr([version("lynx-ecg"), plan.about.model_sha256, plan.about.labels]))
    predicted = (
        np.ones(len(plan.dataset), bool) if plan.predicted is None else ~np.isnan(plan.predicted).all(1)
    )
    entries = (plan.dataset[row] if predicted[row] else None for row in plan.rows)
    tasks = ((entry, journal.get(entry.id) if journal and entry else None) for entry in entries)
    work = partial(_outcomes, plan.about, settings)
    parts = []
    outcomes = in_batches(work, tasks, useful_workers(len(plan.rows), workers))
    for start in range(0, len(plan.rows), CHUNK):
        chunk = []
        for outcome, fresh in islice(outcomes, CHUNK):
            if journal and fresh:
                journal.add(outcome)
            chunk.append(outcome)
            progress()
        parts.append(_assemble(plan, plan.rows[start : start + CHUNK], chunk))
    return concatenated(plan.about, parts)


def model_of(about: About) -> Model:
    model = load_model(about.model_file)
    if model.sha256 != about.model_sha256:
        raise LynxError(f"The model {about.model_name} has changed since these exams were listed for it.")
    return model


def _outcomes(about: About, settings: str, tasks: list[Task]) -> list[tuple[Outcome, bool]]:
    """And whether each is new."""
    model = None if about.from_table else model_of(about)
    opened = [_open(settings, *task) for task in tasks]
    tracings, started = [tracing for _, tracing in opened if tracing], time.perf_counter()
    screen_together(tracings)
    screening_s = (time.perf_counter() - started) / max(len(tracings), 1)
    for (entry, _), (found, tracing) in zip(tasks, opened, strict=True):
        try:
            if entry and tracing:
                found |= _scores(Case(tracing, model), screening_s) if model else {}
                found |= _screen(about, entry, tracing)
        except LynxError as error:
            found["refusal"] = f"{'Cannot score' if isinstance(error, CannotScore) else 'Failed'}: {error}"
    return [(found, tracing is not None) for found, tracing in opened]


def _open(settings: str, entry: Entry | None, kept: Outcome | None) -> tuple[Outcome, Tracing | None]:
    """With a tracing if it is yet to be scored. An exam that a table has no prediction for has no entry."""
    if entry is None:
        return {}, None
    try:
        exam = entry.read().first_window()
    except LynxError as error:
        return {"refusal": f"Unreadable: {error}"}, None
    stated = entry.labels.tolist(), sorted(entry.codes), exam.sex, exam.age_years, exam.calibrated
    inputs = digest(repr([settings, exam.sha256, *stated]))
    if kept and kept.get("inputs") == inputs:
        return kept, None
    found: Outcome = {"id": entry.id, "inputs": inputs, "signal_sha256": exam.sha256}
    return found | {"sex": exam.sex, "age_years": exam.age_years, "fs": exam.fs}, Tracing(exam)


def _scores(case: Case, screening_s: float) -> Outcome:
    started = time.perf_counter() - screening_s
    found: Outcome = {"logits": case.score().seed_logits.tolist()}
    found["scoring_ms"] = round(1000 * (time.perf_counter() - started), 2)
    if case.has_graph:
        found |= {"nodes": len(case.graph().sample), "edges": case.graph().edges.shape[1]}
    flags = case.quick_flags()
    flagged = [any(key in flag.labels for flag in flags) for key in case.labels]
    return found | {"flags": "\n".join(sorted({flag.kind for flag in flags})), "flagged": flagged}


def _screen(about: About, entry: Entry, tracing: Tracing) -> Outcome:
    """What the recording shows, whatever the model."""
    if tracing.refusal:
        return {}
    measured, labels = tracing.measurements, about.labels
    return {name: getattr(measured, name) for name in MEASURED} | {
        "harmonised": harmonise(entry, measured).tolist(),
        "alerts": "\n".join(sorted({alert.code for alert in tracing.alerts})),
        "cautions": "\n".join(sorted({caution.code for caution in tracing.cautions})),
        "criterion": [found and found.met for found in (criterion(key, measured) for key in labels)],
        "ruled_out": [any(alert.rules_out(key) for alert in tracing.alerts) for key in labels],
    }


def _assemble(plan: Plan, rows: Sequence[int], outcomes: Sequence[Outcome]) -> Evaluation:
    entries, about = [plan.dataset[row] for row in rows], plan.about
    details = (
        {name: getattr(entry, name) for name in ("id", "patient", "fold", "sex", "age_years")}
        | {"row": row, "statements": "\n".join(entry.statements)}
        for row, entry in zip(rows, entries, strict=True)
    )
    exams = exam_table(pd.DataFrame([own | found for own, found in zip(details, outcomes, strict=True)]))

    def gathered(key: str, otherwise: Any) -> np.ndarray:
        pairs = zip(outcomes, np.broadcast_to(otherwise, (len(rows), *np.shape(otherwise)[1:])), strict=True)
        return np.array([found.get(key, usual) for found, usual in pairs], float)

    strict, unknown = (
        np.array([entry.labels for entry in entries], float),
        np.full((1, len(about.labels)), np.nan),
    )
    logits = gathered("logits", unknown[None].repeat(about.seeds, axis=1))
    columns = pd.DataFrame([entry.columns for entry in entries], range(len(rows)), dtype="str")
    evaluation = Evaluation(
        about,
        exams,
        columns.drop(columns=about.private_columns, errors="ignore").astype("category"),
        {"harmonised": gathered("harmonised", strict), "strict": strict},
        sigmoid(logits.mean(axis=1)),
        sigmoid(logits),
        {name: gathered(name, unknown).astype(np.float32) for name in CHECKS},
    )
    if plan.predicted is None:
        return evaluation
    # The other tool's answer stands whether or not we can read the signal.
    scores = plan.predicted[list(rows)]
    refusal = pd.Series("No prediction: the table has no answer for it.", exams.index, "str")
    exams = exams.assign(refusal=refusal.where(np.isnan(scores).all(axis=1)))
    return replace(evaluation, exams=exams, probabilities=scores, seed_probabilities=scores[:, None])


def require_usable(evaluation: Evaluation) -> None:
    if not evaluation.scored.any():
        raise LynxError(
            f"No exam could be scored. The first, {evaluation.names[0]}: {evaluation.exams['refusal'][0]}"
        )
