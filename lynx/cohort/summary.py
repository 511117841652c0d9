"""What an evaluation shows: metrics, counts, subgroups and curves, for the command and the dashboard."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lynx import stats
from lynx.audit.words import SHORT_NAMES
from lynx.cohort.results import Evaluation
from lynx.errors import LynxError
from lynx.labels import LABELS

AGE_BANDS = {"under 40": 0, "40-59": 40, "60-74": 60, "75 and over": 75}
LEAST_TO_FIT = 10  # positive and negative exams; a threshold fitted on fewer is mostly noise
CURVE_POINTS = 400
METRIC_NAMES = {
    "precision": "Precision",
    "recall": "Recall",
    "specificity": "Specificity",
    "f1": "F1",
    "auroc": "AUROC",
    "auprc": "AUPRC",
    "ece": "ECE",
}
# Okabe and Ito's colours, which stay apart for colour-blind readers.
LABEL_COLOURS = dict(
    zip(LABELS, ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"), strict=True)
)


class Curve(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    operating_point: tuple[float, float] | None = None  # at the threshold
    y_interval: np.ndarray | None = None  # (2, points)


CURVES = {
    "roc": ("ROC", "1 − specificity", "Recall"),
    "precision_recall": ("Precision and recall", "Recall", "Precision"),
    "calibration": ("Calibration", "Mean score", "Share that is positive"),
}


def estimates(evaluation: Evaluation, label_set: str, resamples: int = stats.RESAMPLES) -> stats.Summary:
    """Over the scored exams, resampling patients."""
    truth, thresholds = evaluation.truth[label_set], evaluation.about.thresholds
    return stats.summarise(truth, evaluation.probabilities, thresholds, resamples, evaluation.patients)


def cells(evaluation: Evaluation, label_set: str, label: str) -> dict[str, np.ndarray]:
    """Masks that share out all exams: each is in exactly one."""
    column = LABELS.index(label)
    truth, calls = evaluation.truth[label_set][:, column], evaluation.calls[:, column]
    return {
        "tp": (truth == 1) & (calls == 1),
        "fp": (truth == 0) & (calls == 1),
        "fn": (truth == 1) & (calls == 0),
        "tn": (truth == 0) & (calls == 0),
        "unknown": np.isnan(truth) & evaluation.scored,
        "refused_positive": (truth == 1) & ~evaluation.scored,
        "refused_other": (truth != 1) & ~evaluation.scored,
    }


def counts(evaluation: Evaluation, label_set: str) -> dict[str, dict[str, int]]:
    return {
        x: {name: int(mask.sum()) for name, mask in cells(evaluation, label_set, x).items()} for x in LABELS
    }


def macro_f1_with_refusals_missed(evaluation: Evaluation, label_set: str) -> float:
    """Refusing hard exams flatters a model. This is the figure to set beside one that never refuses."""
    calls = np.nan_to_num(evaluation.calls)
    return stats.summarise(evaluation.truth[label_set], calls, count=0)[stats.MACRO]["f1"].value


def caveats(evaluation: Evaluation, label_set: str) -> list[str]:
    """What a table of this evaluation's metrics must say beside it."""
    truth, found = evaluation.truth[label_set], []
    averaged = stats.macro_labels(truth, evaluation.probabilities)
    if not averaged.all():
        left_out = ", ".join(SHORT_NAMES[label] for label in np.compress(~averaged, LABELS))
        found.append(f"Not in the mean, for want of positive or negative exams: {left_out}.")
    if averaged.any() and not evaluation.scored.all():
        f1 = macro_f1_with_refusals_missed(evaluation, label_set)
        found.append(f"With refused positives counted as missed, mean F1 is {f1:.3f}.")
    if not np.array_equal(truth, evaluation.truth["strict"], equal_nan=True):
        found.append(
            "Harmonised bradycardia and tachycardia rest on the rate that LYNX measures, "
            "so they are no independent check of it."
        )
    return found


def groups(evaluation: Evaluation) -> dict[str, dict[str, Evaluation]]:
    """The evaluation by seed, sex and age, without the empty groups."""
    exams = evaluation.exams
    sex = exams["sex"].map({"F": "female", "M": "male"}).fillna("unknown").to_numpy()
    bands = pd.cut(exams["age_years"], [*AGE_BANDS.values(), np.inf], right=False, labels=list(AGE_BANDS))
    age = bands.astype(object).fillna("unknown").to_numpy()
    seeds = evaluation.seed_probabilities.swapaxes(0, 1)
    return {
        "seed": {str(k + 1): replace(evaluation, probabilities=seed) for k, seed in enumerate(seeds)},
        "sex": {x: evaluation.subset(sex == x) for x in ("female", "male", "unknown") if x in sex},
        "age": {x: evaluation.subset(age == x) for x in (*AGE_BANDS, "unknown") if x in age},
    }


def shared(a: Evaluation, b: Evaluation) -> tuple[Evaluation, Evaluation]:
    """Both on the exams that they have in common, in one order and with the first's labels."""
    rows = pd.Index(b.exams["id"]).get_indexer(a.exams["id"])
    if (rows < 0).all():
        raise LynxError("These two evaluations have no exam in common.")
    a, b = a.subset(rows >= 0), b.subset(rows[rows >= 0])
    # A refused exam was not measured, so only the other can have harmonised its labels.
    only_b = (b.scored & ~a.scored)[:, None]
    truth = {name: np.where(only_b, b.truth[name], labels) for name, labels in a.truth.items()}
    return replace(a, truth=truth), replace(b, truth=truth)


def with_fitted_thresholds(evaluation: Evaluation, validation: Evaluation) -> Evaluation:
    """Thresholds of highest F1 on the validation exams' harmonised labels."""
    require_apart(evaluation.about.model_sha256, set(evaluation.exams["patient"]), validation)
    thresholds, kept = [], []
    for label, truth, scores in zip(
        LABELS, validation.truth["harmonised"].T, validation.probabilities.T, strict=True
    ):
        answer, score = stats.known(truth, scores)
        enough = min(answer.sum(), (1 - answer).sum()) >= LEAST_TO_FIT
        thresholds.append(stats.best_threshold(answer, score) if enough else 0.5)
        kept += [] if enough else [label]
    source = f"{validation.about.exams_name} ({validation.scored.sum():,} exams)"
    if kept:
        source += f"; 0.5 is kept for {', '.join(kept)}, with under {LEAST_TO_FIT} positive or negative exams"
    cautions = evaluation.about.cautions + [f"Validation exams: {c}" for c in validation.about.cautions]
    about = replace(evaluation.about, thresholds=thresholds, thresholds_from=source, cautions=cautions)
    return replace(evaluation, about=about)


def require_apart(model_sha256: str, patients: set[str], validation: Evaluation) -> None:
    if validation.about.model_sha256 != model_sha256:
        raise LynxError(
            "The validation exams were scored by another checkpoint, so its thresholds do not apply."
        )
    if both := patients & set(validation.exams["patient"]):
        raise LynxError(
            f"Thresholds need other patients than those evaluated, but {len(both):,} are in both."
        )


def curves(evaluation: Evaluation, label_set: str, label: str) -> dict[str, Curve]:
    """By the keys of CURVES; none unless the label has scored exams of both kinds."""
    column = LABELS.index(label)
    truth, scores = stats.known(evaluation.truth[label_set][:, column], evaluation.probabilities[:, column])
    if len(set(truth)) < 2:
        return {}
    _, swept = stats.sweep(truth, scores)
    # Thinned evenly along the precision-recall curve, whose path is the ROC's steep corner.
    moves = sum(np.abs(np.diff(x, prepend=0)) for x in (swept.recall, swept.precision, 1 - swept.specificity))
    length = np.cumsum(moves)
    kept = np.unique(np.searchsorted(length, np.linspace(0, length[-1], CURVE_POINTS)))
    swept = stats.Confusion(*(count[kept] for count in swept))
    at = stats.confusion(truth, scores >= evaluation.about.thresholds[column])
    mean, positives, exams = stats.calibration(truth, scores)
    shares = np.array([stats.proportion(k, n) for k, n in zip(positives, exams, strict=True)]).T
    return {
        "roc": Curve(
            np.r_[0, 1 - swept.specificity], np.r_[0, swept.recall], (1 - at.specificity, at.recall)
        ),
        "precision_recall": Curve(swept.recall, swept.precision, (at.recall, at.precision)),
        "calibration": Curve(mean, shares[0], y_interval=shares[1:]),
    }


def describe(estimate: stats.Estimate, *, signed: bool = False) -> str:
    """Such as "0.912 (0.880 to 0.941)"; a dash for what is undefined."""
    value, low, high = (f"{number:{'+' * signed}.3f}" for number in estimate)
    if np.isnan(estimate.value):
        return "–"
    return value if np.isnan(estimate.low) else f"{value} ({low} to {high})"


def plain(value: Any) -> Any:
    """Ready for strict JSON: named tuples become objects and NaN becomes null."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return None if isinstance(value, float) and np.isnan(value) else value
