"""An evaluation: one model's scores on a labelled data set, with all that is known of each exam."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd

from lynx.datasets import Entry, open_dataset
from lynx.errors import LynxError, UnreadableFile
from lynx.exam import Exam
from lynx.labels import LABELS, Labels
from lynx.model.shipped import EARLIER_DEFAULTS, SHIPPED_MODELS

LABEL_SETS = ("harmonised", "strict")
DETAILS = ("patient", "row", "fold", "sex", "age_years", "fs")  # `row` is the exam's place in its data set
MEASURED = ("heart_rate_bpm", "rr_cv", "pr_ms", "qrs_ms", "qt_ms", "qtc_bazett_ms", "qrs_axis_deg")
COSTS = ("nodes", "edges", "scoring_ms")
TAGS = ("statements", "alerts", "cautions", "flags")  # an exam may have several, one a line
# Of each exam and label: its measured criterion is met; an alert rules it out; a quick flag names it.
CHECKS = ("criterion", "ruled_out", "flagged")
SAME_SCORE = 1e-3  # for a version 1 folder, whose scores have to stand in for the signals' hashes


@dataclass(frozen=True)
class About:
    dataset: str  # its path
    dataset_name: str
    folds: list[int] | None
    fs: int | None
    model_name: str
    model_sha256: str
    parameters: int | None  # of one seed
    seeds: int
    model_path: str | None = None  # None for the shipped model
    from_table: bool = False  # `model_path` is another tool's table of predictions
    label_keys: list[str] = field(default_factory=lambda: list(LABELS))
    thresholds: list[float] = field(default_factory=lambda: [0.5] * len(LABELS))
    thresholds_from: str | None = None  # the validation exams in words, if they are not the model's own
    harmonises: bool = True  # False for a site's own labels, which both label sets then hold
    cautions: list[str] = field(default_factory=list)  # sentences to show before any figure
    seen: bool = False  # some of the exams may have trained or tuned the model
    notes: list[str] = field(default_factory=list)  # on how the data set was read
    left_out: dict[str, int] = field(default_factory=dict)  # exams of the data set, by reason
    private_columns: list[str] = field(default_factory=list)  # the data set's, which are not kept
    exams_sha256: str = ""  # of all shards' ids and labels
    # Empty before version 3. It stays out of the repr, by which an evaluation's audited calls are found.
    delineator_sha256: str = field(default="", repr=False)
    shard: list[int] | None = None  # which, of how many
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))

    @cached_property
    def labels(self) -> Labels:
        return Labels(self.label_keys, dict(zip(self.label_keys, self.thresholds, strict=True)))

    @property
    def label_sets(self) -> tuple[str, ...]:
        """Those that are worth showing, the default first."""
        return LABEL_SETS if self.harmonises else ("strict",)

    @property
    def model_file(self) -> Path | None:
        path = Path(self.model_path) if self.model_path else None
        if self.model_sha256 in EARLIER_DEFAULTS and not (path and path.suffix.lower() == ".toml"):
            return SHIPPED_MODELS[EARLIER_DEFAULTS[self.model_sha256]]
        return path

    @property
    def exams_name(self) -> str:
        folds = self.folds and f"fold{'s' * (len(self.folds) > 1)} {', '.join(map(str, self.folds))}"
        shard = self.shard and "shard {} of {}".format(*self.shard)
        return ", ".join(part for part in (self.dataset_name, folds, shard) if part)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """All members have one row per exam, refused ones included."""

    about: About
    exams: pd.DataFrame  # id, refusal (NaN if scored), signal_sha256, DETAILS, MEASURED, COSTS and TAGS
    columns: pd.DataFrame  # the data set's other columns, as categories of text
    truth: dict[str, np.ndarray]  # by label set, (exams, labels); NaN = unknown or doubtful
    probabilities: np.ndarray  # (exams, labels); NaN if refused
    seed_probabilities: np.ndarray  # (exams, seeds, labels)
    checks: dict[str, np.ndarray]  # by CHECKS, (exams, labels) of 1 or 0; NaN where that is not known
    label_set: str = LABEL_SETS[0]  # which truth is the reference
    review: str = ""  # says what a review session changed in the truth

    def __len__(self) -> int:
        return len(self.exams)

    @property
    def labels(self) -> Labels:
        return self.about.labels

    @property
    def reference(self) -> np.ndarray:
        return self.truth[self.label_set]

    @property
    def reference_name(self) -> str:
        return f"{self.label_set} labels" if self.about.harmonises else "the data set's own labels"

    @cached_property
    def scored(self) -> np.ndarray:
        return self.exams["refusal"].isna().to_numpy()

    @cached_property
    def calls(self) -> np.ndarray:
        """(exams, labels) of 1 or 0, and NaN where refused: a refusal is not a negative."""
        return np.where(np.isnan(self.probabilities), np.nan, self.probabilities >= self.about.thresholds)

    @cached_property
    def patients(self) -> np.ndarray:
        return pd.factorize(self.exams["patient"])[0]

    @property
    def has_probabilities(self) -> bool:
        """Bare calls have no ranking, calibration or threshold."""
        return bool(((self.probabilities > 0) & (self.probabilities < 1)).any())

    @property
    def was_screened(self) -> bool:
        """False for a folder of version 1, and for predictions whose signals could not be read."""
        return not np.isnan(self.checks["ruled_out"]).all()

    @property
    def names(self) -> pd.Series:
        return self.exams["id"].str.replace(r"^[^:]*:", "", regex=True)

    @property
    def causes(self) -> pd.Series:
        """Of the refusals, fit to pass on: an unreadable exam's own message names its file."""
        reasons = self.exams["refusal"].dropna()
        return reasons.mask(reasons.str.match("Unreadable|Failed"), "The file is missing or unreadable.")

    def of(self, label: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """One label's reference, scores and calls."""
        column = self.labels.index(label)
        return self.reference[:, column], self.probabilities[:, column], self.calls[:, column]

    def check(self, name: str, label: str) -> np.ndarray:
        return self.checks[name][:, self.labels.index(label)]

    def under(self, label_set: str) -> Evaluation:
        return replace(self, label_set=label_set)

    def screened(self) -> Evaluation:
        """With the calls that stand: one that an alert withholds counts as not made."""
        ruled_out = (self.checks["ruled_out"] == 1) & ~np.isnan(self.probabilities)
        return replace(self, probabilities=np.where(ruled_out, 0, self.probabilities))

    def subset(self, rows: np.ndarray) -> Evaluation:
        """By mask or by positions."""
        tables = {
            name: getattr(self, name).iloc[rows].reset_index(drop=True) for name in ("exams", "columns")
        }
        return replace(self._with_arrays(lambda array: array[rows]), **tables)

    def only_labels(self, keys: Sequence[str]) -> Evaluation:
        places = [self.labels.index(key) for key in keys]
        thresholds = [self.about.thresholds[place] for place in places]
        about = replace(self.about, label_keys=list(keys), thresholds=thresholds)
        return replace(self._with_arrays(lambda array: array[..., places]), about=about)

    def _with_arrays(self, change: Callable[[np.ndarray], np.ndarray]) -> Evaluation:
        return replace(
            self,
            truth={name: change(array) for name, array in self.truth.items()},
            probabilities=change(self.probabilities),
            seed_probabilities=change(self.seed_probabilities),
            checks={name: change(array) for name, array in self.checks.items()},
        )

    def entries(self) -> list[Entry]:
        """The exams themselves. Reading one fails unless it still holds the signal that was scored."""
        dataset = open_dataset(self.about.dataset, fs=self.about.fs, labels=self.labels)
        ids = self.exams["id"].tolist()
        entries = [dataset[row] for row in self.exams["row"].tolist() if row < len(dataset)]
        if [entry.id for entry in entries] != ids:  # exams were added or removed since
            wanted = set(ids)
            by_id = {entry.id: entry for entry in dataset if entry.id in wanted}
            if absent := len(wanted) - len(by_id):
                raise LynxError(f"{self.about.dataset_name} no longer holds {absent} of these exams.")
            entries = [by_id[exam_id] for exam_id in ids]
        scored = zip(entries, self.exams["signal_sha256"].fillna(""), self.probabilities, strict=True)
        return [replace(entry, load=partial(_as_scored, self.about, entry, *then)) for entry, *then in scored]


def _as_scored(about: About, entry: Entry, sha256: str, probabilities: np.ndarray) -> Exam:
    exam = entry.load()
    if sha256:
        same = exam.first_window().sha256 == sha256
    elif about.from_table or np.isnan(probabilities).all():
        same = True  # no signal was read then, so there is nothing to differ from
    else:
        from lynx.case import analyze

        now = analyze(exam, about.model_file).score().probabilities
        same = np.allclose([now[key] for key in about.label_keys], probabilities, rtol=0, atol=SAME_SCORE)
    if not same:
        raise UnreadableFile(f"{entry.name} is not the signal that was scored; score the data set again.")
    return exam


def join_shards(shards: Sequence[Evaluation]) -> Evaluation:
    """The evaluation that one machine would have made."""
    first = shards[0].about
    if not all(shard.about.shard for shard in shards):
        raise LynxError("Only the folders that --shard wrote can be joined.")
    for what, *names in (
        ("models", "model_sha256", "label_keys", "thresholds"),
        ("exams or labels", "exams_sha256", "fs"),
        ("releases, which measure differently", "delineator_sha256"),
    ):
        if any(getattr(shard.about, name) != getattr(first, name) for shard in shards for name in names):
            raise LynxError(f"These shards are of different {what}.")
    given = sorted(shard.about.shard or [] for shard in shards)
    count = given[0][1]
    if given != [[number, count] for number in range(1, count + 1)]:
        listed = ", ".join("{}/{}".format(*shard) for shard in given)
        raise LynxError(f"Each of the {count} shards is needed once; these are {listed}.")
    created = min(shard.about.created for shard in shards)
    whole = concatenated(replace(first, shard=None, created=created), shards)
    return whole.subset(np.argsort(whole.exams["row"].to_numpy()))


def concatenated(about: About, parts: Sequence[Evaluation]) -> Evaluation:
    return Evaluation(
        about,
        _stacked([part.exams for part in parts]),
        _stacked([part.columns for part in parts]),
        {name: np.concatenate([part.truth[name] for part in parts]) for name in LABEL_SETS},
        np.concatenate([part.probabilities for part in parts]),
        np.concatenate([part.seed_probabilities for part in parts]),
        {name: np.concatenate([part.checks[name] for part in parts]) for name in CHECKS},
    )


def _stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One under the other. Columns of categories stay so, though each table has its own."""
    categories = {name for table in tables for name in table.select_dtypes("category")}
    table = pd.concat(tables, ignore_index=True)
    return table.astype(dict.fromkeys(categories, "str")).astype(dict.fromkeys(categories, "category"))


def shared(a: Evaluation, b: Evaluation) -> tuple[Evaluation, Evaluation]:
    """Both on the signals and labels that they have in common, in one order and with the first's truth."""
    if not (keys := [key for key in a.labels if key in b.labels]):
        raise LynxError("These two evaluations have no label in common.")
    rows = pd.Index(b.exams["id"]).get_indexer(a.exams["id"])
    if (rows < 0).all():
        raise LynxError("These two evaluations have no exam in common.")
    a, b = a.subset(rows >= 0).only_labels(keys), b.subset(rows[rows >= 0]).only_labels(keys)
    ours, theirs = a.exams["signal_sha256"], b.exams["signal_sha256"]
    hashed = (ours.notna() & theirs.notna()).to_numpy()
    differs = hashed & (ours != theirs).to_numpy()
    if differs[hashed].all() if hashed.any() else a.about.fs != b.about.fs:
        raise LynxError(
            "These two evaluations read other signals for the same exams, as at two sampling rates."
        )
    a, b = a.subset(~differs), b.subset(~differs)
    # A refused exam was not measured, so only the other can have harmonised its labels.
    only_b = (b.scored & ~a.scored)[:, None]
    truth = {name: np.where(only_b, b.truth[name], labels) for name, labels in a.truth.items()}
    return replace(a, truth=truth), replace(b, truth=truth)
