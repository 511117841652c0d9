"""An evaluation's metrics, counts and curves, for the commands, the page and the site report."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from lynx import stats
from lynx.cohort.evaluation import About, Evaluation
from lynx.labels import Labels
from lynx.table import Table

CURVE_POINTS = 400
FEW_POSITIVES = 10  # under this, a bootstrap interval is too narrow
LEAST_TO_DIFFER = 6  # exams: fewer cannot all fall to one side with a two-sided p under 0.05
METRIC_NAMES = {
    "precision": "PPV",
    "recall": "Sensitivity",
    "specificity": "Specificity",
    "f1": "F1",
    "auroc": "AUROC",
    "auprc": "AUPRC",
    "ece": "ECE",
}
RATE_NAMES = {"sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV", "npv": "NPV"}
# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")


class Curve(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    operating_point: tuple[float, float] | None = None  # at the threshold
    y_interval: np.ndarray | None = None  # (2, points)


CURVES = {
    "roc": ("ROC", "1 − specificity", "Sensitivity"),
    "precision_recall": ("Precision and recall", "Sensitivity (recall)", "PPV (precision)"),
    "calibration": ("Calibration", "Mean score", "Share that is positive"),
}


def colour_of(labels: Labels, label: str) -> str:
    return COLOURS[labels.index(label) % len(COLOURS)]


def estimates(evaluation: Evaluation, resamples: int = stats.RESAMPLES) -> stats.Summary:
    """Over the scored exams, resampling patients."""
    scored = evaluation.reference, evaluation.probabilities, evaluation.about.thresholds
    found = stats.summarise(*scored, resamples, evaluation.patients, evaluation.labels)
    # 5 right of 5 is the same in every resample, and without an interval it would look certain.
    for label in evaluation.labels if resamples else ():
        truth, _, calls = evaluation.of(label)
        for metric, rate in (("precision", "ppv"), ("recall", "sensitivity"), ("specificity", "specificity")):
            if found[label][metric].value in (0, 1):
                found[label][metric] = rates(truth, calls, evaluation.patients)[rate]
    return found


def rates(truth: np.ndarray, calls: np.ndarray, patients: np.ndarray) -> dict[str, stats.Estimate]:
    """By RATE_NAMES, and the share of all exams that are false alarms. Their intervals need no resampling."""
    known = ~np.isnan(truth) & ~np.isnan(calls)
    present, called, patients = truth[known] == 1, calls[known] == 1, patients[known]
    among = dict(zip(RATE_NAMES, (present, ~present, called, ~called), strict=True))
    found = {name: stats.patient_proportion((present == called)[x], patients[x]) for name, x in among.items()}
    return found | {"false_alarms": stats.patient_proportion(called & ~present, patients)}


def cells(evaluation: Evaluation, label: str) -> dict[str, np.ndarray]:
    """Masks that share out all exams: each is in exactly one."""
    truth, _, calls = evaluation.of(label)
    return {
        "tp": (truth == 1) & (calls == 1),
        "fp": (truth == 0) & (calls == 1),
        "fn": (truth == 1) & (calls == 0),
        "tn": (truth == 0) & (calls == 0),
        "unknown": np.isnan(truth) & ~np.isnan(calls),
        "refused_positive": (truth == 1) & np.isnan(calls),
        "refused_other": (truth != 1) & np.isnan(calls),
    }


def counts(evaluation: Evaluation) -> dict[str, dict[str, int]]:
    return {
        label: {name: int(mask.sum()) for name, mask in cells(evaluation, label).items()}
        for label in evaluation.labels
    }


def macro_f1_with_refusals_missed(evaluation: Evaluation) -> float:
    """Refusing hard exams flatters a model. This is the figure to set beside one that never refuses."""
    calls = np.nan_to_num(evaluation.calls)
    found = stats.summarise(evaluation.reference, calls, count=0, labels=evaluation.labels)
    return found[stats.MACRO]["f1"].value


def caveats(evaluation: Evaluation) -> list[str]:
    """What a table of this evaluation's metrics must say beside it."""
    names, found = np.array([label.short for label in evaluation.labels.values()]), []
    averaged = stats.macro_labels(evaluation.reference, evaluation.probabilities)
    if not averaged.all():
        found.append(
            f"Not in the mean, for want of positive or negative exams: {', '.join(names[~averaged])}."
        )
    positives = ((evaluation.reference == 1) & ~np.isnan(evaluation.calls)).sum(axis=0)
    if (few := averaged & (positives < FEW_POSITIVES)).any():
        found.append(
            f"With under {FEW_POSITIVES} positive exams, these intervals and the mean's are too narrow: "
            f"{', '.join(names[few])}."
        )
    if averaged.any() and not evaluation.scored.all():
        f1 = macro_f1_with_refusals_missed(evaluation)
        found.append(f"With refused positives counted as missed, mean F1 is {f1:.3f}.")
    return found + reference_caveats(evaluation)


def reference_caveats(evaluation: Evaluation) -> list[str]:
    if np.array_equal(evaluation.reference, evaluation.truth["strict"], equal_nan=True):
        return []
    return [
        "The data set's labels were harmonised with the model's definitions, partly by LYNX's own "
        "measurements. Sinus bradycardia and tachycardia then rest on the measured rate, and are no "
        "independent check of it."
    ]


def screen_table(evaluation: Evaluation) -> Table:
    """The model's own calls beside those that stand after the screen."""
    sides = evaluation, evaluation.screened()
    alone, screened = (estimates(side, 0) for side in sides)
    before, after = map(counts, sides)

    def row(key: str, name: str, withheld: list[str]) -> list[str]:
        pairs = ((alone[key][metric], screened[key][metric]) for metric in stats.CALL_METRICS)
        return [
            name,
            *withheld,
            *("–" if np.isnan(a.value) else f"{describe(a)} → {describe(b)}" for a, b in pairs),
        ]

    rows = [
        row(
            key,
            label.short,
            [f"{before[key][x] - after[key][x]:,} of {before[key][x]:,}" for x in ("fp", "tp")],
        )
        for key, label in evaluation.labels.items()
    ]
    return Table(
        "Without and with the screen",
        [
            "Label",
            "Wrong calls withheld",
            "Right calls withheld",
            *(METRIC_NAMES[x] for x in stats.CALL_METRICS),
        ],
        [*rows, row(stats.MACRO, "Mean", ["", ""])],
        "The screen withholds a call that an alert on the recording rules out, such as atrial fibrillation "
        "in flutter. Left of each arrow is the model alone; on its right, a withheld call counts as not "
        "made.",
    )


def scored_positives(truth: np.ndarray, scores: np.ndarray, labels: Iterable[str]) -> dict[str, int]:
    """By label, and in all under MACRO."""
    positives = ((truth == 1) & ~np.isnan(scores)).sum(axis=0).tolist()
    return dict(zip(labels, positives, strict=True)) | {stats.MACRO: sum(positives)}


def ahead(difference: stats.Estimate, metric: str, positives: int) -> str:
    """Which of A and B is better beyond noise, from A minus B."""
    if np.isnan(difference.value):
        return "–"
    if not difference.value or difference.low <= 0 <= difference.high:
        return "no"
    # No interval means that every resample gave this same difference.
    if positives < LEAST_TO_DIFFER and metric != "specificity":
        return "too few positives"
    return "A is better" if (difference.value > 0) != (metric == "ece") else "B is better"


def curves(evaluation: Evaluation, label: str) -> dict[str, Curve]:
    """By the keys of CURVES; none unless the label has scored exams of both kinds."""
    truth, scores, calls = stats.known(*evaluation.of(label))
    if not 0 < truth.sum() < len(truth):
        return {}
    _, swept = stats.sweep(truth, scores)
    # Thinned evenly along the precision-recall curve, whose path is the ROC's steep corner.
    moves = sum(np.abs(np.diff(x, prepend=0)) for x in (swept.recall, swept.precision, 1 - swept.specificity))
    length = np.cumsum(moves)
    kept = np.unique(np.searchsorted(length, np.linspace(0, length[-1], CURVE_POINTS)))
    swept = stats.Confusion(*(count[kept] for count in swept))
    at = stats.confusion(truth, calls)
    mean, positives, exams = stats.calibration(truth, scores)
    shares = np.array([stats.proportion(k, n) for k, n in zip(positives, exams, strict=True)]).T
    return {
        "roc": Curve(
            np.r_[0, 1 - swept.specificity], np.r_[0, swept.recall], (1 - at.specificity, at.recall)
        ),
        "precision_recall": Curve(swept.recall, swept.precision, (at.recall, at.precision)),
        "calibration": Curve(mean, shares[0], y_interval=shares[1:]),
    }


def metrics_of(*evaluations: Evaluation) -> tuple[str, ...]:
    return stats.METRICS if all(side.has_probabilities for side in evaluations) else stats.CALL_METRICS


def thresholds_in_words(about: About) -> str:
    shown = {label.short: threshold_in_words(label.threshold) for label in about.labels.values()}
    text = ", ".join(map(" ".join, shown.items())) if len(set(shown.values())) > 1 else min(shown.values())
    return f"{text}, fitted on {about.thresholds_from}" if about.thresholds_from else text


def threshold_in_words(threshold: float) -> str:
    return f"{100 * threshold:.3g}%" if threshold < 0.99 else f"{100 * threshold:.6g}%"


def number(value: float) -> str:
    return "–" if np.isnan(value) else f"{value:.3f}"


def describe(estimate: stats.Estimate, style: str = ".3f") -> str:
    """Such as "0.912 (0.880 to 0.941)"; a dash for what is undefined."""
    value, low, high = (f"{number:{style}}" for number in estimate)
    if np.isnan(estimate.value):
        return "–"
    return value if np.isnan(estimate.low) else f"{value} ({low} to {high})"


def in_percent(estimate: stats.Estimate) -> str:
    """With its interval. Only a share that is whole reads 100, and only none reads 0."""
    if np.isnan(estimate.value):
        return "–"
    value, low, high = (100 * (min(max(x, 0.001), 0.999) if 1e-9 < x < 1 - 1e-9 else x) for x in estimate)
    return f"{value:.1f}% ({low:.1f}–{high:.1f})".replace("100.0", "100")


def per_thousand(share: stats.Estimate) -> str:
    return "–" if np.isnan(share.value) else "{:.1f} ({:.1f}–{:.1f})".format(*(1000 * x for x in share))


def plain(value: Any) -> Any:
    """Ready for strict JSON: named tuples become objects and NaN becomes null."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value
