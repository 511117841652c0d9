"""The scores: a column for each model, or for each of two exams, and a row for each label."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Any

from lynx.audit import words
from lynx.audit.criteria import criterion
from lynx.audit.flags import Flag, quick_flags
from lynx.case import Case
from lynx.model.interface import Scores
from lynx.waves.measurements import Measurements

Json = dict[str, Any]

# By whether the label is over its threshold on the recording, and on the trace that is shown.
VERDICTS = {(True, True): "CALLED", (False, True): "NOW CALLED", (True, False): "WITHDRAWN"}


@dataclass(frozen=True)
class Column:
    heading: str
    case: Case
    model: int | None  # its place among the viewer's models; None if the exam is not the one on the sheet
    scores: Scores | None  # of the trace that is shown; None if that has none
    measurements: Measurements

    @cached_property
    def recorded(self) -> Scores | None:
        return None if self.case.refusal else self.case.score()

    @cached_property
    def flags(self) -> tuple[Flag, ...]:
        return quick_flags(self.scores, self.measurements) if self.scores else ()


def score_table(columns: Sequence[Column], probed: bool, two_exams: bool) -> Json:
    """`probed` puts each score beside the recording's, even if the probe could not be made."""
    first, alone = columns[0], len(columns) == 1
    common = [key for key in first.case.labels if all(key in column.case.labels for column in columns)]
    own = ([key for key in column.case.labels if key not in common] for column in columns)
    rows = []
    for keys in [*([key] * len(columns) for key in common), *zip_longest(*own)]:
        cards = [key and _card(column, key, probed, alone) for column, key in zip(columns, keys, strict=True)]
        shared = None
        if not (alone or two_exams) and keys[0] in common:  # two models share the trace, and so a criterion
            shared = next(filter(None, [card.pop("criterion", None) for card in cards if card]), None)
        rows.append({"cards": cards, "criterion": shared})
    scored = [column for column in columns if column.scores and column.model is not None]
    reading = "recorded → simulated" if probed else "probability; called from the tick"
    return {
        "columns": [{"name": it.heading, "title": f"SHA-256 {it.case.model.sha256}"} for it in columns],
        "reading": f"Model: {first.case.model.name}" if two_exams else reading,
        "rows": rows,
        "summary": words.overview(first.case.labels, [], first.scores.withheld)
        if alone and first.scores and not first.scores.calls
        else "",
        "not_assessed": _not_assessed(columns),
        "logits": [_logits(column) for column in scored],
        "explainable": [entry for column in scored for entry in _explainable(column, len(scored) > 1)],
    }


def _not_assessed(columns: Sequence[Column]) -> str:
    if len({tuple(column.case.labels) for column in columns}) == 1:
        return words.not_assessed(columns[0].case.labels)
    return "Each model assesses its own labels and nothing else. The alerts can miss a dangerous rhythm."


def _card(column: Column, key: str, probed: bool, alone: bool) -> Json:
    label, scores = column.case.labels[key], column.scores
    before = column.recorded if probed else None
    card: Json = {
        "label": key,
        "model": column.model,
        "name": label.name if alone else label.column,
        "threshold": label.threshold,
        "intact": before and before.probabilities[key],
        "was": before and before.percent(key),
        "title": f"{label.name}. Called from {100 * label.threshold:.3g}%.",
    }
    if not scores:
        return card | {"probability": None, "now": "no score", "state": "", "verdict": "", "remarks": []}
    # Where an alert rules a label out, its criterion would seem to bear it out.
    test = None if key in scores.ruled_out else criterion(key, column.measurements)
    over = key in scores.over_threshold
    remarks = [flag.title for flag in column.flags if key in flag.labels]
    if test and test.note and test.met is not None:  # or it already stands under the measurements
        remarks.append(test.note)
    state, verdict = (
        "called" if over else "",
        VERDICTS.get((key in (before or scores).over_threshold, over), ""),
    )
    if reason := scores.withheld.get(key):
        state, verdict, remarks = "withheld", "WITHHELD", [reason]
    return card | {
        "probability": scores.probabilities[key],
        "now": scores.percent(key),
        "state": state,
        "verdict": verdict,
        "criterion": test and test.text,
        "remarks": list(dict.fromkeys(remarks)),
    }


def _explainable(column: Column, paired: bool) -> list[Json]:
    """The leading label is the recording's, so that it stays the same while a slider moves."""
    labels, scores = column.case.labels, column.recorded
    leading = scores and max(labels, key=scores.margin)
    prefix = f"{column.case.model.name}: " if paired else ""
    return [
        {"model": column.model, "label": key, "text": prefix + label.short, "leading": key == leading}
        for key, label in labels.items()
    ]


def _logits(column: Column) -> Json:
    model, scores = column.case.model, column.scores
    assert scores
    seeds = scores.seed_logits if model.seeds > 1 else scores.seed_logits[:0]
    logits, probabilities = scores.logits, scores.probabilities
    return {
        "title": f"Model {model.name}",
        "columns": ["", "Probability", "Threshold", "Logit", *(f"Seed {k + 1}" for k in range(len(seeds)))],
        "rows": [
            [label.short, f"{probabilities[key]:.4f}", f"{label.threshold:.4g}"]
            + [f"{logit:+.2f}" for logit in (logits[key], *own)]
            for (key, label), own in zip(scores.labels.items(), seeds.T, strict=True)
        ],
        "note": f"SHA-256 {model.sha256}" if model.sha256 else "",
    }
