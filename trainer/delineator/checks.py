"""What LUDB cannot show: extreme intervals, real rhythms at large, and agreement with carts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from lynx.cohort.markdown import markdown_table
from lynx.datasets import Entry
from lynx.errors import LynxError
from lynx.exam import Exam
from lynx.readers import find_exams
from lynx.simulator import simulate
from lynx.waves.delineation import delineate
from lynx.waves.measurements import Measurements, measure
from lynx.waves.prepare import prepare
from lynx.waves.quality import assess
from lynx.waves.unet import UNet
from trainer.delineator.rhythms import LAST_TRAINING_FOLD, NO_P

INTERVALS = {"PR": "pr_ms", "QRS": "qrs_ms", "QT": "qt_ms"}
SIMULATED: dict[str, dict[str, Any]] = {
    "Sinus rhythm": {},
    "The same at 100 Hz": {"fs": 100},
    "30/min": {"heart_rate_bpm": 30},
    "140/min": {"heart_rate_bpm": 140, "pr_ms": 130},
    "180/min": {"heart_rate_bpm": 180, "pr_ms": 110},
    "220/min": {"heart_rate_bpm": 220, "pr_ms": 100},
    "PR 280 ms": {"pr_ms": 280},
    "PR 400 ms at 60/min": {"heart_rate_bpm": 60, "pr_ms": 400},
    "PR 260 ms at 100/min": {"heart_rate_bpm": 100, "pr_ms": 260},
    "RBBB, QRS 150 ms": {"conduction": "RBBB", "qrs_ms": 150},
    "LBBB, QRS 180 ms": {"conduction": "LBBB", "qrs_ms": 180},
    "Atrial fibrillation": {"rhythm": "AF", "heart_rate_bpm": 110},
}
SEEDS = 5
STATEMENTS = ("NORM", "1AVB", "CRBBB", "CLBBB", "SBRAD", "STACH", "SARRH", "PAC", "AFIB", "PACE")
NOT_SINUS = NO_P | {"PACE"}
# The limb leads' order and signs after swapping the two arms' cables, or the right arm's and the left leg's.
SWAPS = (([0, 2, 1, 4, 3, 5], [-1, 1, 1, 1, 1, 1]), ([2, 1, 0, 5, 4, 3], [-1, -1, -1, 1, 1, 1]))
MOST_PER_STATEMENT = 200


def measured(exam: Exam, network: UNet) -> Measurements:
    return measure(delineate(prepare(exam), network), exam.calibrated)


def simulator_table(network: UNet) -> str:
    """The median error of each interval in ms."""
    rows = []
    for name, settings in SIMULATED.items():
        settings = {"pr_ms": 160, "qrs_ms": 90} | settings
        runs = [simulate(**settings, seed=seed) for seed in range(SEEDS)]
        results = [measured(run.exam, network) for run in runs]
        truth = settings | {"qt_ms": np.median([run.qt_ms for run in runs])}
        errors = [_present(results, field) - truth[field] for field in INTERVALS.values()]
        rows.append([name, *(_median(values, SEEDS, "+.0f") for values in errors)])
    return markdown_table(["Simulated", *(f"{name} error" for name in INTERVALS)], rows)


def statement_table(entries: Sequence[Entry], network: UNet) -> str:
    """Intervals and cautions in the first fold that was not trained on."""
    unseen = [entry for entry in entries if entry.fold == LAST_TRAINING_FOLD + 1]
    rows = []
    for code in STATEMENTS:
        chosen = [e for e in unseen if code in e.codes and (code in NOT_SINUS or not e.codes & NOT_SINUS)]
        if exams := [entry.read() for entry in chosen[:MOST_PER_STATEMENT]]:
            rows.append([code, str(len(exams)), *_intervals_and_cautions(exams, network)])
    cautions = ["Reversal", "Swaps caught"]
    return markdown_table(["Statement", "Exams", "PR given", *INTERVALS, *cautions], rows)


def _reversal(exam: Exam, network: UNet) -> tuple[Measurements, bool]:
    strip = delineate(prepare(exam), network)
    found = measure(strip)
    return found, any(caution.code == "lead_reversal" for caution in assess(exam, strip, found).cautions)


def _intervals_and_cautions(exams: list[Exam], network: UNet) -> list[str]:
    results, cautioned = [], []
    for exam, (order, signs) in zip(exams, cycle(SWAPS)):
        swapped = replace(exam, signal=np.vstack([exam.signal[order] * np.c_[signs], exam.signal[6:]]))
        found, suspected = _reversal(exam, network)
        results.append(found)
        cautioned.append([suspected, _reversal(swapped, network)[1]])
    values = [_present(results, field) for field in INTERVALS.values()]
    medians = [_median(found, len(found), ".0f") for found in values]
    return [f"{len(values[0]) / len(exams):.1%}", *medians, *map("{:.0%}".format, np.mean(cautioned, axis=0))]


def cart_table(paths: list[Path], network: UNet) -> str:
    """Our measurements less the carts' own. An exam exported in several formats counts once."""
    by_cart = {}
    for source in find_exams(paths):
        try:
            exam = source.read()
        except LynxError:
            continue  # it has no measurements to compare
        if exam.cart and exam.cart.qrs_ms:
            by_cart[exam.cart.pr_ms, exam.cart.qrs_ms, exam.cart.qt_ms] = exam.cart, measured(exam, network)
    rows = []
    for name, field in (INTERVALS | {"Axis": "qrs_axis_deg"}).items():
        pairs = np.array([[getattr(side, field) for side in pair] for pair in by_cart.values()], float)
        carts, found = pairs.reshape(-1, 2).T
        differences = (found - carts)[~np.isnan(found - carts)]
        stated = int(np.sum(~np.isnan(carts)))
        medians = _median(differences, stated, "+.1f"), _median(np.abs(differences), stated, ".1f")
        rows.append([name, str(stated), *medians])
    return markdown_table(
        ["Against the cart", "Exams", "Median difference", "Median absolute difference"], rows
    )


def _present(results: list[Measurements], field: str) -> np.ndarray:
    return np.array([value for result in results if (value := getattr(result, field)) is not None])


def _median(values: np.ndarray, out_of: int, style: str) -> str:
    if not len(values):
        return "withheld"
    return f"{np.median(values):{style}}" + (
        f" ({out_of - len(values)} withheld)" if len(values) < out_of else ""
    )
