"""Readers' or models' tables against a truth and against each other."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import combinations, permutations
from pathlib import Path
from typing import Any

import numpy as np

from lynx import stats
from lynx.cohort.markdown import markdown_table
from lynx.cohort.predictions import Answers
from lynx.cohort.summary import METRIC_NAMES, ahead, describe, number, plain, scored_positives
from lynx.errors import LynxError


def distinct_names(paths: Sequence[Path]) -> list[str]:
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
    truth: np.ndarray,
    tables: dict[str, Answers],
    labels: Sequence[str],
    resamples: int,
    patients: np.ndarray | None = None,
) -> dict[str, dict[str, Any]]:
    """By table: its figures against the truth, and under "versus" against each other table."""

    def by_label(statistic: Callable[..., Any], *arrays: np.ndarray) -> dict[str, Any]:
        return {label: statistic(*(array[:, k] for array in arrays)) for k, label in enumerate(labels)}

    def by_metric(drawn: np.ndarray, *sides: Answers) -> dict[str, dict[str, stats.Estimate]]:
        """Bare calls have no ranking or calibration to measure."""
        metrics = stats.METRICS if all(side.has_probabilities for side in sides) else stats.CALL_METRICS
        summary = stats.estimates(drawn, labels)
        return {metric: {label: row[metric] for label, row in summary.items()} for metric in metrics}

    drawn = _draws(truth, tables, resamples, patients)
    found: dict[str, dict[str, Any]] = {}
    for name, table in tables.items():
        unanswered = np.isnan(table.scores)
        found[name] = {
            "exams": len(truth),
            "joined_by": table.joined_by,
            "not_in_truth": table.not_in_truth,
            "unanswered": by_label(lambda t, u: int((u & ~np.isnan(t)).sum()), truth, unanswered),
            "unanswered_positives": by_label(lambda t, u: int((u & (t == 1)).sum()), truth, unanswered),
            "estimates": by_metric(drawn[name, name], table),
            "kappa": by_label(stats.kappa, truth, table.calls),
            "confusion": by_label(stats.confusion, truth, table.calls),
            "versus": {},
        }
    for (a, first), (b, second) in permutations(tables.items(), 2):
        difference = by_metric(drawn[a, b] - drawn[b, a], first, second)
        positives = scored_positives(truth, first.scores + second.scores, labels)
        found[a]["versus"][b] = {
            "difference": difference,
            "f1_ahead": {label: ahead(x, "f1", positives[label]) for label, x in difference["f1"].items()},
            "kappa": by_label(stats.kappa, first.calls, second.calls),
            "mcnemar": by_label(stats.mcnemar, truth, first.calls, second.calls),
        }
    return found


def _draws(
    truth: np.ndarray, tables: dict[str, Answers], resamples: int, patients: np.ndarray | None
) -> dict[tuple[str, str], np.ndarray]:
    """Of each table on the exams that each other answered too. Most answer the same, and are drawn once."""
    wanted, keys = {}, {}
    for name, table in tables.items():
        for other in tables:
            gaps = np.isnan(tables[other].scores)
            key = keys[name, other] = name, other if (gaps & ~np.isnan(table.scores)).any() else name
            wanted[key] = (
                truth,
                table.scores if key[1] == name else np.where(gaps, np.nan, table.scores),
                table.thresholds,
            )
    drawn = dict(zip(wanted, stats.draws(list(wanted.values()), resamples, patients), strict=True))
    return {pair: drawn[key] for pair, key in keys.items()}


def as_json(found: dict[str, dict[str, Any]]) -> dict[str, Any]:
    out = {}
    for name, figures in found.items():
        estimates, labels = figures["estimates"], figures["kappa"]
        values = {metric: {label: row[label].value for label in labels} for metric, row in estimates.items()}
        macro = {metric: row[stats.MACRO].value for metric, row in estimates.items()}
        out[name] = values | {stats.MACRO: macro} | figures
    return plain(out)


def as_text(found: dict[str, dict[str, Any]]) -> str:
    parts = []
    for name, figures in found.items():
        kappas = {"Kappa": {label: number(value) for label, value in figures["kappa"].items()}}
        parts += [f"## {name}", _coverage(figures), _table(figures["estimates"], kappas, signed=False)]
    for a, b in combinations(found, 2):
        pair = found[a]["versus"][b]
        extra = {
            "F1 beyond noise": {label: _winner(word, a, b) for label, word in pair["f1_ahead"].items()},
            "Kappa": {label: number(value) for label, value in pair["kappa"].items()},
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


def _winner(verdict: str, a: str, b: str) -> str:
    return {"A is better": f"{a} is better", "B is better": f"{b} is better"}.get(verdict, verdict)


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
        [label, *(describe(row[label], "+.3f" if signed else ".3f") for row in estimates.values())]
        + [column.get(label, "") for column in extra.values()]
        for label in estimates["f1"]
    ]
    return markdown_table(["Label", *(METRIC_NAMES[metric] for metric in estimates), *extra], rows)


def _p(value: float) -> str:
    return "<0.001" if value < 0.001 else number(value)
