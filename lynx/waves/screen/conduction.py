"""From P waves and beats to a rhythm: which P wave led to which beat, and which beats came early."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from lynx.exam import Exam
from lynx.waves.corrections import USUAL_P_S, Corrections
from lynx.waves.filter import FS, median
from lynx.waves.measurements import frontal_axis
from lynx.waves.rhythm import Atria, Beat, Conduction, PWave, Rhythm
from lynx.waves.screen.evidence import Evidence, flutter_waves_s
from lynx.waves.screen.spikes import find_spikes, qrs_onsets_s
from lynx.waves.screen.stretches import chaotic_span, find_pauses
from lynx.waves.strip import P_OFFSET, P_ONSET, Strip

LIKELY_FLUTTER = 0.3
LIKELY_BLOCK = 0.5
PR_RANGE_S = (0.06, 0.6)
SAME_P_S = 0.07
SAME_PR_S, LEAST_SAME_PR = 0.02, 0.65
EVEN_RR = 1.15  # the longest interval over the shortest
ON_TIME_P = 0.8  # of the usual PP interval
EARLY = 0.8  # of the usual RR interval
SAME_INTERVAL, LEAST_REGULAR = 0.07, 0.75


def find_rhythm(exam: Exam, strip: Strip, evidence: Evidence, corrections: Corrections) -> Rhythm:
    r_s = strip.r / FS
    rr_s = np.diff(r_s, prepend=np.nan)
    if chaotic_s := chaotic_span(strip, evidence.slope, exam.calibrated):
        # Whatever was taken for a beat or a wave there says nothing.
        return Rhythm(
            beats=tuple(Beat(time_s, None, None, None) for time_s in r_s.tolist()), chaotic_s=chaotic_s
        )
    atria = _atria(evidence, corrections.boundaries_ms)
    spikes_s = find_spikes(exam, strip)
    early = _early(rr_s, evidence.usual) & np.isnan(spikes_s).all(axis=0)
    ventricular = early & ~evidence.usual & strip.wide
    p_s, pr_s = np.zeros((0, 2)), np.full(len(r_s), np.nan)
    conduction: list[Conduction] = []
    if atria == "p_waves":
        p_s, pr_s, conduction = _conduct(strip, evidence, ventricular, "p_onset" in corrections.boundaries_ms)
    dropped = _on_time(p_s[:, 0]) & np.array([kind == "blocked" for kind in conduction], bool)
    # The detector must agree that there is block, unless it is the reader who took a beat away.
    if not corrections.removed_s and (evidence.block < LIKELY_BLOCK or _leaves_no_gap(dropped, r_s)):
        conduction = [
            "unknown" if doubted else kind for doubted, kind in zip(dropped, conduction, strict=True)
        ]
        dropped[:] = False
    # Where the atria or the AV node make the rhythm uneven, an early beat of the usual shape is no ectopic.
    atrial = early & ~ventricular & (atria == "p_waves" and evidence.block < LIKELY_BLOCK)
    ectopic = np.select([ventricular, atrial], ["ventricular", "supraventricular"], "").tolist()
    flutter_s = flutter_waves_s(evidence.flutter) if atria == "flutter" else np.zeros(0)
    return Rhythm(
        atria,
        tuple(
            Beat(time_s, _ms(rr), _ms(pr), kind or None)
            for time_s, rr, pr, kind in zip(r_s.tolist(), rr_s.tolist(), pr_s.tolist(), ectopic, strict=True)
        ),
        tuple(
            PWave(onset, offset, kind) for (onset, offset), kind in zip(p_s.tolist(), conduction, strict=True)
        ),
        flutter_waves_s=tuple(flutter_s.tolist()),
        spikes_s=tuple(np.sort(spikes_s[~np.isnan(spikes_s)]).tolist()),
        pauses_s=tuple(find_pauses(exam, strip, evidence.slope, corrections.changes_beats)),
        atrial_rate_bpm=_rate_bpm(flutter_s if len(flutter_s) else p_s.mean(axis=1)),
        p_axis_deg=_p_axis(strip, p_s) if exam.calibrated else None,
        dropped_p=conduction.count("dissociated") + int(dropped.sum()),
    )


def regular(times_s: np.ndarray, tolerance: float = SAME_INTERVAL) -> bool:
    """Whether most intervals are alike, so that an ectopic beat or two do not count."""
    intervals = np.diff(times_s)
    return (
        len(intervals) > 1
        and np.mean(np.abs(intervals / median(intervals) - 1) <= tolerance) >= LEAST_REGULAR
    )


def _ms(seconds: float) -> float | None:
    return None if np.isnan(seconds) else 1000 * seconds


def _atria(evidence: Evidence, corrected: Mapping[str, float | None]) -> Atria:
    """A reader who marks a P wave, or says that there is none, overrules the detector."""
    if corrected.get("p_onset") is not None:
        return "p_waves"
    likelihoods = {k: p for k, p in evidence.atria.items() if k != "p_waves" or "p_onset" not in corrected}
    if likelihoods.get("flutter", 0) >= LIKELY_FLUTTER:
        return "flutter"
    likelihoods.pop("flutter", None)
    return max(likelihoods, key=likelihoods.__getitem__, default="none")


def _early(rr_s: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """A beat must also be sudden, which tells it from the slow swings of sinus arrhythmia."""
    if len(rr_s) < 3:
        return np.zeros(len(rr_s), bool)
    between_usual = rr_s[1:][usual[1:] & usual[:-1]]
    usual_s = median(between_usual) if len(between_usual) > 1 else rr_s[1:].mean()
    alternating = rr_s < 0.7 * np.fmin(np.roll(rr_s, 1), np.roll(rr_s, -1))
    sudden = ~(rr_s > EARLY * np.roll(rr_s, 1)) | ~usual
    return sudden & (alternating | (rr_s < np.where(usual, EARLY, 0.95) * usual_s))


def _conduct(
    strip: Strip, evidence: Evidence, ventricular: np.ndarray, corrected: bool
) -> tuple[np.ndarray, np.ndarray, list[Conduction]]:
    """Each P wave's onset and offset, each beat's PR, and what became of each P wave."""
    marks_s, qrs_s = strip.global_marks / FS, qrs_onsets_s(strip)
    marked_s = marks_s[marks_s[:, P_ONSET] > 1 / FS][:, [P_ONSET, P_OFFSET]]
    apart = (
        not corrected
        and evidence.block >= LIKELY_BLOCK
        and _dissociated(evidence.p_s, strip.r[~ventricular] / FS)
    )
    p_s = _p_spans(evidence.p_s, marked_s, add_marked=not apart).clip(0, strip.duration_s)
    pr_s = np.full(len(qrs_s), np.nan)
    if apart or not len(p_s):
        return p_s, pr_s, ["dissociated"] * len(p_s)
    shortest_s, longest_s = PR_RANGE_S
    source = np.searchsorted(p_s[:, 0], qrs_s - shortest_s) - 1  # the last P wave that could have led to each
    since_s = qrs_s - p_s[source, 0]
    led = (np.diff(source, prepend=-1) > 0) & (since_s <= longest_s) & ~ventricular
    pr_s[led] = since_s[led]
    # A P wave finds the ventricles refractory in and just after an ectopic beat, and before the first beat
    # they may be so from one that the strip does not show.
    after_s = p_s[:, :1] - qrs_s[ventricular | ~evidence.usual]
    unknown = ((after_s > -0.25) & (after_s < 0.5)).any(axis=1) | (p_s[:, 0] <= 0.05)
    unknown |= p_s[:, 0] + pr_s[led].max(initial=0.2) + 0.2 > strip.duration_s
    conduction = np.where(unknown, "unknown", "blocked").astype(object)
    conduction[source[led]] = "conducted"
    return p_s, pr_s, conduction.tolist()


def _p_spans(middles_s: np.ndarray, marked_s: np.ndarray, add_marked: bool) -> np.ndarray:
    """(P waves, 2). The delineator's boundaries, and so a reader's, are used wherever it has the wave too."""
    width_s = median(np.diff(marked_s)[:, 0]) if len(marked_s) else USUAL_P_S
    distances_s = np.abs(middles_s[:, None] - marked_s.mean(axis=1))
    unmarked = ~(distances_s < (2 if add_marked else 1) * SAME_P_S).any(axis=1)
    kept = add_marked | (distances_s < SAME_P_S).any(axis=0)
    spans_s = np.vstack([marked_s[kept], np.add.outer(middles_s[unmarked], [-width_s / 2, width_s / 2])])
    return spans_s[np.argsort(spans_s[:, 0])]


def _dissociated(p_s: np.ndarray, r_s: np.ndarray) -> bool:
    """The beats keep their own pace whatever their distance from a P wave. In Wenckebach they would not."""
    if len(p_s) < 4 or not regular(r_s):
        return False
    r_s = r_s[r_s > p_s[0]]
    since_s = r_s - p_s[np.searchsorted(p_s, r_s) - 1]
    alike = np.abs(since_s - since_s[:, None]) <= SAME_PR_S
    return len(r_s) > 2 and alike.mean(axis=1).max() < LEAST_SAME_PR


def _leaves_no_gap(dropped: np.ndarray, r_s: np.ndarray) -> bool:
    """Beats stay even only if every interval drops a P wave. A peaked T passes for one only now and then."""
    rr_s = np.diff(r_s)
    return bool(dropped.any() and dropped.sum() <= len(rr_s) / 2 and rr_s.max() < EVEN_RR * rr_s.min())


def _on_time(onsets_s: np.ndarray) -> np.ndarray:
    if len(onsets_s) < 3:
        return np.zeros(len(onsets_s), bool)
    intervals_s = np.diff(onsets_s)
    return np.append(intervals_s[0], intervals_s) >= ON_TIME_P * median(intervals_s)


def _rate_bpm(times_s: np.ndarray) -> float | None:
    """Over the intervals that hide no further wave."""
    intervals_s = np.diff(times_s)
    if len(intervals_s) < 2:
        return None
    return 60 / float(intervals_s[intervals_s < 1.6 * median(intervals_s)].mean())


def _p_axis(strip: Strip, p_s: np.ndarray) -> float | None:
    """Of the P waves that are clear of a QRS."""
    after_s = p_s[:, :1] - strip.r / FS
    clear = p_s[~((after_s > -0.1) & (after_s < 0.1)).any(axis=1)]
    if len(clear) < 2:
        return None
    at = np.round(np.linspace(clear[:, 0], clear[:, 1], 16) * FS).astype(int)
    waves = strip.mv[:6].take(at, axis=1, mode="clip")
    return frontal_axis(median(waves - np.linspace(waves[:, 0], waves[:, -1], 16, axis=1)), strip.usable)
