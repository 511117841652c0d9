"""Scores along an imposed rate, PR, QRS or RR variation."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from lynx.audit.scoring import Trials, remembered, try_probes
from lynx.audit.seeds import Record
from lynx.model.interface import Model
from lynx.probes.probe import RATE_MODES, Probe
from lynx.table import Table
from lynx.waves.measurements import Measurements
from lynx.waves.tracing import Tracing


@dataclass(frozen=True)
class Axis:
    """A quantity that a probe can impose."""

    title: str
    unit: str
    phrase: str  # a value in a sentence
    grid: tuple[int, ...]
    probe: Callable[[float], Probe]
    recorded: Callable[[Measurements], float | None]
    measuring_error: float  # a call that changes this near the recorded value is fragile
    far: float  # a call that changes further than this from its criterion does not follow it


def _rate_axis(mode: str) -> Axis:
    return Axis(
        f"Heart rate ({RATE_MODES[mode]})",
        "beats/min",
        "{} beats/min",
        (*range(30, 131, 10), 150),
        lambda bpm: Probe(heart_rate=bpm, rate_mode=mode),
        lambda measured: measured.heart_rate_bpm,
        measuring_error=1,
        far=5,
    )


AXES = {mode: _rate_axis(mode) for mode in RATE_MODES} | {
    "pr": Axis(
        "PR interval",
        "ms",
        "PR {} ms",
        (120, 160, 180, 200, 220, 240, 280, 320),
        lambda ms: Probe(pr_ms=ms),
        lambda measured: measured.pr_ms,
        measuring_error=5,
        far=20,
    ),
    "qrs": Axis(
        "QRS duration",
        "ms",
        "QRS {} ms",
        (60, 80, 100, 120, 140, 160, 180),
        lambda ms: Probe(qrs_ms=ms),
        lambda measured: measured.qrs_ms,
        measuring_error=5,
        far=20,
    ),
    "rr": Axis(
        "RR variation",
        "% of recorded",
        "{}% of the recorded RR variation",
        (0, 25, 50, 75, 100, 150, 200),
        lambda share: Probe(rr_variation=share / 100),
        lambda _: 100,
        measuring_error=10,
        far=math.inf,
    ),
}


@dataclass(frozen=True, eq=False)
class Sweep(Trials[int]):
    axis: Axis
    recorded: float | None  # None where the quantity cannot be measured

    def tables(self, label: str | None = None) -> list[Table]:
        return [] if self.recorded is None else super().tables(label)

    def to_dict(self, label: str) -> Record:
        points = [{"value": value, **trial.to_dict(label)} for value, trial in self.items()]
        return {"title": self.axis.title, "unit": self.axis.unit, "recorded": self.recorded, "points": points}


@remembered
def sweep(tracing: Tracing, model: Model, name: str) -> Sweep:
    axis = AXES[name]
    trials = dict(zip(axis.grid, try_probes(tracing, model, map(axis.probe, axis.grid)), strict=True))
    recorded = axis.recorded(tracing.measurements)
    title = axis.title if recorded is None else f"{axis.title}; recorded: {recorded:.0f}"
    names = {value: f"{value} {axis.unit}" for value in axis.grid}
    return Sweep(title, model.labels, trials, names, axis, recorded)
