"""Altered copies of a training exam, each with the labels that the six definitions give it.

Real exams tie rate to everything else: few have a bundle-branch block at 40/min, or sit within a beat of
a threshold. No copy has a region deleted, its beats replaced or its rhythm evened out, so those audits
show the model graphs of a kind that it never saw.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from lynx.datasets import statements
from lynx.datasets.harmonised import IRREGULAR_RR_CV, ROUNDING_BPM
from lynx.errors import InfeasibleProbe
from lynx.labels import FAST_BPM, LABELS, SLOW_BPM
from lynx.probes.edits import edit
from lynx.probes.probe import Probe
from lynx.waves.filter import FS, amplitude_scale, band_pass
from lynx.waves.measurements import Measurements
from lynx.waves.strip import Strip

AV_BLOCK, RBBB, LBBB, SB, AF, ST = range(len(LABELS))
# Ranges of imposed rates and their shares: densest around the two thresholds.
RATES_BPM = {(32, 44): 0.17, (44, 57): 0.28, (57, 90): 0.20, (90, 110): 0.25, (110, 150): 0.10}
DOUBTFUL_PR_MS = (195, 215)  # readers disagree in here, so real exams alone set the threshold


def altered_copy(
    strip: Strip, labels: np.ndarray, codes: frozenset[str], measured: Measurements, rng: np.random.Generator
) -> tuple[Strip, dict[int, float]]:
    """The copy, and the new values of the labels that its edits decide."""
    changed: dict[int, float] = {}
    doubtful_rhythm = codes & (statements.NOT_SINUS | statements.UNCERTAIN_SINUS_RATE)
    sinus = (
        not doubtful_rhythm
        and labels[AF] == 0
        and measured.pr_ms is not None
        and (measured.rr_cv or 0) <= IRREGULAR_RR_CV
    )
    probe = _draw_probe(sinus, labels, rng)
    try:
        strip = edit(strip, probe)
    except InfeasibleProbe:
        probe = Probe()
    if sinus and probe.heart_rate and (rate_bpm := strip.median_rate_bpm):
        changed |= {SB: rate_bpm < SLOW_BPM + ROUNDING_BPM, ST: rate_bpm > FAST_BPM - ROUNDING_BPM}
    if probe.pr_ms:
        low_ms, high_ms = DOUBTFUL_PR_MS
        changed[AV_BLOCK] = np.nan if low_ms < probe.pr_ms < high_ms else probe.pr_ms >= high_ms
    if probe.qrs_ms:
        changed |= {RBBB: 0, LBBB: 0}
    return _add_noise(strip, rng), changed


def _draw_probe(sinus: bool, labels: np.ndarray, rng: np.random.Generator) -> Probe:
    rate_bpm = pr_ms = qrs_ms = None
    if (sinus or labels[AF] == 1) and rng.random() < 0.6:
        rate_bpm = rng.uniform(*rng.choice(list(RATES_BPM), p=list(RATES_BPM.values())))
    if sinus and rng.random() < 0.25:
        pr_ms = rng.triangular(130, 205, 340)
    if (labels[[RBBB, LBBB]] == 1).any() and rng.random() < 0.12:
        qrs_ms = rng.uniform(85, 105)  # the same shape, but too narrow for a complete block
    return Probe(heart_rate=rate_bpm, pr_ms=pr_ms, qrs_ms=qrs_ms)


def _add_noise(strip: Strip, rng: np.random.Generator) -> Strip:
    """Muscle noise and the wander that survives the filter, at levels that differ between leads."""
    if rng.random() < 0.4:
        return strip
    leads, samples = strip.mv.shape
    white = rng.standard_normal((leads, samples), np.float32)
    noise = white * rng.exponential(0.03 * rng.random(), (leads, 1))
    phase = 2 * np.pi * (rng.uniform(0.15, 0.8) * np.arange(samples) / FS + rng.random((leads, 1)))
    wander = np.sin(phase) * rng.exponential(0.25 * rng.random(), (leads, 1))
    mv = strip.mv + band_pass(noise + wander, FS) * np.float32(strip.scale_mv / 0.4)
    return replace(strip, mv=mv, scale_mv=amplitude_scale(mv[strip.usable]))
