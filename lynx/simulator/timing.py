"""When the atria and the ventricles fire in each rhythm. All times are onsets, in seconds."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

# Each rhythm's typical ventricular rate.
RHYTHMS = {
    "sinus": 70,
    "AF": 70,
    "wenckebach": 58,
    "mobitz_2": 58,
    "2:1_block": 42,
    "3:1_block": 32,
    "complete_block": 38,
    "flutter": 75,
    "SVT": 185,
    "VT": 170,
    "VF": 70,  # of the sinus beats that it interrupts
    "paced": 70,
}
BREATH_HZ = 0.24
END_MARGIN_S = 0.02  # a QRS that would end later is left out, so that none is cut
FLUTTER_BPM = 300
DISSOCIATED_ATRIA_BPM = 83
P_WAVES_PER_GROUP = 4  # of which second-degree block drops the last
WENCKEBACH_DELAY_S = 0.16
ECTOPIC_EVERY, COUPLING = 5, 0.62  # an ectopic beat comes after this share of the usual interval
EVENT_SHARE = 0.35  # how far into the signal a pause or VF starts


@dataclass(frozen=True, eq=False)
class Timing:
    """From one beat before the signal to past its end."""

    qrs_s: np.ndarray  # (beats,)
    pr_s: np.ndarray  # (beats,) NaN where no P wave was conducted
    ventricular: np.ndarray  # (beats,) bool: the ventricular ectopic beats
    lone_p_s: np.ndarray  # the P waves that were not conducted

    @property
    def p_s(self) -> np.ndarray:
        return np.sort(np.append((self.qrs_s - self.pr_s)[~np.isnan(self.pr_s)], self.lone_p_s))


def timing(
    rhythm: str, rr_s: float, pr_s: float, qrs_s: float, duration_s: float, rng: np.random.Generator
) -> Timing:
    if rhythm in ("wenckebach", "mobitz_2"):
        p_s = _onsets(rr_s * (1 - 1 / P_WAVES_PER_GROUP), qrs_s, "sinus", duration_s, rng) - pr_s
        delay_s = WENCKEBACH_DELAY_S * (rhythm == "wenckebach")
        return conduct(p_s, second_degree(len(p_s), P_WAVES_PER_GROUP, pr_s, delay_s))
    onsets_s = _onsets(rr_s, qrs_s, rhythm, duration_s, rng)
    if rhythm in ("sinus", "paced", "VF"):
        return Timing(onsets_s, np.full(len(onsets_s), pr_s), np.zeros(len(onsets_s), bool), np.zeros(0))
    if rhythm in ("2:1_block", "3:1_block"):
        ratio = int(rhythm[0])
        steps = np.arange((len(onsets_s) - 1) * ratio + 1)
        p_s = np.interp(steps / ratio, np.arange(len(onsets_s)), onsets_s) - pr_s
        return conduct(p_s, np.where(steps % ratio, np.nan, pr_s))
    p_s = np.zeros(0)
    if rhythm == "complete_block":
        p_s = _onsets(60 / DISSOCIATED_ATRIA_BPM, 0, "sinus", duration_s, rng) - rng.random()
    return unconducted(onsets_s, p_s)


def conduct(p_s: np.ndarray, pr_s: np.ndarray) -> Timing:
    """The beats that follow these P waves, given each one's PR, which is NaN if it is blocked."""
    passed = ~np.isnan(pr_s)
    return Timing((p_s + pr_s)[passed], pr_s[passed], np.zeros(passed.sum(), bool), p_s[~passed])


def unconducted(qrs_s: np.ndarray, p_s: np.ndarray) -> Timing:
    return Timing(qrs_s, np.full(len(qrs_s), np.nan), np.zeros(len(qrs_s), bool), p_s)


def second_degree(count: int, group: int, pr_s: float, delay_s: float) -> np.ndarray:
    """The PR of `count` P waves, of which each group's last is blocked. PR grows by ever smaller steps."""
    place = np.arange(count) % group
    return np.where(place == group - 1, np.nan, pr_s + delay_s * (1 - 0.5**place))


def with_ectopic_beats(sinus: Timing, kind: str, chosen: np.ndarray, coupling: float) -> Timing:
    """The `chosen` beats come early. Only an atrial one resets the sinus node."""
    early_s = chosen * (1 - coupling) * np.diff(sinus.qrs_s, prepend=sinus.qrs_s[0])
    if kind == "ventricular":
        return Timing(sinus.qrs_s - early_s, np.where(chosen, np.nan, sinus.pr_s), chosen, sinus.p_s[chosen])
    return conduct(sinus.p_s - 0.7 * np.cumsum(early_s) - 0.3 * early_s, sinus.pr_s)


def with_pause(steady: Timing, after_s: float, pause_s: float) -> Timing:
    """Atria and ventricles stand still, so that two beats lie `pause_s` apart."""
    last = np.searchsorted(steady.qrs_s, after_s) - 1
    start_s, end_s = steady.qrs_s[last : last + 2]
    qrs_s, p_s = (
        times + (times > start_s) * (pause_s - (end_s - start_s)) for times in (steady.qrs_s, steady.lone_p_s)
    )
    return Timing(qrs_s, steady.pr_s, steady.ventricular, p_s)


def fibrillating_intervals(rr_s: float, qrs_s: float, count: int, rng: np.random.Generator) -> np.ndarray:
    """Impulses reach the AV node at random, but it stays refractory for a while after each beat."""
    refractory_s = max(0.6 * rr_s, 0.24, qrs_s + 0.04)
    return rr_s + (rr_s - refractory_s) * (rng.gamma(2.5, size=count).clip(max=6) / 2.18 - 1)


def _onsets(
    rr_s: float, qrs_s: float, rhythm: str, duration_s: float, rng: np.random.Generator
) -> np.ndarray:
    """From one beat before the signal to past its end, with a mean interval of `rr_s` inside it."""
    beats = np.arange(int(2 * duration_s / rr_s) + 4)
    first_s = 0.6 * (rr_s - qrs_s)
    if rhythm == "flutter":
        return first_s + rr_s * (beats - 1)
    if rhythm == "AF":
        intervals_s = fibrillating_intervals(rr_s, qrs_s, len(beats), rng)
    else:
        # Respiratory sinus arrhythmia, which fades as the rate rises.
        breath = np.sin(2 * np.pi * (BREATH_HZ * rr_s * beats + rng.random()))
        intervals_s = rr_s + rr_s * min(rr_s, 1) * (0.018 * breath + 0.005 * rng.standard_normal(len(beats)))
    intervals_s = _fit(intervals_s, rr_s, duration_s - END_MARGIN_S - qrs_s - first_s)
    return first_s + np.concatenate([[-rr_s, 0], np.cumsum(np.maximum(intervals_s, qrs_s + 0.04))])


def _fit(intervals_s: np.ndarray, mean_s: float, room_s: float) -> np.ndarray:
    """Scale the intervals so that those that fit into `room_s` have exactly this mean."""
    count = int((room_s - 0.001) / mean_s)
    if count < 1:
        return intervals_s
    scaled_s = intervals_s * mean_s / intervals_s[:count].mean()
    # One more beat would move the mean.
    scaled_s[count] = max(scaled_s[count], room_s - count * mean_s + 0.001)
    return scaled_s
