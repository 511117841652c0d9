"""A reader's corrections of the beats and of the global wave boundaries."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations
from numbers import Real
from typing import Any

import numpy as np

from lynx.errors import LynxError
from lynx.exam import WINDOW_S
from lynx.text import listing
from lynx.waves.filter import FS
from lynx.waves.strip import (
    MARKS,
    P_OFFSET,
    P_ONSET,
    QRS_OFFSET,
    QRS_ONSET,
    T_OFFSET,
    T_ONSET,
    Strip,
    midpoint_bounds,
)

BOUNDARIES = {
    "p_onset": "P onset",
    "qrs_onset": "QRS onset",
    "qrs_offset": "QRS offset",
    "t_offset": "T offset",
}
# From the centre of the QRS, which a beat's instant marks and which the QRS must therefore hold.
RANGES_MS = {"p_onset": (-700, -30), "qrs_onset": (-200, -5), "qrs_offset": (5, 250), "t_offset": (60, 900)}
SHORTEST_INTERVAL_MS = 20
SAME_BEAT_S = 0.12
CENTRING_S = 0.08
MOST_BEATS = 60
USUAL_P_S = 0.1
BEAT_LISTS = {"added_s": "added", "removed_s": "removed", "excluded_s": "excluded from the measurements"}


@dataclass(frozen=True)
class Corrections:
    """Beats are named by their time from the start of the window. One that names no beat changes nothing."""

    # By key of BOUNDARIES, in ms from the centre of the QRS. A P onset of None says that there is no P wave.
    boundaries_ms: Mapping[str, float | None] = field(default_factory=dict)
    added_s: Collection[float] = ()
    removed_s: Collection[float] = ()
    excluded_s: Collection[float] = ()

    def __post_init__(self) -> None:
        given = self.boundaries_ms
        if not isinstance(given, Mapping) or not set(given) <= set(BOUNDARIES):
            raise LynxError(f"The boundaries that can be corrected are {listing(BOUNDARIES)}.")
        boundaries = {
            name: None
            if name == "p_onset" and given[name] is None
            else _within(given[name], *RANGES_MS[name], f"The {title}, in ms from the centre of the QRS,")
            for name, title in BOUNDARIES.items()
            if name in given
        }
        object.__setattr__(self, "boundaries_ms", boundaries)
        for name in BEAT_LISTS:
            times = getattr(self, name)
            if not isinstance(times, Collection) or len(times) > MOST_BEATS:
                raise LynxError(f"{name} must be a list of at most {MOST_BEATS} times in seconds.")
            object.__setattr__(
                self, name, tuple(sorted({_within(s, 0, WINDOW_S, "A beat's time") for s in times}))
            )

    def __hash__(self) -> int:
        return hash(repr(self))

    def __bool__(self) -> bool:
        return bool(self.to_dict())

    @property
    def changes_beats(self) -> bool:
        return bool(self.added_s or self.removed_s)

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON, and empty if nothing is corrected."""
        lists = {name: list(getattr(self, name)) for name in BEAT_LISTS}
        return {name: it for name, it in ({"boundaries_ms": dict(self.boundaries_ms)} | lists).items() if it}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Corrections:
        try:
            return cls(**stored)
        except TypeError as error:
            raise LynxError("These are not corrections of an exam.") from error

    def describe(self) -> list[str]:
        """A phrase for each kind of correction."""
        phrases = [
            "no P wave" if ms is None else f"{BOUNDARIES[name]} at {ms:+.0f} ms from the centre of the QRS"
            for name, ms in self.boundaries_ms.items()
        ]
        for name, verb in BEAT_LISTS.items():
            if times := getattr(self, name):
                at = listing(f"{s:.2f}" for s in times)
                phrases.append(f"beat{'s' * (len(times) > 1)} at {at} s {verb}")
        return phrases


def _within(value: Any, low: float, high: float, subject: str) -> float:
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise LynxError(f"{subject} must be between {low:g} and {high:g}; got {value!r}.")
    return round(float(value), 3)


def named_beats(r: np.ndarray, times_s: Collection[float]) -> np.ndarray:
    """(beats,) bool: those that lie at any of the times."""
    return (np.abs(r[:, None] / FS - list(times_s)) <= SAME_BEAT_S).any(axis=1)


def correct_beats(strip: Strip, corrections: Corrections) -> Strip:
    """Of a strip that is not delineated yet."""
    if not corrections.changes_beats:
        return strip
    samples = strip.mv.shape[1]
    r = strip.r[~named_beats(strip.r, corrections.removed_s)]
    energy = np.square(np.gradient(strip.mv[strip.usable], axis=1)).sum(axis=0) + 1e-20
    reach = round(CENTRING_S * FS)
    for at in (round(s * FS) for s in corrections.added_s if s < strip.duration_s):
        for _ in range(2):  # a click lands somewhere on the QRS, and a beat's instant is its centre
            near = np.arange(max(at - reach, 0), min(at + reach + 1, samples))
            at = round(np.average(near, weights=energy[near]))
        if not named_beats(r, [at / FS]).any():
            r = np.sort(np.append(r, at))
    marks = np.full((len(strip.mv), len(r), len(MARKS)), np.nan)
    return replace(strip, r=r, bounds=midpoint_bounds(r, samples), marks=marks)


def require_order(boundaries_ms: Mapping[str, float | None]) -> None:
    known = [(BOUNDARIES[name], ms) for name in BOUNDARIES if (ms := boundaries_ms.get(name)) is not None]
    for (first, first_ms), (second, second_ms) in combinations(known, 2):
        if second_ms - first_ms < SHORTEST_INTERVAL_MS:
            raise LynxError(f"The {first} must lie at least {SHORTEST_INTERVAL_MS} ms before the {second}.")


def correct_boundaries(strip: Strip, boundaries_ms: Mapping[str, float | None], beats: np.ndarray) -> Strip:
    """Each corrected boundary becomes the same in every lead of those `beats`. Other marks give way."""
    marks = strip.marks.copy()
    chosen = np.ix_(strip.usable, beats)
    own = marks[chosen]
    for name, ms in boundaries_ms.items():
        own[..., MARKS.index(name)] = np.nan if ms is None else strip.r[beats] + ms * FS / 1000
    p_on, p_off, qrs_on, qrs_off, t_on, t_off = (
        own[..., mark] for mark in (P_ONSET, P_OFFSET, QRS_ONSET, QRS_OFFSET, T_ONSET, T_OFFSET)
    )
    np.copyto(p_on, np.nan, where=p_on >= qrs_on)
    np.copyto(t_off, np.nan, where=t_off <= qrs_off)
    # A wave that the reader found, or moved past its other end, gets a usual other end.
    np.copyto(p_off, p_on + USUAL_P_S * FS, where=~(p_off > p_on))
    np.copyto(t_on, (qrs_off + t_off) / 2, where=~(t_on < t_off))
    np.copyto(p_off, qrs_on, where=p_off > qrs_on)
    np.copyto(t_on, qrs_off, where=t_on < qrs_off)
    marks[chosen] = own
    if boundaries_ms.get("p_onset", 0) is None:
        marks[..., [P_ONSET, P_OFFSET]] = np.nan
    return strip.with_marks(marks, exact=[MARKS.index(name) for name in boundaries_ms])
