"""What a model's outputs are called, when each counts as a call, and what is known of its definition."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from lynx.errors import LynxError

LONG_PR_MS = 200
WIDE_QRS_MS = 120
SLOW_BPM = 50
FAST_BPM = 100

MOST_LABELS = 30
LONGEST_KEY = 60


@dataclass(frozen=True)
class Definition:
    """The measurement that defines a label, and the sweep that varies it."""

    measurement: str  # a field of `Measurements`
    sweep: str
    direction: int  # 1 if the label lies at larger values, -1 if at smaller ones
    limit: int | None  # None where no single value decides


@dataclass(frozen=True)
class Label:
    key: str  # as the model names the output; the user's own text
    name: str  # in full
    in_sentence: str
    column: str  # for the head of a narrow column
    threshold: float = 0.5
    definition: Definition | None = None
    expected_region: str | None = None

    @property
    def short(self) -> str:
        """For a heading or the start of a sentence. A model's own spelling is left alone."""
        return (
            self.key if self.in_sentence == self.key else self.in_sentence[0].upper() + self.in_sentence[1:]
        )

    @property
    def threshold_logit(self) -> float:
        return math.log(self.threshold / (1 - self.threshold))

    def is_over(self, logits: np.ndarray | float) -> np.ndarray:
        """Whether each logit reaches the threshold. NaN does not."""
        return np.asarray(logits) >= self.threshold_logit

    def percent(self, probability: float) -> str:
        """Never 0% or 100%, and never on the other side of the threshold than the probability is."""
        for decimals in range(5):
            step = 10.0 ** -(decimals + 2)
            if step <= self.threshold <= 1 - step:
                break
        if not step <= probability <= 1 - step:
            return f"<{step:.{decimals}%}" if probability < 0.5 else f">{1 - step:.{decimals}%}"
        shown, first_call = round(probability / step), math.ceil(round(self.threshold / step, 6))
        shown = max(shown, first_call) if probability >= self.threshold else min(shown, first_call - 1)
        return f"{shown * step:.{decimals}%}"


_QRS = Definition("qrs_ms", "qrs", 1, WIDE_QRS_MS)
# "ST" and "SB" never stand alone: to a cardiologist, ST is a segment.
KNOWN = {
    label.key: label
    for label in (
        Label(
            "1dAVb",
            "First-degree AV block",
            "first-degree AV block",
            "1° AVB",
            definition=Definition("pr_ms", "pr", 1, LONG_PR_MS),
            expected_region="PR",
        ),
        Label(
            "RBBB",
            "Complete right bundle-branch block",
            "RBBB",
            "RBBB",
            definition=_QRS,
            expected_region="QRS",
        ),
        Label(
            "LBBB",
            "Complete left bundle-branch block",
            "LBBB",
            "LBBB",
            definition=_QRS,
            expected_region="QRS",
        ),
        Label(
            "SB",
            f"Sinus bradycardia ({SLOW_BPM}/min or less)",
            "sinus bradycardia",
            "Sinus brady",
            definition=Definition("heart_rate_bpm", "adaptive", -1, SLOW_BPM),
        ),
        Label(
            "AF",
            "Atrial fibrillation",
            "atrial fibrillation",
            "AF",
            definition=Definition("rr_cv", "rr", 1, None),
        ),
        Label(
            "ST",
            f"Sinus tachycardia ({FAST_BPM}/min or more)",
            "sinus tachycardia",
            "Sinus tachy",
            definition=Definition("heart_rate_bpm", "adaptive", 1, FAST_BPM),
        ),
    )
}
LABELS = tuple(KNOWN)


class Labels(Mapping[str, Label]):
    """A model's labels by key, in the order of its outputs. A key of `KNOWN` brings its definition."""

    def __init__(self, keys: Iterable[str] = LABELS, thresholds: Mapping[str, float] | None = None) -> None:
        keys = [keys] if isinstance(keys, str) else list(keys)
        if not 1 <= len(keys) <= MOST_LABELS:
            raise LynxError(f"A model needs 1 to {MOST_LABELS} labels; got {len(keys)}.")
        for key in keys:
            if not isinstance(key, str) or not key.strip() or len(key) > LONGEST_KEY or not key.isprintable():
                raise LynxError(f"A label must be one line of 1 to {LONGEST_KEY} characters; got {key!r}.")
            if keys.count(key) > 1:
                raise LynxError(f"The label {key} is given twice.")
        self._labels = {key: KNOWN.get(key) or Label(key, key, key, key) for key in keys}
        for key, threshold in (thresholds or {}).items():
            if not isinstance(threshold, Real) or not 0 < float(threshold) < 1:
                raise LynxError(f"The threshold of {key} must lie between 0 and 1; got {threshold!r}.")
            self._labels[key] = replace(self.require(key), threshold=float(threshold))

    def __getitem__(self, key: str) -> Label:
        return self._labels[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._labels)

    def __len__(self) -> int:
        return len(self._labels)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Labels) and list(self.values()) == list(other.values())

    def __hash__(self) -> int:
        return hash(tuple(self.values()))

    def __repr__(self) -> str:
        return f"Labels({list(self)}, {self.thresholds})"

    @property
    def thresholds(self) -> dict[str, float]:
        """`Labels(labels, labels.thresholds)` equals `labels`, so this is all that a file need store."""
        return {key: label.threshold for key, label in self.items()}

    def require(self, key: str) -> Label:
        """As `labels[key]`, for a key that a user gave."""
        if not isinstance(key, str) or key not in self:
            raise LynxError(f"label must be one of {', '.join(self)}; got {key!r}.")
        return self[key]

    def index(self, key: str) -> int:
        return list(self).index(self.require(key).key)


def sigmoid(logits: np.ndarray | float) -> np.ndarray:
    return 0.5 * (1 + np.tanh(np.asarray(logits, np.float64) / 2))
