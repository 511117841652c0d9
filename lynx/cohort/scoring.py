"""Scoring a data set on several cores, exam by exam and exactly as the dashboard scores one."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from lynx.case import analyze
from lynx.cohort.results import DETAILS, MEASURED, About, Evaluation
from lynx.datasets import Dataset, Entry, harmonise, open_dataset
from lynx.datasets.entry import MIXED_FOLD
from lynx.errors import CannotScore, LynxError
from lynx.exam import Exam
from lynx.labels import LABELS, sigmoid
from lynx.model.checkpoint import load_model
from lynx.waves.delineation import delineate
from lynx.waves.measurements import measure
from lynx.waves.prepare import prepare

EXAMS_PER_WORKER = 100  # starting a worker costs about as much as scoring these


@dataclass(frozen=True)
class Scorer:
    """A LYNX checkpoint (None: the shipped one) as workers receive it. Other networks subclass it."""

    path: Path | None = None

    def model(self) -> Any:
        """It has `name`, `sha256`, `networks` and `training`."""
        return load_model(self.path)

    def score(self, exam: Exam) -> tuple[np.ndarray, dict[str, int]]:
        """Logits (seeds, 6), and the size of the exam's graph."""
        case = analyze(exam, self.model())
        logits, graph = case.score().seed_logits, case.graph()
        return logits, {"nodes": len(graph.sample), "edges": graph.edges.shape[1]}


class Plan(NamedTuple):
    about: About
    dataset: Dataset
    rows: list[int]
    scorer: Scorer


def plan(path: Path, scorer: Scorer, folds: Collection[int] | None = None, fs: int | None = None) -> Plan:
    """Without `folds`, every exam but those in the PTB-XL folds that the model was trained on."""
    dataset, model = open_dataset(path, fs=fs), scorer.model()
    trained = model.training.get("trained_folds", {})
    places = [(entry.source, entry.fold) for entry in dataset]
    present = {fold for _, fold in places if fold is not None}
    if folds and (absent := sorted(set(folds) - present)):
        raise LynxError(f"{dataset.name} has no exam in fold {absent[0]}.")
    # Only PTB-XL's folds say exactly which exams a model has seen.
    if not folds and "ptbxl" in trained and all(source == "ptbxl" for source, _ in places):
        folds = present - set(trained["ptbxl"])
    rows = [row for row, (_, fold) in enumerate(places) if not folds or fold in folds]
    if not rows:
        raise LynxError(f"{dataset.name} has no exams.")
    seen = sum(_may_have_trained(*places[row], trained) for row in rows)
    caution = (
        f"{seen:,} of the {len(rows):,} exams come from a source and fold that {model.name} was trained on. "
        "On exams that it has seen, these figures overstate its accuracy."
    )
    about = About(
        dataset=str(path.expanduser().absolute()),
        dataset_name=dataset.name,
        folds=sorted(folds) if folds else None,
        fs=fs,
        model_name=model.name,
        model_sha256=model.sha256,
        parameters=sum(tensor.numel() for tensor in model.networks[0].parameters()),
        seeds=len(model.networks),
        model_path=str(scorer.path.expanduser().absolute()) if scorer.path else None,
        cautions=[caution] if seen else [],
    )
    return Plan(about, dataset, rows, scorer)


def _may_have_trained(source: str, fold: int | None, trained: dict[str, list[int]]) -> bool:
    if source not in trained:
        return False
    mixed = source == "ptbxl" and MIXED_FOLD in (fold, *trained[source])
    return mixed or fold is None or fold in trained[source]


def evaluate(plan: Plan, workers: int = 1, progress: Callable[[], object] = lambda: None) -> Evaluation:
    """Score every planned exam. `progress` is called after each, and may raise to stop."""
    exams, strict, harmonised, logits = [], [], [], []
    for row, outcome in zip(plan.rows, _outcomes(plan, workers), strict=True):
        exams.append(outcome.values | {"row": row})
        strict.append(outcome.strict)
        harmonised.append(outcome.harmonised)
        logits.append(outcome.logits)
        progress()
    table = pd.DataFrame(exams, columns=["id", "refusal", *DETAILS, *MEASURED])
    seed_logits = np.array(logits, float)
    return Evaluation(
        plan.about,
        table.astype(dict.fromkeys(("age_years", *MEASURED), float)),
        {"harmonised": np.array(harmonised, float), "strict": np.array(strict, float)},
        sigmoid(seed_logits.mean(axis=1)),
        sigmoid(seed_logits),
    )


class _Outcome(NamedTuple):
    values: dict[str, Any]
    strict: np.ndarray
    harmonised: np.ndarray
    logits: np.ndarray


def _outcomes(plan: Plan, workers: int) -> Iterator[_Outcome]:
    workers = max(1, min(workers, len(plan.rows) // EXAMS_PER_WORKER))
    tasks = (delayed(_score)(plan.scorer, plan.about.model_sha256, plan.dataset[row]) for row in plan.rows)
    # Not `in_order`: the dashboard calls this, and a process with threads must not fork.
    return Parallel(workers, return_as="generator")(tasks)


def _score(scorer: Scorer, sha256: str, entry: Entry) -> _Outcome:
    model = scorer.model()
    if model.sha256 != sha256:
        raise LynxError(f"The checkpoint {model.name} changed during the evaluation; evaluate a copy.")
    values: dict[str, Any] = {
        name: getattr(entry, name) for name in ("id", "patient", "fold", "sex", "age_years")
    }
    try:
        exam = entry.read().first_window()
        values |= {"sex": exam.sex, "age_years": exam.age_years}
        started = time.perf_counter()
        logits, size = scorer.score(exam)
    except LynxError as error:
        kind = "Cannot score" if isinstance(error, CannotScore) else "Unreadable"
        nothing = np.full((len(model.networks), len(LABELS)), np.nan)
        return _Outcome(values | {"refusal": f"{kind}: {error}"}, entry.labels, entry.labels, nothing)
    values |= size | {"scoring_ms": round(1000 * (time.perf_counter() - started), 2)}
    # Not the case's measurements: those follow the model's filter, and the truth must not.
    measured = measure(delineate(prepare(exam)), exam.calibrated)
    values |= {name: value for name, value in vars(measured).items() if name in MEASURED}
    return _Outcome(values, entry.labels, harmonise(entry, measured), logits)
