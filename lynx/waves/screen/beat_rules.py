"""Alerts about what the beats look like: pacing, pre-excitation, long QT, and faults of the recording."""

from __future__ import annotations

import numpy as np

from lynx.labels import WIDE_QRS_MS
from lynx.waves.alerts import BUNDLE_BLOCKS, SINUS_RATES, Alert, suspect
from lynx.waves.measurements import SHORT_PR_MS
from lynx.waves.quality import is_child
from lynx.waves.screen.signs import Signs
from lynx.waves.screen.spikes import ATRIAL_WINDOW_S, FEWEST_SPIKES, qrs_onsets_s
from lynx.waves.screen.stretches import repeat_misfit

SLURRED_QRS_MS = 110
# The delineator may start a QRS after its delta wave, so its own intervals need only come near the criteria.
NEARLY_SHORT_PR_MS, NEARLY_SLURRED_QRS_MS = 155, 80
LONG_QTC_MS, NARROW_QRS_MS = 500, 100
MOST_REPEAT_MISFIT = 0.02  # no recorded heart repeats itself within twice this


def paced_beats(signs: Signs, by_shape: bool) -> tuple[np.ndarray, np.ndarray]:
    """(beats,) bool, for the atria and for the ventricles."""
    after_s = np.subtract.outer(signs.rhythm.spikes_s, qrs_onsets_s(signs.strip))
    first_s, last_s = np.add(ATRIAL_WINDOW_S, (-0.02, 0.005))
    atrial = ((after_s > first_s) & (after_s <= last_s)).any(axis=0)
    ventricular = (np.abs(after_s) < -last_s).any(axis=0)
    if by_shape:  # many carts remove the spikes, and a bipolar one is lost at 100 Hz
        ventricular |= signs.shaped("paced") & ~signs.strip.narrow
    return atrial & (atrial.sum() >= FEWEST_SPIKES), ventricular & (ventricular.sum() >= FEWEST_SPIKES)


def paced(signs: Signs, atrial: np.ndarray, ventricular: np.ndarray) -> Alert | None:
    chambers = [name for name, beats in (("atrial", atrial), ("ventricular", ventricular)) if beats.any()]
    if not chambers:
        return None
    withholds = set(BUNDLE_BLOCKS if ventricular.any() else ())
    if atrial.mean() > 0.5:
        withholds |= {"AF", "1dAVb", *SINUS_RATES}
    if ventricular.mean() > 0.5:  # a pacemaker that follows the P waves keeps the sinus rate
        withholds |= {"1dAVb", *(SINUS_RATES if signs.measured.pr_ms is None else ())}
    count = f"{np.sum(atrial | ventricular)} of {len(atrial)} beats"
    sign = "follow a spike" if signs.rhythm.spikes_s else "have a paced shape, though no spike shows"
    return suspect("paced", f"{' and '.join(chambers)} pacing: {count} {sign}", withholds)


def pre_excitation(signs: Signs) -> Alert | None:
    pr_ms, qrs_ms = signs.measured.pr_ms, signs.measured.qrs_ms
    if signs.corrections.boundaries_ms.keys() - {"t_offset"}:  # the reader's intervals then decide
        found = bool(pr_ms and qrs_ms and round(pr_ms) < SHORT_PR_MS and round(qrs_ms) >= SLURRED_QRS_MS)
    elif signs.usually("pre_excitation"):
        found = (pr_ms or 0) < NEARLY_SHORT_PR_MS and (qrs_ms or np.inf) >= NEARLY_SLURRED_QRS_MS
    else:
        found = np.sum(signs.shaped("pre_excitation") & signs.led & ~signs.strip.narrow) > 2
    return suspect("pre_excitation", "pre-excitation: an early, slurred start of the QRS") if found else None


def long_qt(signs: Signs) -> Alert | None:
    qtc_ms, qrs_ms = signs.measured.qtc_fridericia_ms, signs.measured.qrs_ms
    if qtc_ms is None or qrs_ms is None:
        return None
    widening_ms = (qrs_ms - NARROW_QRS_MS) * (round(qrs_ms) >= WIDE_QRS_MS)
    if round(qtc_ms - widening_ms) <= LONG_QTC_MS:
        return None
    despite = ", more than the wide QRS explains" if widening_ms else ""
    return suspect("long_qt", f"long QT: QTc {qtc_ms:.0f} ms (Fridericia){despite}")


def inverted(signs: Signs) -> Alert | None:
    if not signs.usually("inverted"):
        return None
    return suspect("inverted", "inverted recording: every lead seems upside down")


def repeated(signs: Signs) -> Alert | None:
    if repeat_misfit(signs.strip.r, signs.evidence.slope) > MOST_REPEAT_MISFIT:
        return None
    return suspect("repeated_beat", "copies of one beat or stretch: even the noise repeats")


def time_scale(signs: Signs) -> Alert | None:
    qrs_ms = signs.measured.qrs_ms
    if signs.usually("too_slow") and (qrs_ms or np.inf) >= SLURRED_QRS_MS:
        fault = "long"
    elif signs.usually("too_fast") and not is_child(signs.exam):  # its T waves may have passed for wide beats
        fault = "short"
    else:
        return None
    return suspect(
        "time_scale", f"wrong sampling rate: at {signs.exam.fs:g} Hz, P, QRS and QT are all too {fault}"
    )
