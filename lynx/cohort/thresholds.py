"""Operating points: thresholds chosen on some patients, and what they give on the others."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lynx import stats
from lynx.cohort.evaluation import Evaluation
from lynx.cohort.summary import RATE_NAMES, in_percent, number, per_thousand, rates, threshold_in_words
from lynx.datasets.entry import digest
from lynx.errors import LynxError
from lynx.labels import Label, Labels
from lynx.support.files import replacing
from lynx.support.outputs import json_with, require_own
from lynx.table import Table
from lynx.text import MEASUREMENTS

LEAST_TO_FIT = 10  # positive and negative exams; a threshold fitted on fewer is mostly noise
NEAREST_END = 1e-6  # a threshold lies strictly between 0 and 1
COLUMNS = ("Exams", *RATE_NAMES.values(), "False alarms per 1,000", "F1")


class Halves(NamedTuple):
    fitting: Evaluation
    held_out: Evaluation


def halves(evaluation: Evaluation) -> Halves:
    """A patient always falls in the same half, whatever else is in the data set."""
    _, first = np.unique(evaluation.patients, return_index=True)
    fits = np.array(
        [int(digest(f"half {name}"), 16) % 2 == 0 for name in evaluation.exams["patient"].iloc[first]]
    )
    # Without what no threshold needs, since these are copies.
    slim = replace(
        evaluation,
        exams=evaluation.exams[["id", "patient", "refusal"]],
        columns=evaluation.columns[[]],
        seed_probabilities=evaluation.seed_probabilities[:, :0],
    )
    return Halves(slim.subset(fits[evaluation.patients]), slim.subset(~fits[evaluation.patients]))


def fit(evaluation: Evaluation, label: str, sensitivity: float | None = None) -> float | None:
    """The highest threshold with this sensitivity, or else that of highest F1. None with too few exams."""
    truth, scores, _ = stats.known(*evaluation.of(label))
    if min(truth.sum(), (1 - truth).sum()) < LEAST_TO_FIT:
        return None
    found = (
        stats.threshold_for_recall(truth, scores, sensitivity)
        if sensitivity
        else stats.best_threshold(truth, scores)
    )
    return min(max(found, NEAREST_END), 1 - NEAREST_END)


def with_fitted(evaluation: Evaluation, validation: Evaluation) -> Evaluation:
    """With the thresholds of highest F1 on the validation exams."""
    require_apart(evaluation.about.model_sha256, set(evaluation.exams["patient"]), validation)
    fitted = {key: fit(validation, key) for key in evaluation.labels}
    source = f"{validation.about.exams_name} ({validation.scored.sum():,} exams)"
    if kept := ", ".join(key for key, threshold in fitted.items() if threshold is None):
        source += (
            f"; the model's own is kept for {kept}, with under {LEAST_TO_FIT} positive or negative exams"
        )
    about = replace(
        evaluation.about,
        thresholds=[fitted[key] or label.threshold for key, label in evaluation.labels.items()],
        thresholds_from=source,
        cautions=evaluation.about.cautions
        + [f"Validation exams: {text}" for text in validation.about.cautions],
    )
    # The flags were raised at the model's own thresholds.
    checks = evaluation.checks | {"flagged": np.full_like(evaluation.checks["flagged"], np.nan)}
    return replace(evaluation, about=about, checks=checks)


def require_apart(model_sha256: str, patients: set[str], validation: Evaluation) -> None:
    if validation.about.model_sha256 != model_sha256:
        raise LynxError(
            "The validation exams were scored by another checkpoint, so its thresholds do not apply."
        )
    if both := patients & set(validation.exams["patient"]):
        raise LynxError(
            f"Thresholds need other patients than those evaluated, but {len(both):,} are in both."
        )


def row(evaluation: Evaluation, label: str, name: str, calls: np.ndarray) -> list[str]:
    """What these calls give, under COLUMNS."""
    truth = evaluation.of(label)[0]
    found, counts = rates(truth, calls, evaluation.patients), stats.confusion(truth, calls)
    shares = (in_percent(found[rate]) for rate in RATE_NAMES)
    return [name, f"{counts.n:,}", *shares, per_thousand(found["false_alarms"]), number(counts.f1)]


def criterion_calls(evaluation: Evaluation, label: str) -> np.ndarray:
    """The plain criterion as a rival on the same exams. Where it cannot be measured, it makes no call."""
    unscored = np.isnan(evaluation.of(label)[2]) | np.isnan(evaluation.check("ruled_out", label))
    return np.where(unscored, np.nan, evaluation.check("criterion", label) == 1)


def criterion_name(label: Label) -> str:
    rule = label.definition
    if rule is None or rule.limit is None:
        return "Irregular RR and no P waves"
    name, unit, _ = MEASUREMENTS[rule.measurement]
    if rule.measurement == "pr_ms":
        return f"{name} over {rule.limit} {unit}"
    side = "more" if rule.direction > 0 else "less"
    return f"{name} {rule.limit} ms or {side}" if unit == "ms" else f"Sinus at {rule.limit}{unit} or {side}"


def table(held_out: Evaluation, label: Label, threshold: float | None = None) -> Table:
    """The model at its own threshold and at another, beside the plain criterion."""
    _, scores, calls = held_out.of(label.key)
    rivals = {f"The model, at its own {threshold_in_words(label.threshold)}": calls}
    if threshold is not None and threshold != label.threshold:
        rivals[f"The model, at {threshold_in_words(threshold)}"] = np.where(
            np.isnan(scores), np.nan, scores >= threshold
        )
    if label.definition and held_out.was_screened:
        rivals[f"The criterion alone: {criterion_name(label)}"] = criterion_calls(held_out, label.key)
    rows = [row(held_out, label.key, name, own) for name, own in rivals.items()]
    return Table(
        f"{label.short}, in the other half of the patients",
        ["Calls made by", *COLUMNS],
        rows,
        "In brackets: 95% intervals. These patients are a fair test only of a threshold that was chosen "
        "without looking at them.",
    )


def unflagged(evaluation: Evaluation, label: str) -> dict[str, tuple[int, stats.Estimate]]:
    """The calls without a flag or alert against them, and the others: how many, and the share right."""
    truth, _, calls = evaluation.of(label)
    flagged = evaluation.check("flagged", label)
    judged = (calls == 1) & ~np.isnan(truth) & ~np.isnan(flagged)
    doubted = (flagged == 1) | (evaluation.check("ruled_out", label) == 1)
    return {
        name: (int(rows.sum()), stats.patient_proportion(truth[rows], evaluation.patients[rows]))
        for name, rows in (("unflagged", judged & ~doubted), ("flagged", judged & doubted))
    }


def unflagged_table(evaluation: Evaluation) -> Table | None:
    if np.isnan(evaluation.checks["flagged"]).all():
        return None
    rows = [
        [
            label.short,
            *(
                x
                for count, right in unflagged(evaluation, key).values()
                for x in (f"{count:,}", in_percent(right))
            ),
        ]
        for key, label in evaluation.labels.items()
    ]
    return Table(
        "How often an unflagged call is right",
        ["Label", "Unflagged calls", "Of those, right", "Flagged calls", "Of these, right"],
        rows,
        "At the model's own thresholds. A call is flagged when an alert rules it out, its criterion is not "
        "met, another call excludes it, its score is barely over the threshold, or the seeds disagree.",
    )


def save(path: Path, fitting: Evaluation, chosen: Mapping[str, float], name: str) -> None:
    """A model description with these thresholds, and beside it the patients on whom they were chosen."""
    from lynx.cohort.scoring import model_of
    from lynx.model.loading import save_thresholds

    model, record = model_of(fitting.about), _record_of(path)
    every = model.labels.thresholds | dict(chosen)
    patients = fitted_patients(fitting.about.model_file, model.labels) | set(fitting.exams["patient"])
    require_own(record, "a list of patients", json_with("thresholds", "patients"))
    with replacing(record) as draft:
        draft.write_text(json.dumps({"format_version": 1, "thresholds": every, "patients": sorted(patients)}))
        save_thresholds(path, model, every, name)


def fitted_patients(model_path: Path | None, labels: Labels) -> set[str]:
    """Those on whom `save` chose this model's thresholds. They can no longer test it."""
    if model_path:
        with suppress(FileNotFoundError):
            try:
                record = json.loads(_record_of(model_path).read_bytes())
                still_used = any(
                    labels.thresholds.get(key) == value != 0.5 for key, value in record["thresholds"].items()
                )
                return set(record["patients"]) if still_used else set()
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                raise LynxError(
                    f"{_record_of(model_path).name} is damaged; save the thresholds again."
                ) from error
    return set()


def _record_of(model_path: Path) -> Path:
    return model_path.expanduser().with_suffix(".fitted.json")
