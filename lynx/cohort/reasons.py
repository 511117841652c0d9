"""Right for the right reason: what a sample of the right calls rest on, and what overturns them."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lynx import stats
from lynx.audit import words
from lynx.audit.sweeps import AXES
from lynx.case import analyze
from lynx.cohort.evaluation import About, Evaluation
from lynx.cohort.scoring import model_of
from lynx.cohort.summary import in_percent
from lynx.datasets import Entry
from lynx.errors import LynxError
from lynx.labels import Label, Labels
from lynx.probes.nuisance import CHANGES
from lynx.support.files import replacing
from lynx.support.versions import require_readable
from lynx.support.workers import in_order, useful_workers
from lynx.table import Table

FORMAT_VERSION = 1
PER_LABEL = 20
SCORINGS_PER_AUDIT = 25


class Reason(NamedTuple):
    """Of one right call."""

    label: str
    row: int  # in the data set
    leading_region: str | None
    tipping_point: int | None  # None where the call held as far as it was tested, or has no definition
    overturned_by: list[str]


@dataclass(frozen=True)
class Reasons:
    labels: Labels
    calls: list[Reason]
    unreadable: int  # exams that were drawn, and whose signal is gone or has changed
    taught: str  # a sentence, if training aimed at what these audits test

    def of(self, label: str) -> list[Reason]:
        return [call for call in self.calls if call.label == label]

    def table(self) -> Table:
        rows = [
            [
                label.short,
                str(len(own)),
                *(cell(label, own) if own else "–" for cell in (_region, _tipping, _overturned)),
            ]
            for key, label in self.labels.items()
            for own in [self.of(key)]
        ]
        note = (
            "Right calls, drawn at random, one for each patient. The leading region is the part of the "
            "beat that adds most to the score. The tipping point is the imposed value at which the call is "
            "withdrawn. A nuisance change is one that should not matter, such as gain or baseline wander. "
            f"{self.taught}"
        )
        gone = f" {self.unreadable} of the drawn exams could no longer be read." * bool(self.unreadable)
        columns = [
            "Label",
            "Calls audited",
            "Leading region",
            "Tipping point",
            "Overturned by a nuisance change",
        ]
        return Table("Right for the right reason", columns, rows, note.strip() + gone)

    @property
    def sentence(self) -> str:
        expected = [
            (call, region) for call in self.calls if (region := self.labels[call.label].expected_region)
        ]
        overturned = sum(bool(call.overturned_by) for call in self.calls)
        text = (
            f"A change that should not matter overturned {overturned} of {len(self.calls)} audited right "
            "calls."
        )
        as_expected = sum(call.leading_region == region for call, region in expected)
        return text + f" The expected wave led in {as_expected} of the {len(expected)} that have one." * bool(
            expected
        )

    def to_dict(self) -> dict[str, Any]:
        calls = [call._asdict() for call in self.calls]
        return {
            "format_version": FORMAT_VERSION,
            "calls": calls,
            "unreadable": self.unreadable,
            "taught": self.taught,
        }

    def save(self, path: Path) -> None:
        with replacing(path) as draft:
            draft.write_text(json.dumps(self.to_dict()))

    @classmethod
    def load(cls, path: Path, labels: Labels) -> Reasons:
        try:
            content = json.loads(path.read_bytes())
            require_readable(path.name, content["format_version"], FORMAT_VERSION)
            return cls(
                labels,
                [Reason(**call) for call in content["calls"]],
                content["unreadable"],
                content["taught"],
            )
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise LynxError("The saved audits are damaged; run them again.") from error


def _region(label: Label, calls: list[Reason]) -> str:
    leaders = Counter(call.leading_region or "none" for call in calls)
    counts = ", ".join(f"{region} in {count}" for region, count in leaders.most_common())
    if not (expected := label.expected_region):
        return f"{counts[0].upper()}{counts[1:]} (no region is expected)"
    return f"{expected}, as expected, in {_share(leaders[expected], len(calls))}" + f". All: {counts}" * (
        leaders[expected] < len(calls)
    )


def _tipping(label: Label, calls: list[Reason]) -> str:
    if not label.definition:
        return "No criterion is known"
    axis, limit = AXES[label.definition.sweep], label.definition.limit
    if not (values := [call.tipping_point for call in calls if call.tipping_point is not None]):
        return "None was found"
    low, median, high = (round(x) for x in np.percentile(values, [25, 50, 75]))
    text = f"Median {axis.phrase.format(median)} (middle half {low}–{high})"
    text += f"; the criterion is {limit}" * (limit is not None)
    return text + f". None found in {len(calls) - len(values)}" * (len(values) < len(calls))


def _overturned(_label: Label, calls: list[Reason]) -> str:
    causes = Counter(cause for call in calls for cause in call.overturned_by).most_common(3)
    share = _share(sum(bool(call.overturned_by) for call in calls), len(calls))
    return share + f". By {', '.join(f'{cause} in {count}' for cause, count in causes)}" * bool(causes)


def _share(hits: int, calls: int) -> str:
    return f"{hits} of {calls}: {in_percent(stats.proportion(hits, calls))}"


def draw(evaluation: Evaluation, per_label: int = PER_LABEL) -> dict[int, list[str]]:
    """The labels to audit, by row of the evaluation."""
    order = np.random.default_rng(0).permutation(len(evaluation))
    right = (evaluation.reference == 1) & (evaluation.calls == 1) & (evaluation.checks["ruled_out"] != 1)
    drawn: dict[int, list[str]] = {}
    for key, own in zip(evaluation.labels, right.T, strict=True):
        rows = order[own[order]]
        first_of_patient = np.sort(np.unique(evaluation.patients[rows], return_index=True)[1])
        for row in rows[first_of_patient[:per_label]].tolist():
            drawn.setdefault(row, []).append(key)
    return drawn


def audit(
    evaluation: Evaluation,
    drawn: dict[int, list[str]],
    workers: int | None = 1,
    progress: Callable[[], object] = lambda: None,
) -> Reasons:
    """`progress` is called after each exam, and may raise to stop."""
    about, chosen = evaluation.about, evaluation.subset(np.array(list(drawn), int))
    if about.from_table:
        raise LynxError("A table of predictions cannot be probed; the audits need the model itself.")
    taught = words.taught(model_of(about).taught)
    tasks = zip(chosen.entries(), chosen.exams["row"].tolist(), drawn.values(), strict=True)
    calls, unreadable = [], 0
    workers = useful_workers(SCORINGS_PER_AUDIT * len(drawn), workers)
    for found in in_order(partial(_audit, about), tasks, workers):
        calls += found or []
        unreadable += found is None
        progress()
    return Reasons(evaluation.labels, calls, unreadable, taught)


def _audit(about: About, task: tuple[Entry, int, list[str]]) -> list[Reason] | None:
    entry, row, keys = task
    model = model_of(about).with_thresholds(about.labels.thresholds)
    try:
        case = analyze(entry.read(), model)
        called = case.score().over_threshold
    except LynxError:
        return None
    return [
        Reason(
            key,
            row,
            case.region_game().leading(key).ensemble,
            tipping.value.ensemble if (tipping := case.tipping_point(key)) else None,
            sorted({CHANGES[change].cause for change in case.nuisance_tests().withdrawing(key)}),
        )
        for key in keys
        if key in called
    ]
