"""All that the rules may look at."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lynx.exam import Exam
from lynx.waves.corrections import Corrections
from lynx.waves.filter import FS
from lynx.waves.measurements import Measurements
from lynx.waves.rhythm import Rhythm
from lynx.waves.screen.evidence import Evidence
from lynx.waves.strip import Strip

# The probability from which a beat counts as having each shape.
LIKELY = {"pre_excitation": 0.15, "paced": 0.7, "inverted": 0.85, "too_slow": 0.9, "too_fast": 0.97}


@dataclass(frozen=True, eq=False)
class Signs:
    exam: Exam
    strip: Strip
    measured: Measurements
    rhythm: Rhythm
    evidence: Evidence
    corrections: Corrections

    @property
    def r_s(self) -> np.ndarray:
        return self.strip.r / FS

    @property
    def rate_bpm(self) -> float:
        """The usual rate, whatever ectopic beats or pauses there are."""
        return self.strip.median_rate_bpm or 0

    @property
    def led(self) -> np.ndarray:
        """(beats,) bool: those to which a P wave was conducted."""
        return np.array([beat.pr_ms is not None for beat in self.rhythm.beats], bool)

    def shaped(self, shape: str) -> np.ndarray:
        """(beats,) bool: those whose family has this shape."""
        return np.any(
            [beats & (odds[shape] >= LIKELY[shape]) for beats, odds in self.evidence.shapes], axis=0
        )

    def usually(self, shape: str) -> bool:
        """Whether the dominant beats have it."""
        return self.evidence.shapes[0][1][shape] >= LIKELY[shape]


def at(span_s: tuple[float, float] | np.ndarray) -> str:
    return f"at {span_s[0]:.1f}-{span_s[-1]:.1f} s"
