"""The value of a label's defining quantity at which its call changes."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lynx.audit.criteria import IRREGULAR_PERCENT
from lynx.audit.scoring import intact, remembered, try_probes
from lynx.audit.seeds import PerSeed
from lynx.audit.sweeps import AXES, Axis, sweep
from lynx.labels import Definition, Label
from lynx.model.interface import Model, Scores
from lynx.probes.edited import Edited
from lynx.waves.measurements import measure
from lynx.waves.tracing import Tracing

REGULAR_PERCENT = 1.5  # an RR variation that is shown as 0 or 1%


@dataclass(frozen=True)
class TippingPoint:
    sweep: str  # a key of AXES
    unit: str
    direction: str  # "below" or "above": on that side of `value` the verdict is not the recorded one
    value: PerSeed[int | None]  # None where the verdict holds as far as it could be tested
    criterion: int | None
    near: bool  # within the error of measuring the recorded value
    far_from_criterion: bool
    sentence: str


class Search:
    """Finds where a margin over the threshold first changes sign on the way out from the recorded value.

    Scores need not be monotonic, so the grid is walked outwards and only its first change is narrowed.
    """

    def __init__(self, start: float, margins: dict[float, np.ndarray]) -> None:
        # Each value's (seeds,) logits less the threshold's, the start among them.
        self.start, self.margins = start, margins

    def margin(self, value: float, seed: int | None = None) -> float:
        return float(
            self.margins[value].mean(dtype=np.float64) if seed is None else self.margins[value][seed]
        )

    def differs(self, value: float, seed: int | None = None) -> bool:
        return (self.margin(value, seed) >= 0) != (self.margin(self.start, seed) >= 0)

    def outwards(self, way: int) -> list[float]:
        return sorted((value for value in self.margins if way * (value - self.start) >= 0), reverse=way < 0)

    def bracket(self, way: int, seed: int | None = None) -> tuple[float, float] | None:
        """The last value that keeps the verdict and the first that changes it."""
        path = self.outwards(way)
        return next(((a, b) for a, b in pairwise(path) if self.differs(b, seed)), None)

    def narrow(self, way: int, score: Callable[[int], np.ndarray | None]) -> int | None:
        """The whole number beyond which the ensemble's verdict changes: one unit further, it has."""
        while bracket := self.bracket(way):
            low, high = sorted(bracket)
            middle = min(max(round(self.crossing(*bracket)), math.floor(low) + 1), math.ceil(high) - 1)
            if high - low <= 1 or (margins := score(middle)) is None:
                return round(bracket[1]) - way
            self.margins[middle] = margins
        return None

    def interpolate(self, way: int, seed: int) -> int | None:
        """A seed's tipping point, between the values scored on either side, rounded as in `narrow`."""
        if not (bracket := self.bracket(way, seed)):
            return None
        return way * math.floor(way * self.crossing(*bracket, seed))

    def crossing(self, kept: float, changed: float, seed: int | None = None) -> float:
        """Where the margin would be zero if it ran straight between two values."""
        before, after = self.margin(kept, seed), self.margin(changed, seed)
        return kept + (changed - kept) * before / (before - after)


@remembered
def tipping_point(tracing: Tracing, model: Model, key: str) -> TippingPoint | None:
    """None for a label whose definition is not known."""
    label, recorded_scores = model.labels[key], intact(tracing, model)
    if (definition := label.definition) is None:
        return None
    axis, limit, towards = AXES[definition.sweep], definition.limit, definition.direction

    def margins(scores: Scores) -> np.ndarray:
        return scores.seed_logits[:, model.labels.index(key)].astype(np.float64) - label.threshold_logit

    def score(value: int) -> np.ndarray | None:
        (trial,) = try_probes(tracing, model, [axis.probe(value)])
        return margins(trial.scores) if trial.scores else None

    ways = np.where(margins(recorded_scores) >= 0, -towards, towards).tolist()
    way = -towards if key in recorded_scores.over_threshold else towards
    value, far = None, False
    seeds: tuple[int | None, ...] = (None,) * len(ways)
    if (recorded := axis.recorded(tracing.measurements)) is None:
        sentence = f"The {axis.title} cannot be measured in this exam, so it was not varied."
    else:
        swept = sweep(tracing, model, definition.sweep)
        known: dict[float, np.ndarray] = {at: margins(it.scores) for at, it in swept.items() if it.scores}
        search = Search(recorded, known | {recorded: margins(recorded_scores)})
        value = search.narrow(way, score)
        # The only seed of a model is its ensemble, and the two must not show different numbers.
        seeds = (value,) if len(ways) == 1 else tuple(map(search.interpolate, ways, range(len(ways))))
        if value is None:
            sentence = _no_change(tracing, label, definition, search, way)
        else:
            sentence = _change(tracing, label, definition, search, way, value)
            far = limit is not None and abs(value - limit) > axis.far
            sentence += (
                " That is far from the criterion, so the model goes by more than this measurement." * far
            )
            sentence += _reversal(axis, search, way, value)
    near = value is not None and recorded is not None and abs(value - round(recorded)) <= axis.measuring_error
    direction = "below" if way < 0 else "above"
    return TippingPoint(
        definition.sweep, axis.unit, direction, PerSeed(value, seeds), limit, near, far, sentence
    )


def _change(
    tracing: Tracing, label: Label, definition: Definition, search: Search, way: int, value: int
) -> str:
    axis, side = AXES[definition.sweep], "below" if way < 0 else "above"
    change = f"{label.short} {'is withdrawn' if search.margin(search.start) >= 0 else 'appears'}"
    if definition.limit is None:
        rr_cv = measure(Edited(tracing, axis.probe(value)).strip).rr_cv or 0
        shown = f"{rr_cv:.1%}" if 100 * rr_cv < IRREGULAR_PERCENT else f"{rr_cv:.0%}"
        return f"{change} {side} an RR variation of {shown}, which is {value}% of that recorded."
    where = f"{side} {axis.phrase.format(value)}"
    if way * (search.start - value) > 0:  # "below 51" would take in a recorded 50.4 itself
        where = f"at {axis.phrase.format(value + way)}, just {side} the recorded {search.start:.1f}"
    return f"{change} {where}; the criterion is {definition.limit}."


def _no_change(tracing: Tracing, label: Label, definition: Definition, search: Search, way: int) -> str:
    """Says how far the search went, and claims nothing from a search that could not have found a change."""
    axis, farthest = AXES[definition.sweep], search.outwards(way)[-1]
    phrase, called = axis.phrase.format, search.margin(search.start) >= 0
    verdict = f"{label.short} {'is still called' if called else 'does not appear'}"
    reversal = _reversal(axis, search, way, None)
    if farthest == search.start:
        if odd := _against_the_trend(axis, search, way, None):  # a result, where the rest is only a limit
            there, here = ("not called", "is") if called else ("called", "not")
            return (
                f"The response is not one-way: {label.in_sentence} is {there} at {phrase(odd[0])}, "
                f"but {here} at the recorded {search.start:.0f}."
            )
        further = f"No {'lower' if way < 0 else 'higher'} value than the recorded one"
        if beyond := [value for value in axis.grid[::way] if way * (value - farthest) > 0]:
            return f"{further} was tested: {phrase(beyond[0])} could not be imposed."
        return f"{further} was tested: the sweep ends at {phrase(axis.grid[::way][-1])}."
    recorded_percent = 100 * (tracing.measurements.rr_cv or 0)
    if definition.limit is None and called and recorded_percent < REGULAR_PERCENT:
        return f"The rhythm is regular already, so making it regular was no test.{reversal}"
    if definition.limit is not None or (called and farthest):
        return f"{verdict} {'down' if way < 0 else 'up'} to {phrase(farthest)}.{reversal}"
    if called:
        return f"{verdict} when the rhythm is made regular.{reversal}"
    reached_percent = round(farthest / 100 * recorded_percent)
    if reached_percent < IRREGULAR_PERCENT:
        return (
            "The rhythm is too regular for a larger RR variation to make it irregular, so that was no test."
        )
    return f"{verdict} up to an RR variation of {reached_percent}%.{reversal}"


def _reversal(axis: Axis, search: Search, way: int, tipping: int | None) -> str:
    if not (odd := _against_the_trend(axis, search, way, tipping)):
        return ""
    verdict = "called" if search.margin(odd[0]) >= 0 else "not called"
    return f" The response is not one-way: at {axis.phrase.format(odd[0])} it is {verdict}."


def _against_the_trend(axis: Axis, search: Search, way: int, tipping: int | None) -> list[int]:
    """The swept values at which the verdict is not what the tipping point would suggest, nearest first."""
    odd = (
        value
        for value in axis.grid
        if value in search.margins
        and search.differs(value) != (tipping is not None and way * (value - tipping) > 0)
    )
    return sorted(odd, key=lambda value: abs(value - search.start))
