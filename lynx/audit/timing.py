"""Sweeps of rate, PR, QRS and RR variation, and the value at which each call changes."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from lynx.audit.seeds import PerSeed, column
from lynx.audit.words import SHORT_NAMES
from lynx.errors import InfeasibleProbe
from lynx.labels import FAST_BPM, LONG_PR_MS, SLOW_BPM, WIDE_QRS_MS
from lynx.probes.probe import RATE_MODES, Probe
from lynx.waves.measurements import Measurements

if TYPE_CHECKING:
    from lynx.case import Case
    from lynx.model.ensemble import Scores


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


def _rate_axis(mode: str) -> Axis:
    return Axis(
        f"Heart rate ({RATE_MODES[mode]})",
        "beats/min",
        "{} beats/min",
        (*range(30, 131, 10), 150),
        lambda bpm: Probe(heart_rate=bpm, rate_mode=mode),
        lambda measured: measured.heart_rate_bpm,
        measuring_error=1,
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
    ),
    "qrs": Axis(
        "QRS duration",
        "ms",
        "QRS {} ms",
        (60, 80, 100, 120, 140, 160, 180),
        lambda ms: Probe(qrs_ms=ms),
        lambda measured: measured.qrs_ms,
        measuring_error=5,
    ),
    "rr": Axis(
        "RR variation",
        "% of recorded",
        "{}% of the recorded RR variation",
        (0, 25, 50, 75, 100, 150, 200),
        lambda share: Probe(rr_variation=share / 100),
        lambda _: 100,
        measuring_error=10,
    ),
}
# The axis that defines each label, which way along it the label lies, and its criterion there.
DEFINING = {
    "1dAVb": ("pr", 1, LONG_PR_MS),
    "RBBB": ("qrs", 1, WIDE_QRS_MS),
    "LBBB": ("qrs", 1, WIDE_QRS_MS),
    "SB": ("adaptive", -1, SLOW_BPM),
    "AF": ("rr", 1, None),
    "ST": ("adaptive", 1, FAST_BPM),
}


@dataclass(frozen=True, eq=False)
class Trial:
    """A probe's scores, or why it could not be made."""

    scores: Scores | None
    infeasible: str | None = None


@dataclass(frozen=True)
class TippingPoint:
    sweep: str  # a key of AXES
    unit: str
    direction: str  # "below" or "above": on that side of `value` the verdict is not the recorded one
    value: PerSeed[int | None]  # None where the verdict holds as far as it could be tested
    criterion: int | None
    near: bool  # within the error of measuring the recorded value
    sentence: str


def attempt(case: Case, probe: Probe) -> Trial:
    try:
        return Trial(case.score(probe))
    except InfeasibleProbe as error:
        return Trial(None, str(error))


def run_sweep(case: Case, name: str) -> dict[int, Trial]:
    return {value: attempt(case, AXES[name].probe(value)) for value in AXES[name].grid}


class Search:
    """Finds where a logit first changes sign on the way out from the recorded value.

    Scores need not be monotonic, so the grid is walked outwards and only its first change is narrowed.
    """

    def __init__(self, start: float, logits: dict[float, np.ndarray]) -> None:
        self.start, self.logits = start, logits  # each value's (seeds,) logits, the start among them

    def logit(self, value: float, seed: int | None = None) -> float:
        return float(self.logits[value].mean(dtype=np.float64) if seed is None else self.logits[value][seed])

    def differs(self, value: float, seed: int | None = None) -> bool:
        return (self.logit(value, seed) >= 0) != (self.logit(self.start, seed) >= 0)

    def outwards(self, way: int) -> list[float]:
        return sorted((value for value in self.logits if way * (value - self.start) >= 0), reverse=way < 0)

    def bracket(self, way: int, seed: int | None = None) -> tuple[float, float] | None:
        """The last value that keeps the verdict and the first that changes it."""
        path = self.outwards(way)
        return next(((a, b) for a, b in pairwise(path) if self.differs(b, seed)), None)

    def narrow(self, way: int, score: Callable[[int], np.ndarray | None]) -> int | None:
        """The whole number beyond which the ensemble's verdict changes: one unit further, it has."""
        while bracket := self.bracket(way):
            low, high = sorted(bracket)
            middle = min(max(round(self.crossing(*bracket)), math.floor(low) + 1), math.ceil(high) - 1)
            if high - low <= 1 or (logits := score(middle)) is None:
                return round(bracket[1]) - way
            self.logits[middle] = logits
        return None

    def interpolate(self, way: int, seed: int) -> int | None:
        """A seed's tipping point, between the values scored on either side, rounded as in `narrow`."""
        if not (bracket := self.bracket(way, seed)):
            return None
        return way * math.floor(way * self.crossing(*bracket, seed))

    def crossing(self, kept: float, changed: float, seed: int | None = None) -> float:
        """Where the logit would be zero if it ran straight between two values."""
        before, after = self.logit(kept, seed), self.logit(changed, seed)
        return kept + (changed - kept) * before / (before - after)


def find_tipping_point(case: Case, label: str) -> TippingPoint:
    at = column(label)
    name, towards, criterion = DEFINING[label]
    axis, intact = AXES[name], case.score()
    ways = np.where(intact.seed_logits[:, at] >= 0, -towards, towards).tolist()
    way = -towards if label in intact.calls else towards
    direction, recorded = "below" if way < 0 else "above", axis.recorded(case.measurements)

    def score(value: int) -> np.ndarray | None:
        scores = attempt(case, axis.probe(value)).scores
        return None if scores is None else scores.seed_logits[:, at]

    if recorded is None:
        sentence = f"The {axis.title} cannot be measured in this exam, so it was not varied."
        return TippingPoint(
            name, axis.unit, direction, PerSeed(None, (None,) * len(ways)), criterion, False, sentence
        )
    logits: dict[float, np.ndarray] = {
        value: trial.scores.seed_logits[:, at] for value, trial in case.sweep(name).items() if trial.scores
    }
    search = Search(recorded, logits | {recorded: intact.seed_logits[:, at]})
    value = search.narrow(way, score)
    # The only seed of a model is its ensemble, and the two must not show different numbers.
    seeds = (
        (value,) if len(ways) == 1 else tuple(search.interpolate(way, seed) for seed, way in enumerate(ways))
    )
    near = value is not None and abs(value - round(recorded)) <= axis.measuring_error
    sentence = _no_change(label, search, way) if value is None else _sentence(case, label, search, way, value)
    sentence += _reversal(axis, search, way, value)
    return TippingPoint(name, axis.unit, direction, PerSeed(value, seeds), criterion, near, sentence)


def _sentence(case: Case, label: str, search: Search, way: int, value: int) -> str:
    name, _, criterion = DEFINING[label]
    phrase, side = AXES[name].phrase.format, "below" if way < 0 else "above"
    change = f"{SHORT_NAMES[label]} {'is withdrawn' if search.logit(search.start) >= 0 else 'appears'}"
    if criterion is None:
        rr_cv = case.view(AXES[name].probe(value)).measurements.rr_cv
        return f"{change} {side} an RR variation of {rr_cv:.0%}, which is {value}% of that recorded."
    where = f"{side} {phrase(value)}"
    if way * (search.start - value) > 0:  # "below 51" would take in a recorded 50.4 itself
        where = f"at {phrase(value + way)}, just {side} the recorded {search.start:.1f}"
    return f"{change} {where}; the criterion is {criterion}."


def _no_change(label: str, search: Search, way: int) -> str:
    """Says how far the search went."""
    name = DEFINING[label][0]
    phrase, farthest = AXES[name].phrase.format, search.outwards(way)[-1]
    if farthest == search.start:
        beyond = [value for value in AXES[name].grid[::way] if way * (value - farthest) > 0]
        if beyond:
            return f"No tipping point was found: the next value, {phrase(beyond[0])}, could not be imposed."
        return f"No tipping point was sought: the sweep ends at {phrase(AXES[name].grid[::way][-1])}."
    reach = f"{'down' if way < 0 else 'up'} to {phrase(farthest)}"
    if (name, farthest) == ("rr", 0):
        reach = "when the rhythm is made regular"
    verdict = "is still called" if search.logit(search.start) >= 0 else "does not appear"
    return f"{SHORT_NAMES[label]} {verdict} {reach}."


def _reversal(axis: Axis, search: Search, way: int, tipping: int | None) -> str:
    """Names the nearest swept value at which the verdict is not what the tipping point would suggest."""
    odd = [
        value
        for value in axis.grid
        if value in search.logits
        and search.differs(value) != (tipping is not None and way * (value - tipping) > 0)
    ]
    if not odd:
        return ""
    value = min(odd, key=lambda value: abs(value - search.start))
    verdict = "called" if search.logit(value) >= 0 else "not called"
    return f" The response is not one-way: at {axis.phrase.format(value)} it is {verdict}."
