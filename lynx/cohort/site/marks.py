"""The pass marks that a site sets, and each label's verdict against them."""

from __future__ import annotations

import hashlib
import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lynx.cohort.evaluation import Evaluation
from lynx.cohort.summary import rates
from lynx.errors import LynxError
from lynx.labels import Labels
from lynx.stats import Z_95, Estimate
from lynx.text import listing

ALARMS = "false_alarms_per_1000"  # the one mark that is a most, not a least
MEASURES = {
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "ppv": "PPV",
    "npv": "NPV",
    ALARMS: "false alarms",
}
LEAST_PATIENTS = 30  # with a label, and without it, for any pass
HOPELESS_EXAMS = 10_000_000
PASS, FAIL, NOT_ENOUGH, NOT_JUDGED = "pass", "fail", "not_enough", "not_judged"
OUTCOMES = {PASS: "Pass", FAIL: "Fail", NOT_ENOUGH: "Not enough exams", NOT_JUDGED: "Not judged"}


@dataclass(frozen=True)
class PassMarks:
    by_label: dict[str, dict[str, float]] = field(default_factory=dict)
    set_at: str | None = None  # ISO 8601, UTC
    sha256: str | None = None  # of their file

    @classmethod
    def of(
        cls, content: Mapping[str, Any], labels: Labels, set_at: datetime, sha256: str | None = None
    ) -> PassMarks:
        """Marks at the top hold for every label, and a label's own table replaces them one by one."""
        own = {key: marks for key, marks in content.items() if isinstance(marks, Mapping)}
        if strangers := [key for key in own if key not in labels]:
            raise LynxError(f"The pass marks name {strangers[0]}, but the labels are {listing(labels)}.")
        common = {name: mark for name, mark in content.items() if name not in own}
        by_label = {key: {**common, **own.get(key, {})} for key in labels}
        for name, mark in (item for marks in by_label.values() for item in marks.items()):
            if name not in MEASURES:
                raise LynxError(f"A pass mark is one of {listing(MEASURES, 'or')}; got {name}.")
            most, example = (1000, 20) if name == ALARMS else (1, 0.9)
            if isinstance(mark, bool) or not isinstance(mark, int | float) or not 0 < mark < most:
                raise LynxError(
                    f"The pass mark {name} must lie between 0 and {most}, such as {example}; got {mark!r}."
                )
        return cls(by_label, set_at.isoformat(timespec="seconds"), sha256)

    @classmethod
    def read(cls, path: Path, labels: Labels) -> PassMarks:
        if not path.is_file():
            raise LynxError(f"There is no file of pass marks at {path}.")
        try:
            content = tomllib.loads(path.read_text("utf-8-sig"))
        except ValueError as error:
            raise LynxError(f"{path.name} is not a TOML file of pass marks: {error}.") from error
        saved = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        return cls.of(content, labels, saved, hashlib.sha256(path.read_bytes()).hexdigest())


class Verdict(NamedTuple):
    outcome: str  # a key of OUTCOMES
    sentence: str
    exams_needed: int | None = None


def judge(evaluation: Evaluation, label: str, marks: Mapping[str, float]) -> Verdict:
    """A mark is met when its whole 95% interval is on the right side, and missed when on the wrong one."""
    truth, _, calls = evaluation.of(label)
    known = ~np.isnan(truth) & ~np.isnan(calls)
    if not known.any():
        return Verdict(NOT_JUDGED, "No scored exam has a reference for this label.")
    among = zip(MEASURES, (truth == 1, truth == 0, calls == 1, calls == 0, known), strict=True)
    patients = {name: len(np.unique(evaluation.patients[known & exams])) for name, exams in among}
    found = rates(truth, calls, evaluation.patients)
    # Turned round, so that more is better for every mark.
    found[ALARMS] = Estimate(*(1 - found["false_alarms"][k] for k in (0, 2, 1)))
    least = {name: 1 - mark / 1000 if name == ALARMS else mark for name, mark in marks.items()}
    enough = min(patients["sensitivity"], patients["specificity"]) >= LEAST_PATIENTS

    missed = [x for x in least if found[x].high < least[x] and (enough or patients[x] >= LEAST_PATIENTS)]
    if missed:
        return Verdict(FAIL, f"Misses the mark for {_names(missed)}.")
    if enough and "ppv" in marks and not patients["ppv"]:
        return Verdict(FAIL, "The model never calls it.")
    if not enough or any(found[name].low < mark for name, mark in least.items()):
        return _not_enough(int(known.sum()), patients, found, least)
    if not marks:
        return Verdict(NOT_JUDGED, "No pass mark was set.")
    if evaluation.about.seen:
        return Verdict(NOT_JUDGED, "The marks are met, but on exams that the model has seen.")
    if (calls[truth == 1] == 1).mean() < marks.get("sensitivity", 0):
        return Verdict(
            NOT_JUDGED, "The marks are met only because positive exams without a score are left out."
        )
    return Verdict(PASS, "Meets every mark.")


def _not_enough(
    exams: int, patients: dict[str, int], found: dict[str, Estimate], least: dict[str, float]
) -> Verdict:
    """How many exams like these would decide each mark, if the rates stayed as they are."""
    fewest, kind = min((patients["sensitivity"], "with"), (patients["specificity"], "without"))
    growth = {
        name: Z_95**2 * mark * (1 - mark) / max((found[name].value - mark) ** 2, 1e-18) / patients[name]
        for name, mark in least.items()
        if fewest and found[name].low < mark <= found[name].high
    }
    for_patients, for_marks = LEAST_PATIENTS / max(fewest, 1), max(growth.values(), default=0)
    needed = _rounded_up(exams * max(for_patients, for_marks, 1.05))
    why = [f"A verdict takes {LEAST_PATIENTS} patients {kind} it, and these have {fewest}."] * (
        fewest < LEAST_PATIENTS
    )
    if growth and (for_marks > for_patients or not why):
        why.append(
            f"The mark for {_names([max(growth, key=growth.__getitem__)])} is too near its figure to decide "
            "sooner."
        )
    if short := [name for name, mark in least.items() if found[name].value < mark]:
        why.append(f"So far it falls short on {_names(short)}.")
    if needed >= HOPELESS_EXAMS:
        needed, why = _rounded_up(exams * max(for_patients, 2)), [*why, "It may take far more."]
    return Verdict(
        NOT_ENOUGH, " ".join([f"There are not enough exams, about {needed:,} are needed.", *why]), needed
    )


def _names(measures: list[str]) -> str:
    return listing(MEASURES[name] for name in measures)


def _rounded_up(count: float) -> int:
    """To two digits, since it is a rough figure."""
    step = 10 ** max(math.floor(math.log10(count)) - 1, 0)
    return math.ceil(count / step) * step
