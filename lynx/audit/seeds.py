"""Every result is given for the ensemble and for each of its seeds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Generic, TypeVar

import numpy as np

from lynx.errors import LynxError
from lynx.labels import LABELS
from lynx.probes.probe import require_choice

T = TypeVar("T")


@dataclass(frozen=True)
class PerSeed(Generic[T]):
    ensemble: T
    seeds: tuple[T, ...]

    def of(self, seed: int | None) -> T:
        if seed is None:
            return self.ensemble
        if not isinstance(seed, Integral) or not 0 <= seed < len(self.seeds):
            raise LynxError(f"seed must be None or a number from 0 to {len(self.seeds) - 1}; got {seed!r}.")
        return self.seeds[seed]


def per_seed(rule: Callable[..., T], *arrays: np.ndarray) -> PerSeed[T]:
    """Apply `rule` to arrays (seeds, ...) of logits. The ensemble's logits are their mean over seeds."""
    seeds = tuple(rule(*values) for values in zip(*arrays, strict=True))
    return PerSeed(rule(*(array.mean(0, dtype=np.float64) for array in arrays)), seeds)


def column(label: str) -> int:
    require_choice("label", label, LABELS)
    return LABELS.index(label)
