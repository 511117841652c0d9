"""Everything that a site report says, as plain JSON. The PDF is drawn from it."""

from __future__ import annotations

import hashlib
from collections import Counter
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import chain, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from lynx import stats
from lynx.cohort import disputes, failures, slices, summary, thresholds
from lynx.cohort.evaluation import Evaluation
from lynx.cohort.reasons import Reasons
from lynx.cohort.site.marks import PassMarks, judge
from lynx.errors import LynxError
from lynx.exam import Exam

FORMAT, FORMAT_VERSION = "lynx-ecg-site-report", 1
WORST_ERRORS = 3
MOST_TRIED = 40  # of the worst errors, for some whose signal can still be read
LEAST_IN_GROUP = 10
MOST_SITE_COLUMNS, MOST_GROUPS = 3, 8  # in the table of subgroups; the failure search covers all
Json = dict[str, Any]


def compose(evaluation: Evaluation, marks: PassMarks, reasons: Reasons | None) -> tuple[Json, list[Exam]]:
    """And the signals of its `worst_errors`."""
    about, columns = evaluation.about, slices.columns(evaluation)
    search = failures.search(evaluation, list(columns.values()))
    estimates = summary.estimates(evaluation)
    errors, signals = _worst_errors(evaluation)
    content = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "issued_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "software": version("lynx-ecg"),
        "model": {
            "name": about.model_name,
            "sha256": about.model_sha256,
            "from_table": about.from_table,
            "thresholds_from": about.thresholds_from,
        },
        "data": _data(evaluation, columns),
        "pass_marks": asdict(marks)
        | {"before_scoring": bool(marks.set_at and marks.set_at <= about.created)},
        "cautions": [
            *about.cautions,
            *filter(None, [evaluation.review]),
            *summary.reference_caveats(evaluation),
        ],
        "labels": {key: _label(evaluation, key, marks, estimates[key]) for key in evaluation.labels},
        "macro": {name: estimates[stats.MACRO][name] for name in summary.metrics_of(evaluation)},
        "subgroups": _subgroups(evaluation, columns, search),
        "groups_tested": search.tested,
        "failure_groups": [group.to_dict() for group in search.groups],
        "reasons": reasons and reasons.to_dict() | {"sentence": reasons.sentence},
        "worst_errors": errors,
    }
    return summary.plain(content), signals


def _data(evaluation: Evaluation, columns: dict[str, slices.Column]) -> Json:
    about, exams, scored = evaluation.about, evaluation.exams, evaluation.scored
    signals = exams["signal_sha256"].dropna()
    ages = exams["age_years"][scored].dropna()
    periods = {
        column.name: [known[0], known[-1]]
        for column in columns.values()
        if column.cut in ("by year", "by month")
        and (known := [x for x in column.values if x != slices.UNKNOWN])
    }
    return {
        "name": about.exams_name,
        "reference": evaluation.reference_name,
        "scored_at": about.created,
        "listed": len(exams) + sum(about.left_out.values()),
        "left_out": about.left_out,
        "refused": _refusals(evaluation.causes),
        "scored": int(scored.sum()),
        "patients": len(np.unique(evaluation.patients[scored])),
        "repeated_signals": int(signals.duplicated().sum()),
        "sex": {
            name: int((exams["sex"][scored] == letter).sum())
            for letter, name in (("F", "female"), ("M", "male"))
        },
        "age_known": len(ages),
        "age_quartiles_years": ages.quantile([0.25, 0.5, 0.75]).tolist(),
        "under_18": int((ages < 18).sum()),
        "periods": periods,
        "notes": about.notes,
        "exams_sha256": about.exams_sha256 or None,
        "signals_sha256": _sha256("\n".join(signals).encode()) if len(signals) else None,
        "reference_sha256": _sha256(np.nan_to_num(evaluation.reference, nan=-1).astype("i1").tobytes()),
        "scores_sha256": _sha256(np.nan_to_num(evaluation.probabilities, nan=-1).astype("<f8").tobytes()),
    }


def _refusals(reasons: pd.Series) -> dict[str, int]:
    """Reasons that differ only in their numbers are one cause, and the commonest stands for it."""
    causes = reasons.groupby(reasons.str.replace(r"[\d.]+", "", regex=True))
    counts = Counter(
        {same.mode()[0] + " Or the like." * (same.nunique() > 1): len(same) for _, same in causes}
    )
    return dict(counts.most_common())


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _label(evaluation: Evaluation, key: str, marks: PassMarks, estimates: dict[str, stats.Estimate]) -> Json:
    label, (truth, scores, calls) = evaluation.labels[key], evaluation.of(key)

    def accuracy(own: np.ndarray) -> Json:
        found = summary.rates(truth, own, evaluation.patients)
        alarms = stats.Estimate(*(1000 * share for share in found.pop("false_alarms")))
        return stats.confusion(truth, own)._asdict() | found | {"false_alarms_per_1000": alarms}

    found: Json = {
        "name": label.short,
        "threshold": label.threshold,
        "verdict": judge(evaluation, key, marks.by_label.get(key, {})),
        **accuracy(calls),
        **{name: int(mask.sum()) for name, mask in summary.cells(evaluation, key).items()},
        **{
            name: estimates[name]
            for name in ("f1", "auroc", "auprc", "ece")
            if name in summary.metrics_of(evaluation)
        },
    }
    if evaluation.has_probabilities:
        found["calibration"] = _calibration(truth, scores)
    if evaluation.was_screened:
        found["with_screen"] = accuracy(
            np.where((calls == 1) & (evaluation.check("ruled_out", key) == 1), 0, calls)
        )
    if evaluation.was_screened and label.definition:
        rule = {"rule": thresholds.criterion_name(label)}
        found["criterion"] = rule | accuracy(thresholds.criterion_calls(evaluation, key))
        found["errors_backed_by_criterion"] = int(
            disputes.disputed(evaluation)[:, evaluation.labels.index(key)].sum()
        )
    if not np.isnan(evaluation.check("flagged", key)).all():
        found |= {
            f"{name}_calls": {"calls": n, "ppv": ppv}
            for name, (n, ppv) in thresholds.unflagged(evaluation, key).items()
        }
    return found


def _calibration(truth: np.ndarray, scores: np.ndarray) -> Json:
    truth, scores = stats.known(truth, scores)
    pools = zip(*stats.calibration(truth, scores), strict=True) if len(truth) else ()
    enough = min(truth.sum(), (1 - truth).sum()) >= summary.FEW_POSITIVES
    return {
        "expected_positives": scores.sum(),
        "slope": stats.calibration_slope(truth, scores) if enough else None,
        "bins": [{"mean_score": x, "exams": n, "positive": stats.proportion(k, n)} for x, k, n in pools],
    }


def _subgroups(
    evaluation: Evaluation, columns: dict[str, slices.Column], search: failures.Search
) -> list[Json]:
    def is_group(rows: np.ndarray) -> bool:
        """A value that only a few patients have might be a name."""
        return (
            len(rows) >= LEAST_IN_GROUP
            and len(np.unique(evaluation.patients[rows])) >= failures.LEAST_PATIENTS
        )

    def groups(column: slices.Column) -> list[str]:
        return [x for x in column.values if x != slices.RARE and is_group(column.rows(x))]

    failing = {part.column for group in search.groups for part in group.slices}
    own: dict[str, slices.Column] = {}
    for column in sorted(columns.values(), key=lambda column: column not in failing):
        if column.origin == slices.SITE and column.name != "fold" and 1 < len(groups(column)) <= MOST_GROUPS:
            own.setdefault(column.name, column)
    return [
        {"column": column.name, "value": value, "exams": int(evaluation.scored[column.rows(value)].sum())}
        | {"labels": {key: slices.figures(evaluation, key, column.rows(value)) for key in evaluation.labels}}
        for column in (*slices.demographics(evaluation), *list(own.values())[:MOST_SITE_COLUMNS])
        for value in groups(column)
    ]


def _worst_errors(evaluation: Evaluation) -> tuple[list[Json], list[Exam]]:
    """The errors of which the model was surest, taking the labels in turn."""
    wrong = evaluation.reference == 1 - evaluation.calls
    off = np.where(wrong, np.abs(evaluation.probabilities - evaluation.reference), -1)
    by_label = [
        [(int(row), column) for row in np.argsort(-own, kind="stable")[: min(count, MOST_TRIED)]]
        for column, (own, count) in enumerate(zip(off.T, wrong.sum(axis=0), strict=True))
    ]
    turns = (sorted(filter(None, turn), key=lambda place: -off[place]) for turn in zip_longest(*by_label))
    columns: dict[int, int] = {}
    for row, column in chain.from_iterable(turns):
        columns.setdefault(row, column)
    rows = list(columns)[:MOST_TRIED]
    errors: list[Json] = []
    signals = []
    try:
        entries = evaluation.subset(np.array(rows, int)).entries()
    except LynxError:
        return [], []  # the data set is not on this machine, which the report says
    for row, entry in zip(rows, entries, strict=True):
        if len(errors) == WORST_ERRORS:
            break
        try:
            signals.append(exam := entry.read().first_window())
        except LynxError:
            continue
        key = evaluation.about.label_keys[columns[row]]
        about = {"exam": exam.code, "row": int(evaluation.exams["row"][row]), "signal_sha256": exam.sha256}
        errors.append(about | {"label": key, "sentence": disputes.account(evaluation, row, key)})
    return errors, signals
