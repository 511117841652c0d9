"""Alerts about when the beats come: pauses, blocks, tachycardias and flutter."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from lynx.labels import FAST_BPM
from lynx.waves.alerts import BUNDLE_BLOCKS, Alert, suspect
from lynx.waves.faults import reversed_electrodes
from lynx.waves.filter import median
from lynx.waves.measurements import SHORT_PR_MS
from lynx.waves.quality import is_child
from lynx.waves.screen.conduction import regular
from lynx.waves.screen.signs import Signs, at

TACHYCARDIA_BPM = 120
NEARLY_WIDE_MS = (
    115  # a fast QRS runs into its T and measures short, and to call VT an SVT is the worse error
)
FASTEST_LIKELY_SINUS_BPM = 150  # from here on, a P wave must be clear and have the sinus node's axis
SINUS_P_AXIS_DEG, UPWARD_P_AXIS_DEG = (0, 90), (-150, -30)
SHORT_PR_FROM_BPM, FIXED_RR_CV = 128, 0.02
FEWEST_IN_RUN, RUN_BPM, SUDDEN_RUN = 5, 140, 1.4
# Intervals this close to their median count as alike. Fast fibrillation is nearly regular too.
STRICTLY, LOOSELY = 0.035, 0.15
ESCAPE_BPM = 52
SURE_FLUTTER = 0.85


def pause(signs: Signs) -> Alert | None:
    if not signs.rhythm.pauses_s:
        return None
    start_s, end_s = span_s = max(signs.rhythm.pauses_s, key=lambda span: span[1] - span[0])
    if start_s == 0 or end_s == signs.strip.duration_s:
        what = f"asystole or lost electrodes: no beat for at least {end_s - start_s:.1f} s"
    else:
        what = f"pause: no beat for {end_s - start_s:.1f} s"
    return suspect("pause", f"{what}, {at(span_s)}", ["AF"] * (signs.rhythm.atria == "p_waves"))


def av_block(signs: Signs) -> Alert | None:
    rhythm, dropped = signs.rhythm, signs.rhythm.dropped_p
    if not dropped or rhythm.atrial_rate_bpm is None:
        return None
    ventricular_bpm = signs.measured.heart_rate_bpm or signs.rate_bpm
    rates = f"atria {rhythm.atrial_rate_bpm:.0f}/min, ventricles {ventricular_bpm:.0f}/min"
    if rhythm.dissociated:
        return suspect("av_block", f"complete AV block or AV dissociation: {rates}", BUNDLE_BLOCKS | {"AF"})
    count = f"{dropped} of {len(rhythm.p_waves)} P waves {'is' if dropped == 1 else 'are'} not conducted"
    return suspect("av_block", f"second- or third-degree AV block: {count} ({rates})", ["AF"])


def escape(signs: Signs) -> Alert | None:
    """Complete block shows no blocked P wave in atrial fibrillation, or where the P waves are too faint."""
    without_p = signs.rhythm.atria != "p_waves" and signs.measured.pr_ms is None
    if not (without_p and signs.rate_bpm < ESCAPE_BPM and regular(signs.r_s, STRICTLY)):
        return None
    what = f"a regular escape rhythm at {signs.rate_bpm:.0f}/min without P waves before it"
    return suspect("av_block", f"complete AV block or sinus arrest: {what}", BUNDLE_BLOCKS)


def flutter(signs: Signs) -> Alert | None:
    if signs.rhythm.atria != "flutter":
        return None
    rate_bpm = signs.rhythm.atrial_rate_bpm
    waves = f", with waves at {rate_bpm:.0f}/min" if rate_bpm else ""
    if rate_bpm and signs.evidence.atria["flutter"] >= SURE_FLUTTER:
        return suspect("flutter", f"atrial flutter{waves}")
    other = "another atrial tachycardia" if regular(signs.r_s, STRICTLY) else "fibrillation"
    return suspect("flutter", f"atrial flutter or {other}{waves}")


def tachycardia(signs: Signs) -> Alert | None:
    return _sustained(signs) or _ventricular_run(signs) or _supraventricular_run(signs)


def _sustained(signs: Signs) -> Alert | None:
    atria, qrs_ms = signs.rhythm.atria, signs.measured.qrs_ms
    if signs.rate_bpm < FAST_BPM:
        return None
    wide = round(qrs_ms) >= NEARLY_WIDE_MS if qrs_ms else signs.strip.narrow.mean() < 0.5
    fast, rate = signs.rate_bpm >= TACHYCARDIA_BPM, f"regular at {signs.strip.heart_rate_bpm:.0f}/min"
    if not (regular(signs.r_s, STRICTLY) if atria == "fibrillation" else regular(signs.r_s)):
        return None
    if atria == "p_waves" and signs.led.mean() >= 0.7:
        doubt = _not_sinus(signs)
    else:
        doubt = "no P wave before each QRS" if fast else None
    if doubt and wide and fast:
        return suspect(
            "wide_tachycardia", f"wide-complex tachycardia, perhaps ventricular: {rate}, with {doubt}"
        )
    if doubt and atria != "flutter":
        return suspect("svt", f"supraventricular tachycardia: {rate}, with {doubt}")
    return None


def _not_sinus(signs: Signs) -> str | None:
    """Why the P waves that lead the beats of a tachycardia seem not to be the sinus node's."""
    axis_deg, pr_ms = signs.rhythm.p_axis_deg, signs.measured.pr_ms
    very_fast = signs.rate_bpm >= FASTEST_LIKELY_SINUS_BPM
    if axis_deg is not None:
        upward = UPWARD_P_AXIS_DEG[0] < axis_deg < UPWARD_P_AXIS_DEG[1]
        odd = upward or (very_fast and not SINUS_P_AXIS_DEG[0] <= axis_deg <= SINUS_P_AXIS_DEG[1])
        if odd and not (
            signs.usually("inverted") or reversed_electrodes(signs.strip, signs.evidence.usual, True)
        ):
            return f"a P axis of {axis_deg:.0f}°"
    if pr_ms is None:
        return "no clear P wave" if very_fast else None
    fixed = signs.rate_bpm >= SHORT_PR_FROM_BPM and (signs.measured.rr_cv or 0) < FIXED_RR_CV
    short = fixed and round(pr_ms) < SHORT_PR_MS and not is_child(signs.exam)
    return f"a short PR of {pr_ms:.0f} ms" if short and signs.strip.narrow.mean() > 0.5 else None


def _runs(r_s: np.ndarray, fitting: np.ndarray, least_bpm: float) -> Iterator[tuple[slice, float]]:
    """Each fairly regular burst of fitting beats, with its rate."""
    linked = np.flatnonzero((np.diff(r_s) <= 60 / least_bpm) & fitting[1:] & fitting[:-1])
    for run in np.split(linked, np.flatnonzero(np.diff(linked) > 1) + 1):
        if len(run) + 1 >= FEWEST_IN_RUN and regular(r_s[beats := slice(run[0], run[-1] + 2)], LOOSELY):
            yield beats, 60 / float(np.diff(r_s[beats]).mean())


def _ventricular_run(signs: Signs) -> Alert | None:
    usual, r_s = signs.evidence.usual, signs.r_s
    for beats, rate_bpm in _runs(r_s, ~signs.strip.narrow & ~signs.led, TACHYCARDIA_BPM):
        # In fibrillation with a bundle-branch block all beats are wide, and some come fast.
        others = np.delete(usual, beats)
        if len(others) > 1 and abs(usual[beats].mean() - others.mean()) > 0.6:
            run = f"{len(r_s[beats])} wide beats at {rate_bpm:.0f}/min"
            return suspect("wide_tachycardia", f"ventricular tachycardia: {run}, {at(r_s[beats])}")
    return None


def _supraventricular_run(signs: Signs) -> Alert | None:
    """The sinus node cannot change its rate so suddenly."""
    r_s = signs.r_s
    for beats, rate_bpm in _runs(r_s, signs.strip.narrow, RUN_BPM):
        others_s = np.delete(np.diff(r_s), slice(beats.start, beats.stop - 1))
        sudden = len(others_s) > 1 and median(others_s) > SUDDEN_RUN * 60 / rate_bpm
        if sudden and signs.rhythm.atria in ("p_waves", "none"):
            run = f"{len(r_s[beats])} narrow beats at {rate_bpm:.0f}/min"
            return suspect("svt", f"supraventricular tachycardia: {run}, {at(r_s[beats])}")
    return None
