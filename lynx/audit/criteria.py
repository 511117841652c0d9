"""Each known label's clinical criterion, decided from the measurements."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass, replace

from lynx.datasets.harmonised import IRREGULAR_RR_CV
from lynx.labels import FAST_BPM, KNOWN, LONG_PR_MS, SLOW_BPM, WIDE_QRS_MS
from lynx.waves.measurements import Measurements

BLOCKS = ("RBBB", "LBBB")
IRREGULAR_PERCENT = 6  # RR variation, as SD over mean
OTHERS_SLOW_BPM = 60


@dataclass(frozen=True)
class Criterion:
    measured: str
    rule: str
    met: bool | None  # None when the measurements cannot tell
    note: str = ""

    @property
    def text(self) -> str:
        return f"{self.measured} (criterion: {self.rule})"


def criterion(label: str, measurements: Measurements, ruled_out: Container[str] = ()) -> Criterion | None:
    """For adults. It is decided on the rounded number that is shown: PR 200.3 ms is not "over 200".

    None for a label whose definition is not known. For one that an alert rules out, nothing is decided.
    """
    if label not in KNOWN:
        return None
    found = _decide(label, measurements)
    return (
        replace(found, met=None, note="It does not apply, given the alert.") if label in ruled_out else found
    )


def _decide(label: str, measurements: Measurements) -> Criterion:
    if label == "1dAVb":
        found = _interval(measurements, "PR", f"over {LONG_PR_MS} ms", LONG_PR_MS + 1)
        return _blocked(found.measured, found.rule) if found.met and measurements.blocked_p else found
    if label in BLOCKS:
        return _interval(measurements, "QRS", f"{WIDE_QRS_MS} ms or more", WIDE_QRS_MS)
    return _fibrillation(measurements) if label == "AF" else _sinus_rate(label, measurements)


def _blocked(measured: str, rule: str) -> Criterion:
    note = "Some P waves seem not to conduct, which this criterion does not allow for."
    return Criterion(f"{measured}, P possibly blocked", rule, None, note)


def _interval(measurements: Measurements, name: str, rule: str, least_ms: int) -> Criterion:
    field = f"{name.lower()}_ms"
    if (ms := getattr(measurements, field)) is None:
        return Criterion(f"{name} not measurable", rule, None, measurements.withheld.get(field, ""))
    return Criterion(f"{name} {round(ms)} ms", rule, round(ms) >= least_ms)


def _fibrillation(measurements: Measurements) -> Criterion:
    rule = "irregular RR and no P waves"
    if measurements.rr_cv is None:
        return Criterion("RR not measurable", rule, None, measurements.withheld.get("rr_cv", ""))
    variation = round(100 * measurements.rr_cv)
    absent = "no conducted P waves" if measurements.blocked_p else "no P waves found"
    measured = f"RR variation {variation}%, {'P waves found' if measurements.p_waves else absent}"
    if variation < IRREGULAR_PERCENT:
        return Criterion(measured, rule, False)
    if measurements.p_waves and measurements.pr_ms is None:  # as coarse fibrillatory waves would
        return Criterion(measured, rule, None, measurements.withheld.get("pr_ms", ""))
    return Criterion(measured, rule, not measurements.p_waves)


def _sinus_rate(label: str, measurements: Measurements) -> Criterion:
    rule = f"sinus, {SLOW_BPM}/min or less" if label == "SB" else f"sinus, {FAST_BPM}/min or more"
    if measurements.heart_rate_bpm is None:
        return Criterion("Rate not measurable", rule, None, measurements.withheld.get("heart_rate_bpm", ""))
    rate_bpm = round(measurements.heart_rate_bpm)
    measured, conducted = f"Rate {rate_bpm}/min", measurements.pr_ms is not None
    if measurements.blocked_p:  # the sinus rate is then not the rate that is measured
        return _blocked(measured, rule)
    if rate_bpm > SLOW_BPM if label == "SB" else rate_bpm < FAST_BPM:
        disputed = label == "SB" and rate_bpm < OTHERS_SLOW_BPM and conducted
        note = f"Some define sinus bradycardia as under {OTHERS_SLOW_BPM}/min." if disputed else ""
        return Criterion(measured, rule, False, note)
    if _fibrillation(measurements).met:
        return Criterion(f"{measured}, irregular, no P waves found", rule, False)
    if (measurements.rr_cv or 0) > IRREGULAR_RR_CV:
        return Criterion(
            f"{measured}, uneven", rule, None, "The ventricular rate need not be the sinus rate."
        )
    if conducted:
        return Criterion(measured, rule, True)
    # A P wave can hide in the T wave before it, so not finding one does not rule sinus rhythm out.
    return Criterion(
        f"{measured}, sinus rhythm unconfirmed", rule, None, measurements.withheld.get("pr_ms", "")
    )
