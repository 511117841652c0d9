"""An evaluation: every exam's scores, labels and measurements, and the folder that holds them."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd

from lynx.datasets import Entry, open_dataset
from lynx.datasets.tables import read_table
from lynx.errors import LynxError
from lynx.labels import LABELS
from lynx.support.files import replacing

FORMAT_VERSION = 1
ABOUT = "evaluation.json"
PREDICTIONS = "predictions.csv"
LABEL_SETS = ("harmonised", "strict")
DETAILS = ("patient", "row", "fold", "sex", "age_years")  # `row` is the exam's place in its data set
MEASURED = ("heart_rate_bpm", "rr_cv", "pr_ms", "qrs_ms", "qt_ms", "nodes", "edges", "scoring_ms")


@dataclass(frozen=True)
class About:
    dataset: str  # its path
    dataset_name: str
    folds: list[int] | None
    fs: int | None
    model_name: str
    model_sha256: str
    parameters: int  # of one seed
    seeds: int
    model_path: str | None = None  # None for the shipped model
    cautions: list[str] = field(default_factory=list)  # sentences to show before any figure
    thresholds: list[float] = field(default_factory=lambda: [0.5] * len(LABELS))
    thresholds_from: str | None = None  # the validation exams, in words
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))

    @property
    def exams_name(self) -> str:
        if not self.folds:
            return self.dataset_name
        return f"{self.dataset_name}, fold{'s' * (len(self.folds) > 1)} {', '.join(map(str, self.folds))}"


@dataclass(frozen=True, eq=False)
class Evaluation:
    """All members have one row per exam, refused ones included."""

    about: About
    exams: pd.DataFrame  # id, refusal (NaN if scored), DETAILS and MEASURED
    truth: dict[str, np.ndarray]  # by label set, (exams, 6); NaN = unknown or doubtful
    probabilities: np.ndarray  # (exams, 6); NaN if refused
    seed_probabilities: np.ndarray  # (exams, seeds, 6)

    def __len__(self) -> int:
        return len(self.exams)

    @property
    def scored(self) -> np.ndarray:
        return self.exams["refusal"].isna().to_numpy()

    @property
    def calls(self) -> np.ndarray:
        """(exams, 6) of 1 or 0, and NaN where refused: a refusal is not a negative."""
        return np.where(self.scored[:, None], self.probabilities >= self.about.thresholds, np.nan)

    @property
    def patients(self) -> np.ndarray:
        return pd.factorize(self.exams["patient"])[0]

    def subset(self, rows: np.ndarray) -> Evaluation:
        """By mask or by positions."""
        return replace(
            self,
            exams=self.exams.iloc[rows].reset_index(drop=True),
            truth={name: labels[rows] for name, labels in self.truth.items()},
            probabilities=self.probabilities[rows],
            seed_probabilities=self.seed_probabilities[rows],
        )

    def entries(self) -> list[Entry]:
        """The exams themselves, from the data set where it was when they were scored."""
        dataset = open_dataset(self.about.dataset, fs=self.about.fs)
        ids = self.exams["id"].tolist()
        entries = [dataset[row] for row in self.exams["row"].tolist() if row < len(dataset)]
        if [entry.id for entry in entries] == ids:
            return entries
        by_id = {entry.id: entry for entry in dataset}  # exams were added or removed since
        if absent := [exam_id for exam_id in ids if exam_id not in by_id]:
            raise LynxError(f"{self.about.dataset_name} no longer holds {len(absent)} of these exams.")
        return [by_id[exam_id] for exam_id in ids]


def save(evaluation: Evaluation, folder: Path) -> None:
    exams = evaluation.exams
    seeds = evaluation.seed_probabilities.reshape(len(exams), -1)
    tables = {
        PREDICTIONS: [
            pd.DataFrame(evaluation.probabilities, columns=LABELS),
            exams["refusal"],
            pd.DataFrame(seeds, columns=_seed_columns(evaluation.about.seeds)),
        ],
        "measurements.csv": [exams[list(DETAILS)], exams[list(MEASURED)]],
    }
    for name, labels in evaluation.truth.items():
        tables[_truth_file(name)] = [pd.DataFrame(labels, columns=LABELS).astype("Int8"), exams["patient"]]
    # This file is written last, so that a folder that has it is whole and of one run.
    with replacing(folder / ABOUT) as about:
        about.write_text(json.dumps({"format_version": FORMAT_VERSION} | asdict(evaluation.about), indent=1))
        (folder / ABOUT).unlink(missing_ok=True)
        for name, columns in tables.items():
            with replacing(folder / name) as draft:
                pd.concat([exams["id"], *columns], axis=1).to_csv(draft, index=False)


def load_about(folder: Path) -> About:
    try:
        about = json.loads((folder / ABOUT).read_text("utf-8"))
        if about.pop("format_version") > FORMAT_VERSION:
            raise LynxError(f"{folder.name} was saved by a newer LYNX-ECG; upgrade to open it.")
        return About(**about)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise LynxError(f"{folder} is not an evaluation: its {ABOUT} is missing or damaged.") from error


def load(folder: Path) -> Evaluation:
    about = load_about(folder)
    seeds = _seed_columns(about.seeds)
    required = {PREDICTIONS: [*LABELS, "refusal", *seeds], "measurements.csv": [*DETAILS, *MEASURED]}
    required |= {_truth_file(name): list(LABELS) for name in LABEL_SETS}
    tables = [read_table(folder / name, ["id", *columns]) for name, columns in required.items()]
    predictions, exams, *truths = tables
    if not all(table["id"].equals(exams["id"]) for table in tables):
        raise LynxError(f"The tables in {folder.name} do not list the same exams in the same order.")
    try:
        return Evaluation(
            about,
            exams.assign(refusal=predictions["refusal"]).astype(dict.fromkeys(MEASURED, float)),
            {
                name: table[list(LABELS)].to_numpy(float)
                for name, table in zip(LABEL_SETS, truths, strict=True)
            },
            predictions[list(LABELS)].to_numpy(float),
            predictions[seeds].to_numpy(float).reshape(len(exams), about.seeds, len(LABELS)),
        )
    except ValueError as error:
        raise LynxError(f"A table in {folder.name} has text where a number belongs.") from error


def _truth_file(label_set: str) -> str:
    return f"truth_{label_set}.csv"


def _seed_columns(seeds: int) -> list[str]:
    return [f"{label}_seed{seed + 1}" for seed in range(seeds) for label in LABELS]
