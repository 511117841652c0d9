"""Compare readers' or models' tables with a truth and with each other."""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lynx import stats
from lynx.cohort.markdown import markdown_table
from lynx.cohort.predictions import PATIENT_COLUMNS, Party, join, read
from lynx.cohort.summary import METRIC_NAMES, describe, plain
from lynx.errors import LynxError
from lynx.labels import LABELS
from trainer.arguments import natural


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "tables", type=Path, nargs="+", help="CSVs of calls or probabilities by label, or evaluation folders"
    )
    parser.add_argument("--truth", type=Path, required=True, help="a CSV of 1, 0 or empty by label")
    parser.add_argument("--resamples", type=natural, default=stats.RESAMPLES, help="default: %(default)s")
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")


def run(args: argparse.Namespace) -> None:
    truth = read(args.truth, probabilities=False)
    tables = [read(path, probabilities=True) for path in args.tables]
    parties = dict(zip(_names(args.tables), join(truth, tables), strict=True))
    column = next((name for name in PATIENT_COLUMNS if name in truth.cells), None)
    patients = None
    if column:
        codes = pd.factorize(truth.cells[column])[0]
        patients = np.where(codes < 0, -1 - np.arange(len(codes)), codes)  # an empty cell is its own patient
    found = compare(truth.values, parties, args.resamples, patients)
    print(json.dumps(_as_json(found), indent=1) if args.json else _as_text(found))


def _names(paths: Sequence[Path]) -> list[str]:
    """The stems, with as many parent folders as it takes to tell equal ones apart."""
    parts = [(path.resolve() if path.is_dir() else path.absolute().with_suffix("")).parts for path in paths]
    names = []
    for own in parts:
        unique = (own[-k:] for k in range(1, len(own) + 1) if sum(p[-k:] == own[-k:] for p in parts) == 1)
        if (name := next(unique, None)) is None:
            raise LynxError(f"{own[-1]} is given twice.")
        names.append("/".join(name))
    return names


def compare(
    truth: np.ndarray, parties: dict[str, Party], resamples: int, patients: np.ndarray | None = None
) -> dict[str, dict[str, Any]]:
    """By party: its figures against the truth, and under "versus" against each other party."""
    found = {name: _alone(truth, party, resamples, patients) for name, party in parties.items()}
    for (a, first), (b, second) in combinations(parties.items(), 2):
        thresholds = first.thresholds, second.thresholds
        *_, paired = stats.paired(truth, first.scores, second.scores, thresholds, resamples, patients)
        paired = _by_metric(paired, first, second)
        opposite = {
            metric: {label: stats.Estimate(-e.value, -e.high, -e.low) for label, e in row.items()}
            for metric, row in paired.items()
        }
        for name, other, difference in ((a, b, paired), (b, a, opposite)):
            calls = parties[name].calls, parties[other].calls
            found[name]["versus"][other] = {
                "difference": difference,
                "kappa": _by_label(stats.kappa, *calls),
                "mcnemar": _by_label(stats.mcnemar, truth, *calls),
            }
    return found


def _alone(truth: np.ndarray, party: Party, resamples: int, patients: np.ndarray | None) -> dict[str, Any]:
    estimates = stats.summarise(truth, party.scores, party.thresholds, resamples, patients)
    unanswered = np.isnan(party.scores)
    return {
        "exams": len(truth),
        "joined_by": party.joined_by,
        "not_in_truth": party.not_in_truth,
        "unanswered": _by_label(lambda t, u: int((u & ~np.isnan(t)).sum()), truth, unanswered),
        "unanswered_positives": _by_label(lambda t, u: int((u & (t == 1)).sum()), truth, unanswered),
        "estimates": _by_metric(estimates, party),
        "kappa": _by_label(stats.kappa, truth, party.calls),
        "confusion": _by_label(stats.confusion, truth, party.calls),
        "versus": {},
    }


def _by_label(statistic: Callable[..., Any], *tables: np.ndarray) -> dict[str, Any]:
    return {label: statistic(*(table[:, k] for table in tables)) for k, label in enumerate(LABELS)}


def _by_metric(summary: stats.Summary, *parties: Party) -> dict[str, dict[str, stats.Estimate]]:
    """Bare calls have no ranking or calibration to measure."""
    metrics = stats.METRICS if all(party.has_probabilities for party in parties) else stats.CALL_METRICS
    return {metric: {label: row[metric] for label, row in summary.items()} for metric in metrics}


def _as_json(found: dict[str, dict[str, Any]]) -> dict[str, Any]:
    out = {}
    for name, figures in found.items():
        estimates = figures["estimates"]
        values = {metric: {label: row[label].value for label in LABELS} for metric, row in estimates.items()}
        macro = {metric: row[stats.MACRO].value for metric, row in estimates.items()}
        out[name] = values | {stats.MACRO: macro} | figures
    return plain(out)


def _as_text(found: dict[str, dict[str, Any]]) -> str:
    parts = []
    for name, figures in found.items():
        kappas = {"Kappa": {label: _number(value) for label, value in figures["kappa"].items()}}
        parts += [f"## {name}", _coverage(figures), _table(figures["estimates"], kappas, signed=False)]
    for a, b in combinations(found, 2):
        pair = found[a]["versus"][b]
        extra = {
            "Kappa": {label: _number(value) for label, value in pair["kappa"].items()},
            "McNemar p": {label: _p(test.chi2_p) for label, test in pair["mcnemar"].items()},
            "Exact p": {label: _p(test.exact_p) for label, test in pair["mcnemar"].items()},
        }
        parts += [
            f"## {a} minus {b}, on the exams that both answered",
            _table(pair["difference"], extra, signed=True),
        ]
    return "\n\n".join(
        [*parts, "In brackets: 95% bootstrap intervals. No p value is corrected for multiple tests."]
    )


def _coverage(figures: dict[str, Any]) -> str:
    text = f"Joined by {figures['joined_by']} to the truth's {figures['exams']:,} exams."
    if figures["not_in_truth"]:
        text += f" {figures['not_in_truth']:,} of its rows are not in the truth."
    gaps = [
        f"{label} {count:,} ({figures['unanswered_positives'][label]:,} positive)"
        for label, count in figures["unanswered"].items()
        if count
    ]
    return f"{text} Left out for want of an answer: {', '.join(gaps)}." if gaps else text


def _table(
    estimates: dict[str, dict[str, stats.Estimate]], extra: dict[str, dict[str, str]], signed: bool
) -> str:
    rows = [
        [label, *(describe(row[label], signed=signed) for row in estimates.values())]
        + [column.get(label, "") for column in extra.values()]
        for label in (*LABELS, stats.MACRO)
    ]
    return markdown_table(["Label", *(METRIC_NAMES[metric] for metric in estimates), *extra], rows)


def _number(value: float) -> str:
    return "–" if np.isnan(value) else f"{value:.3f}"


def _p(value: float) -> str:
    return "<0.001" if value < 0.001 else _number(value)
