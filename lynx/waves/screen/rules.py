"""When each alert is raised: the detectors give evidence, and what a reader can correct decides."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lynx.exam import Exam
from lynx.labels import WIDE_QRS_MS
from lynx.waves.alerts import BUNDLE_BLOCKS, KINDS, SINUS_RATES, Alert, suspect
from lynx.waves.corrections import Corrections
from lynx.waves.filter import FS
from lynx.waves.measurements import Measurements
from lynx.waves.quality import is_child
from lynx.waves.rhythm import Rhythm
from lynx.waves.screen import stretches
from lynx.waves.screen.conduction import regular
from lynx.waves.screen.evidence import Evidence
from lynx.waves.screen.spikes import FEWEST_SPIKES
from lynx.waves.strip import QRS_ONSET, Strip

TACHYCARDIA_BPM = 120
FASTEST_SINUS_LIKE_BPM = 140  # above it, P waves that are not the sinus node's mean atrial tachycardia
SINUS_P_AXIS_DEG = (-15, 100)
FEWEST_IN_RUN = 5
ESCAPE_BPM, ESCAPE_INTERVAL = 52, 0.04
SURE_FLUTTER = 0.85
LIKELY = {"pre_excitation": 0.7, "paced": 0.7, "inverted": 0.8, "too_slow": 0.9, "too_fast": 0.9}
SHORT_PR_MS, SLURRED_QRS_MS = 120, 110
# The delineator may start a QRS after its delta wave, so its own intervals need only come near those.
NEARLY_SHORT_PR_MS, NEARLY_SLURRED_QRS_MS = 170, 90
LONG_QTC_MS, NARROW_QRS_MS = 500, 100
NARROWEST_ADULT_QRS_MS = 85
ATRIAL_SPIKE_S = 0.065  # before the QRS


@dataclass(frozen=True, eq=False)
class Screen:
    exam: Exam
    strip: Strip
    measured: Measurements
    rhythm: Rhythm
    evidence: Evidence
    corrections: Corrections

    def alerts(self) -> tuple[Alert, ...]:
        if span := stretches.chaotic_span(self.strip, self.evidence.slope, self.exam.calibrated):
            # Whatever was taken for a beat or a wave there says nothing.
            return (
                suspect("chaotic", f"ventricular fibrillation, or an artefact like it, at {_seconds(span)}"),
            )
        found = [self._pause()]
        if self.evidence.shapes:
            found += self._with_beats()
        order = list(KINDS)
        return tuple(sorted(filter(None, found), key=lambda alert: order.index(alert.code)))

    def _with_beats(self) -> list[Alert | None]:
        time_scale, tachycardia = self._time_scale(), self._tachycardia()
        wide = tachycardia is not None and tachycardia.code == "wide_tachycardia"
        inverted = None if wide else self._inverted()
        # A beat's shape is judged only where nothing else explains it.
        by_shape = not (time_scale or wide or inverted)
        paced = self._paced(by_shape)
        found = [time_scale, tachycardia, inverted, paced, self._repeated()]
        if not (wide or (paced and paced.withholds >= BUNDLE_BLOCKS)):
            found.append(self._av_block() or (None if time_scale or paced else self._escape()))
        if not (time_scale or wide):
            found.append(self._flutter())
        if by_shape and not paced:
            found.append(self._pre_excitation())
        if not (time_scale or tachycardia or self.rhythm.atria == "flutter"):
            found.append(self._long_qt())
        return found

    @cached_property
    def _r_s(self) -> np.ndarray:
        return self.strip.r / FS

    @cached_property
    def _rate_bpm(self) -> float:
        return self.strip.median_rate_bpm or 0

    def _shaped(self, shape: str) -> np.ndarray:
        """(beats,) bool: those whose family has this shape."""
        return np.any(
            [beats & (odds[shape] >= LIKELY[shape]) for beats, odds in self.evidence.shapes], axis=0
        )

    def _usually(self, shape: str) -> bool:
        return self.evidence.shapes[0][1][shape] >= LIKELY[shape]

    def _pause(self) -> Alert | None:
        if not self.rhythm.pauses_s:
            return None
        start_s, end_s = span = max(self.rhythm.pauses_s, key=lambda span: span[1] - span[0])
        open_ended = start_s == 0 or end_s == self.strip.duration_s
        length = f"{'at least ' * open_ended}{end_s - start_s:.1f} s"
        what = "asystole or lost electrodes" if open_ended else "pause"
        return suspect(
            "pause",
            f"{what}: no beat for {length}, at {_seconds(span)}",
            ["AF"] * (self.rhythm.atria == "p_waves"),
        )

    def _av_block(self) -> Alert | None:
        waves, atrial_bpm = self.rhythm.p_waves, self.rhythm.atrial_rate_bpm
        if atrial_bpm is None or not self.rhythm.dropped_p:
            return None
        rates = (
            f"atria {atrial_bpm:.0f}/min, ventricles {self.measured.heart_rate_bpm or self._rate_bpm:.0f}/min"
        )
        if self.rhythm.dissociated:
            return suspect(
                "av_block", f"complete AV block or AV dissociation: {rates}", BUNDLE_BLOCKS | {"AF"}
            )
        blocked = self.rhythm.dropped_p
        count = f"{blocked} of {len(waves)} P waves {'is' if blocked == 1 else 'are'} not conducted"
        return suspect("av_block", f"second- or third-degree AV block: {count} ({rates})", ["AF"])

    def _escape(self) -> Alert | None:
        without_p = self.rhythm.atria != "p_waves" and self.measured.pr_ms is None
        if not (without_p and self._rate_bpm < ESCAPE_BPM and regular(self._r_s, ESCAPE_INTERVAL)):
            return None
        what = f"a regular escape rhythm at {self._rate_bpm:.0f}/min with no P wave before it"
        return suspect("av_block", f"complete AV block or sinus arrest: {what}", BUNDLE_BLOCKS)

    def _tachycardia(self) -> Alert | None:
        if self._rate_bpm >= TACHYCARDIA_BPM and regular(self._r_s) and not self._sinus():
            rate, qrs_ms = f"regular at {self._rate_bpm:.0f}/min", self.measured.qrs_ms
            if (round(qrs_ms) >= WIDE_QRS_MS) if qrs_ms else self.strip.narrow.mean() < 0.5:
                what = "wide-complex tachycardia, which may be ventricular"
                return suspect("wide_tachycardia", f"{what}: {rate} without a sinus P wave before each QRS")
            if self.rhythm.atria != "flutter":
                return suspect(
                    "svt", f"supraventricular tachycardia: narrow and {rate} without sinus P waves"
                )
        return self._ventricular_run()

    def _sinus(self) -> bool:
        """Whether a P wave that may be the sinus node's leads each beat."""
        if (
            self.rhythm.atria != "p_waves"
            or np.mean([beat.pr_ms is not None for beat in self.rhythm.beats]) < 0.7
        ):
            return False
        axis_deg, (low, high) = self.rhythm.p_axis_deg, SINUS_P_AXIS_DEG
        return self._rate_bpm < FASTEST_SINUS_LIKE_BPM or axis_deg is None or low <= axis_deg <= high

    def _ventricular_run(self) -> Alert | None:
        """A burst of wide beats in a strip of another rhythm."""
        fast = np.diff(self._r_s) <= 60 / TACHYCARDIA_BPM
        unled = ~self.strip.narrow & [beat.pr_ms is None for beat in self.rhythm.beats]
        linked = np.flatnonzero(fast & unled[1:] & unled[:-1])
        for run in np.split(linked, np.flatnonzero(np.diff(linked) > 1) + 1):
            if len(run) + 1 < FEWEST_IN_RUN:
                continue
            beats = slice(run[0], run[-1] + 2)
            times_s, others = self._r_s[beats], np.delete(self.evidence.usual, beats)
            # In fibrillation with a bundle-branch block, all beats are wide and some come fast.
            unlike = len(others) and abs(self.evidence.usual[beats].mean() - others.mean()) > 0.6
            if unlike and regular(times_s, 0.15):
                run_of = f"{len(times_s)} wide beats at {60 / np.diff(times_s).mean():.0f}/min"
                return suspect(
                    "wide_tachycardia", f"ventricular tachycardia: {run_of}, at {_seconds(times_s[[0, -1]])}"
                )
        return None

    def _flutter(self) -> Alert | None:
        if self.rhythm.atria != "flutter":
            return None
        if self.evidence.atria["flutter"] >= SURE_FLUTTER and self.rhythm.atrial_rate_bpm:
            return suspect("flutter", f"atrial flutter, with waves at {self.rhythm.atrial_rate_bpm:.0f}/min")
        return suspect(
            "flutter", "atrial flutter or " + ("tachycardia" if regular(self._r_s) else "fibrillation")
        )

    def _paced(self, by_shape: bool) -> Alert | None:
        onsets_s = np.fmin(self.strip.global_marks[:, QRS_ONSET] / FS, self._r_s)
        lead_s = onsets_s[:, None] - self.rhythm.spikes_s
        atrial = ((lead_s >= ATRIAL_SPIKE_S) & (lead_s < 0.35)).any(axis=1)
        ventricular = (np.abs(lead_s) < ATRIAL_SPIKE_S).any(axis=1)
        if by_shape:
            ventricular |= (
                self._shaped("paced") & ~self.strip.narrow & ~(atrial & (self.strip.wide.mean() < 0.5))
            )
        chambers = [
            name
            for name, paced in (("atrial", atrial), ("ventricular", ventricular))
            if paced.sum() >= FEWEST_SPIKES - 1
        ]
        if not chambers:
            return None
        withholds = {"AF", "1dAVb", *SINUS_RATES} if "atrial" in chambers else set()
        if "ventricular" in chambers:
            withholds |= {"1dAVb", *BUNDLE_BLOCKS}
            # A pacemaker that follows the P waves keeps the sinus rate.
            if ventricular.mean() > 0.5 and self.measured.pr_ms is None:
                withholds |= SINUS_RATES
        sign = (
            "spikes come before the beats"
            if self.rhythm.spikes_s
            else "the QRS has a paced shape, though no spike shows"
        )
        return suspect("paced", f"{' and '.join(chambers)} pacing: {sign}", withholds)

    def _pre_excitation(self) -> Alert | None:
        pr_ms, qrs_ms = self.measured.pr_ms, self.measured.qrs_ms
        if self.corrections.boundaries_ms.keys() - {"t_offset"}:
            found = pr_ms and qrs_ms and round(pr_ms) < SHORT_PR_MS and round(qrs_ms) >= SLURRED_QRS_MS
        elif self._usually("pre_excitation"):
            found = (pr_ms or 0) < NEARLY_SHORT_PR_MS and (qrs_ms or np.inf) >= NEARLY_SLURRED_QRS_MS
        else:
            found = self.rhythm.atria == "p_waves" and self._shaped("pre_excitation").any()
        return (
            suspect("pre_excitation", "pre-excitation: a short PR and a slurred start of the QRS")
            if found
            else None
        )

    def _long_qt(self) -> Alert | None:
        qtc_ms, qrs_ms = self.measured.qtc_fridericia_ms, self.measured.qrs_ms
        if qtc_ms is None or qrs_ms is None:
            return None
        widening_ms = (qrs_ms - NARROW_QRS_MS) * (round(qrs_ms) >= WIDE_QRS_MS)
        if round(qtc_ms - widening_ms) <= LONG_QTC_MS:
            return None
        despite = ", more than the wide QRS explains" if widening_ms else ""
        return suspect("long_qt", f"long QT: QTc {qtc_ms:.0f} ms (Fridericia){despite}")

    def _inverted(self) -> Alert | None:
        return (
            suspect("inverted", "inverted recording: every lead seems upside down")
            if self._usually("inverted")
            else None
        )

    def _repeated(self) -> Alert | None:
        if stretches.repeat_misfit(self.strip.r, self.evidence.slope) > stretches.MOST_REPEAT_MISFIT:
            return None
        return suspect(
            "repeated_beat", "copies of one beat or stretch, noise included: the rhythm is not the patient's"
        )

    def _time_scale(self) -> Alert | None:
        qrs_ms = self.measured.qrs_ms
        if self._usually("too_slow") and (qrs_ms or np.inf) >= SLURRED_QRS_MS:
            fault = "long"
        elif self._usually("too_fast") and (qrs_ms or 0) < NARROWEST_ADULT_QRS_MS and not is_child(self.exam):
            fault = "short"
        else:
            return None
        return suspect(
            "time_scale", f"wrong sampling rate: at {self.exam.fs:g} Hz, P, QRS and QT are all too {fault}"
        )


def _seconds(span: tuple[float, float] | np.ndarray) -> str:
    return f"{span[0]:.1f}-{span[1]:.1f} s"
