"""Altered copies of a training exam, each with the labels that the six definitions give it.

Real exams tie rate to everything else: few have a bundle-branch block at 40/min, or sit within a beat of
a threshold. No copy has a region deleted or made normal, or its beats replaced by a template, so those
audits show the model graphs of a kind that it never saw.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from math import nan

import numpy as np

from lynx.datasets import statements as said
from lynx.datasets.harmonised import ROUNDING_BPM
from lynx.errors import InfeasibleProbe
from lynx.labels import FAST_BPM, LABELS, LONG_PR_MS, SLOW_BPM, WIDE_QRS_MS
from lynx.probes.edits import edit
from lynx.probes.probe import Probe
from lynx.simulator import heart, simulate
from lynx.simulator.timing import RHYTHMS
from lynx.waves.filter import FS, amplitude_scale, band_pass
from lynx.waves.measurements import measured_beats
from lynx.waves.prepare import prepare
from lynx.waves.strip import Strip
from trainer import auxiliary, rhythms
from trainer.delineator.augment import Rng, log_uniform
from trainer.lesson import Lesson
from trainer.screen.parts import MEASURED, REGULAR_RR_CV
from trainer.screen.remix import pick, turned
from trainer.targets import AF, AV_BLOCK, INCOMPLETE, LBBB, RBBB, SB, ST

# Ranges of imposed values and their shares: densest around the thresholds.
RATES_BPM = {(32, 44): 0.13, (44, 57): 0.25, (57, 90): 0.22, (90, 110): 0.26, (110, 160): 0.14}
PR_MS = {(120, 180): 0.22, (180, 230): 0.43, (230, 320): 0.22, (320, 480): 0.13}
REMADE = {"sinus": 0.3, "atrial_ectopy": 0.18, "fibrillation": 0.22, "flutter": 0.13}
REMADE |= {"second_degree": 0.08, "complete_block": 0.04, "no_p": 0.05}
REMADE_SHARE, SIMULATED_SHARE = 0.5, 0.03
FEWEST_BEATS = 7
LONGEST_PR_SHARE = 0.6  # of the cycle; beyond it, the P wave would lie in the QRS before
LOOK_ALIKES = said.NOT_SINUS | said.UNCERTAIN_SINUS_RATE | {"WPW", "IVCD", "ILBBB", "PAC"}


def copies_wanted(labels: np.ndarray, codes: frozenset[str]) -> int:
    """For each copy of an ordinary exam."""
    if (labels[[RBBB, LBBB]] == 1).any():
        return 3
    return 2 if (labels[[AV_BLOCK, AF]] == 1).any() or codes & LOOK_ALIKES else 1


def altered_copy(exam: Lesson, rng: Rng) -> Lesson:
    if rng.random() < SIMULATED_SHARE:
        copy = _simulated(rng)
    else:
        copy = _other_qrs(exam, rng)
        remade = rng.random() < REMADE_SHARE and can_be_remade(copy)
        copy = _remade(copy, rng) if remade else _other_rate_and_pr(copy, rng)
    if copy.sinus and (rate_bpm := copy.strip.heart_rate_bpm) != exam.strip.heart_rate_bpm and rate_bpm:
        copy = copy.relabelled(
            {SB: rate_bpm < SLOW_BPM + ROUNDING_BPM, ST: rate_bpm > FAST_BPM - ROUNDING_BPM}
        )
    if copy.sinus and copy.pr_ms != exam.pr_ms:
        copy = copy.relabelled({AV_BLOCK: copy.pr_ms > LONG_PR_MS})
    return replace(copy, strip=_recorded_again(copy.strip, rng))


def _draw(ranges: dict[tuple[int, int], float], rng: Rng) -> float:
    return float(rng.uniform(*rng.choice(list(ranges), p=list(ranges.values()))))


def _other_qrs(exam: Lesson, rng: Rng) -> Lesson:
    """A block's shape on either side of the width at which it is complete."""
    for label, code in INCOMPLETE.items():
        shaped = exam.labels[label] == 1 or auxiliary.has_statement(exam.statements, code)
        if shaped and rng.random() < 0.35:
            qrs_ms = rng.uniform(90, max(135, min(exam.qrs_ms, 150)))
            with suppress(InfeasibleProbe):
                strip = edit(exam.strip, Probe(qrs_ms=qrs_ms))
                bits = exam.statements | auxiliary.statement_bit(code)
                return replace(exam, strip=strip, qrs_ms=qrs_ms, statements=bits).relabelled(
                    {label: qrs_ms >= WIDE_QRS_MS}
                )
    return exam


def _other_rate_and_pr(exam: Lesson, rng: Rng) -> Lesson:
    """With the same code as the dashboard's probes."""
    rate_bpm = _draw(RATES_BPM, rng) if (exam.sinus or exam.labels[AF] == 1) and rng.random() < 0.7 else None
    pr_ms = _draw(PR_MS, rng) if exam.sinus and rng.random() < 0.3 else None
    try:
        strip = edit(exam.strip, Probe(heart_rate=rate_bpm, pr_ms=pr_ms))
    except InfeasibleProbe:
        return exam
    return replace(exam, strip=strip, pr_ms=pr_ms or exam.pr_ms)


def can_be_remade(exam: Lesson) -> bool:
    strip, rr = exam.strip, np.diff(exam.strip.r)
    if not (exam.sinus and strip.usable.all() and len(strip.r) >= FEWEST_BEATS):
        return False
    apart = rr.mean() > (exam.pr_ms + exam.qrs_ms + 330) * FS / 1000  # so that P can be cut free of T
    conducted = measured_beats(strip, strip.global_marks)[1:-1].all()
    return bool(apart and conducted and rr.std() < REGULAR_RR_CV * rr.mean())


def _remade(exam: Lesson, rng: Rng) -> Lesson:
    rhythm, rate_bpm = str(rng.choice(list(REMADE), p=list(REMADE.values()))), _draw(RATES_BPM, rng)
    pr_ms = _draw(PR_MS, rng) if rng.random() < (0.8 if rhythm == "sinus" else 0.3) else exam.pr_ms
    rate_bpm = min(rate_bpm, LONGEST_PR_SHARE * 60_000 / pr_ms * rng.uniform(0.85, 1))
    try:
        strip = rhythms.remake(exam.strip, rhythm, rate_bpm, pr_ms, rng)
    except InfeasibleProbe:
        return exam
    copy = replace(exam, strip=strip, pr_ms=pr_ms, statements=exam.statements & ~auxiliary.KNOWN)
    return copy if rhythm in rhythms.SINUS else _not_sinus(copy, rhythm == "fibrillation")


def _not_sinus(exam: Lesson, fibrillation: bool) -> Lesson:
    return replace(exam, pr_ms=nan).relabelled({AV_BLOCK: 0, SB: 0, ST: 0, AF: fibrillation})


def _simulated(rng: Rng) -> Lesson:
    """Mostly look-alikes. The labels are there too, or the simulator's shapes alone would mean "no call"."""
    rhythm = pick([*(rhythm for rhythm in RHYTHMS if rhythm != "VF"), *["sinus"] * 7, "AF"], rng)
    own = {"VT": ["ventricular"], "paced": ["paced"], "sinus": list(heart.CONDUCTIONS)[:4]}
    conduction = pick(own.get(rhythm, ["normal", "normal", "RBBB", "LBBB"]), rng)
    ventricles, rate_bpm = heart.CONDUCTIONS[conduction], RHYTHMS[rhythm] * rng.uniform(0.8, 1.18)
    if rhythm in ("sinus", "AF", "flutter", "paced"):
        rate_bpm = _draw(RATES_BPM, rng)
    pr_ms = min(_draw(PR_MS, rng), 300 if rhythm != "sinus" else LONGEST_PR_SHARE * 60_000 / rate_bpm)
    if conduction == "pre_excitation":
        pr_ms = rng.uniform(85, 118)
    qrs_ms = ventricles.qrs_ms * rng.uniform(0.88, 1.15)
    made = simulate(
        heart_rate_bpm=rate_bpm,
        pr_ms=pr_ms,
        qrs_ms=qrs_ms,
        qt_at_60_ms=rng.uniform(360, 500),
        conduction=conduction,
        rhythm=rhythm,
        ectopic=pick([None, None, "ventricular"], rng) if rhythm == "sinus" else None,
        fs=250,
        seed=int(rng.integers(2**16, 2**32)),  # beyond those of the teaching cases and the tests
    )
    strip = _turned(prepare(made.exam), 0.5, rng)
    labels = np.array([label == conduction for label in LABELS], np.float32)
    copy = Lesson(strip, labels, labels, pr_ms, qrs_ms, auxiliary.CODED)
    return copy if rhythm == "sinus" else _not_sinus(copy, rhythm == "AF")


def _turned(strip: Strip, amount: float, rng: Rng) -> Strip:
    return replace(strip, mv=heart.twelve_leads(turned(strip.mv[MEASURED], amount, rng)))


def _recorded_again(strip: Strip, rng: Rng) -> Strip:
    """Electrodes placed otherwise, muscle noise, and the wander that survives the filter."""
    if strip.usable.all() and rng.random() < 0.4:
        strip = _turned(strip, 0.25, rng)
    mv, (leads, samples) = strip.mv, strip.mv.shape
    if rng.random() < 0.6:
        white = rng.standard_normal((leads, samples), np.float32)
        noise = white * rng.exponential(log_uniform(rng, 0.003, 0.035), (leads, 1))
        phase = 2 * np.pi * (rng.uniform(0.15, 0.8) * np.arange(samples) / FS + rng.random((leads, 1)))
        wander = np.sin(phase.astype(np.float32)) * rng.exponential(0.25 * rng.random(), (leads, 1))
        mv = mv + band_pass(noise + wander, FS) * np.float32(strip.scale_mv / 0.4)
    shown = mv[strip.usable, strip.bounds[0] : strip.bounds[-1]]
    # A probe keeps the recording's scale, whereas a recording at that rate would have its own.
    return replace(strip, mv=mv, scale_mv=amplitude_scale(shown) if rng.random() < 0.7 else strip.scale_mv)
