"""What the atria and the ventricles did, beat by beat. Times are seconds from the start of the strip."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Atria = Literal["p_waves", "flutter", "fibrillation", "none"]
# "blocked": no QRS follows. "dissociated": the atria keep a rate of their own.
# "unknown": the strip ends or an ectopic beat comes before it could conduct, or the wave is in doubt.
Conduction = Literal["conducted", "blocked", "dissociated", "unknown"]


@dataclass(frozen=True)
class PWave:
    onset_s: float
    offset_s: float
    conduction: Conduction


@dataclass(frozen=True)
class Beat:
    time_s: float
    rr_ms: float | None  # from the beat before
    pr_ms: float | None  # only if a P wave was conducted to it
    ectopic: Literal["ventricular", "supraventricular"] | None


@dataclass(frozen=True)
class Rhythm:
    atria: Atria = "none"
    beats: tuple[Beat, ...] = ()  # one for each of `Strip.r`
    p_waves: tuple[PWave, ...] = ()
    flutter_waves_s: tuple[float, ...] = ()
    spikes_s: tuple[float, ...] = ()
    pauses_s: tuple[tuple[float, float], ...] = ()  # start and end; either may be an end of the strip
    chaotic_s: tuple[float, float] | None = None  # a stretch like ventricular fibrillation
    atrial_rate_bpm: float | None = None  # of the P waves or the flutter waves
    p_axis_deg: float | None = None
    dropped_p: int = (
        0  # the P waves that came on time and were not conducted; an early one may well be blocked
    )

    @property
    def dissociated(self) -> bool:
        return any(wave.conduction == "dissociated" for wave in self.p_waves)
