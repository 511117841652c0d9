"""Model error or label error? The errors in which the measurement sides with the model, and their review."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from lynx import stats
from lynx.cohort import summary
from lynx.cohort.evaluation import Evaluation
from lynx.cohort.slices import alert_name
from lynx.review.record import Reader
from lynx.table import Table
from lynx.text import MEASUREMENTS

AGREED_SHARE = 0.5  # undisputed exams that join a session, for each disputed one


def disputed(evaluation: Evaluation) -> np.ndarray:
    """(exams, labels): the reference says one thing, and both the model and the criterion the other."""
    truth, calls, labels = evaluation.reference, evaluation.calls, list(evaluation.labels.values())
    found = (truth == 1 - calls) & (evaluation.checks["criterion"] == calls)
    found &= ~((calls == 1) & (evaluation.checks["ruled_out"] == 1))
    # A wide QRS does not speak for RBBB where the reference already puts it down to LBBB.
    for column, label in enumerate(labels):
        alike = [k for k, other in enumerate(labels) if k != column and other.definition == label.definition]
        found[:, column] &= (calls[:, column] == 0) | ~(truth[:, alike] == 1).any(axis=1)
    return found


def table(evaluation: Evaluation) -> Table:
    found, counts = disputed(evaluation), summary.counts(evaluation)
    rows = [
        [
            label.short,
            *(
                f"{(own & (calls == made)).sum():,} of {counts[key][cell]:,}"
                for cell, made in (("fp", 1), ("fn", 0))
            ),
        ]
        for (key, label), own, calls in zip(
            evaluation.labels.items(), found.T, evaluation.calls.T, strict=True
        )
        if label.definition
    ]
    return Table(
        "Errors in which the measurement sides with the model",
        ["Label", "False calls that meet the criterion", "Missed exams that do not meet it"],
        rows,
        "Here the reference label may be the one that is wrong. Only a cardiologist's reading can tell.",
    )


def account(evaluation: Evaluation, row: int, key: str) -> str:
    """One exam's reference, score and measurement for one label, in sentences."""
    label, exam = evaluation.labels[key], evaluation.exams.iloc[row]
    truth, score, call = (values[row] for values in evaluation.of(key))
    sentences = [f"{label.short} is {({1: 'present', 0: 'absent'}).get(truth, 'unknown')} in the reference."]
    if np.isnan(score):
        return f"{sentences[0]} {evaluation.about.model_name} gave no score."
    shown = f" ({label.percent(score)})" if 0 < score < 1 or not evaluation.about.from_table else ""
    sentences.append(f"{evaluation.about.model_name} {'calls' if call else 'does not call'} it{shown}.")
    if label.definition and not np.isnan(value := exam[label.definition.measurement]):
        name, unit, _ = MEASUREMENTS[label.definition.measurement]
        measured = f"{name} {value:.0f} {unit}".replace(" /", "/") if unit else f"{name} {value:.0%}"
        state = {1: ": the criterion is met", 0: ": the criterion is not met"}
        sentences.append(f"{measured}{state.get(evaluation.check('criterion', key)[row], '')}.")
    if isinstance(exam["alerts"], str) and exam["alerts"]:
        names = ", ".join(alert_name(code) for code in exam["alerts"].splitlines())
        withheld = call and evaluation.check("ruled_out", key)[row] == 1
        sentences.append(f"Suspected: {names}{'; the screen withholds this call' if withheld else ''}.")
    return " ".join(sentences)


def for_review(evaluation: Evaluation, rows: np.ndarray) -> np.ndarray:
    """These exams, and some on which model and reference agree, so that being listed gives no answer away."""
    agreed = evaluation.scored & ~(evaluation.reference == 1 - evaluation.calls).any(axis=1)
    agreed[rows] = False
    # A disputed exam is nearly always abnormal, so plain normal ones alone would stand out.
    abnormal = (evaluation.reference == 1).any(axis=1)
    random, each = np.random.default_rng(0), int(np.ceil(AGREED_SHARE * len(rows) / 2))
    others = (random.permutation(np.flatnonzero(agreed & kind))[:each] for kind in (abnormal, ~abnormal))
    return np.concatenate([rows, *others])


def concluded(evaluation: Evaluation, reader: Reader | None = None) -> dict[str, dict[str, bool]]:
    """By signal, what blind review sessions settled. A label on which two sessions differ is left out."""
    from lynx.review import conclusions

    answers: dict[str, dict[str, set[bool]]] = {}
    for by_signal in conclusions(set(evaluation.exams["signal_sha256"].dropna()), reader=reader).values():
        for signal, labels in by_signal.items():
            for key in labels.keys() & evaluation.labels.keys():
                answers.setdefault(signal, {}).setdefault(key, set()).add(labels[key])
    return {
        signal: {key: min(said) for key, said in labels.items() if len(said) == 1}
        for signal, labels in answers.items()
    }


def reviewed(evaluation: Evaluation, conclusions: Mapping[str, Mapping[str, bool]]) -> Evaluation:
    """With the readers' conclusions in place of the reference labels."""
    said = np.full_like(evaluation.reference, np.nan)
    signals = evaluation.exams["signal_sha256"]
    for row, signal in signals[signals.isin(list(conclusions))].items():
        for key, present in conclusions[signal].items():
            said[row, evaluation.labels.index(key)] = present
    if not (exams := int((~np.isnan(said)).any(axis=1).sum())):
        return evaluation
    after = replace(
        evaluation,
        truth={name: np.where(np.isnan(said), own, said) for name, own in evaluation.truth.items()},
    )
    changed = said == 1 - evaluation.reference
    towards = int((changed & (said == evaluation.calls)).sum())
    f1 = (summary.describe(summary.estimates(side, 0)[stats.MACRO]["f1"]) for side in (evaluation, after))
    sentence = (
        f"Blind review of {exams:,} exam{'s' * (exams > 1)} changed {changed.sum():,} of their labels, "
        f"{towards:,} to the "
        "model's answer. Mean F1 is {} before and {} after. ".format(*f1)
    )
    if exams < evaluation.scored.sum():
        sentence += "Reviewing mostly the model's errors favours the model, so the truth may lie between."
    return replace(after, review=sentence.strip())
