"""Every result is given for the ensemble and for each of its seeds, as a value and as JSON."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from numbers import Integral
from typing import Any, Generic, TypeVar

import numpy as np

from lynx.errors import LynxError
from lynx.labels import sigmoid

T = TypeVar("T")
Record = dict[str, Any]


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


def by_name(names: Iterable[str], values: np.ndarray) -> PerSeed[dict[str, float]]:
    """From (seeds, names)."""
    return per_seed(lambda own: dict(zip(names, own.tolist(), strict=True)), values)


def named_records(names: Iterable[str], values: np.ndarray) -> Record:
    """From (seeds, names)."""
    return {name: plain(per_seed(float, seeds)) for name, seeds in zip(names, values.T, strict=True)}


def score_record(seed_logits: np.ndarray) -> Record | None:
    """From one label's (seeds,) logits. None if it has no score."""
    logits = seed_logits.astype(np.float64)
    if np.isnan(logits).any():
        return None
    logit = logits.mean()
    return {"probability": float(sigmoid(logit)), "logit": float(logit), "seed_logits": logits.tolist()}


def plain(value: Any) -> Any:
    """Dataclasses as dicts and tuples as lists, so that the result equals its own JSON round trip."""
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value
