"""All that the rest of the package asks of a model: its labels, and logits for edited tracings."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar, Self

import numpy as np

from lynx.labels import Labels, sigmoid
from lynx.probes.edited import Edited
from lynx.waves.quality import Caution
from lynx.waves.tracing import Tracing


class Model(ABC):
    """A subclass gives `name`, `sha256`, `labels` and `logits`. It is compared and hashed by identity."""

    name: str
    sha256: str  # of all that decides its probabilities; empty if it has no file
    labels: Labels
    networks: Sequence[Any] = ()  # one for each seed, if they are PyTorch's
    path: Path | None = None
    training: Mapping[str, Any] = MappingProxyType({})  # its own record of how it was trained
    cautions: tuple[Caution, ...] = ()  # doubts about the model itself, to show before any of its scores
    region_probe: ClassVar[str] = "normal"  # the field of `Probe` that tests a region by default

    @abstractmethod
    def logits(self, edits: Sequence[Edited]) -> np.ndarray:
        """(edits, seeds, labels), for edits that `refusal` has let through."""

    @property
    def seeds(self) -> int:
        """How many networks' logits are averaged."""
        return len(self.networks) or 1

    @property
    def parameters(self) -> int | None:
        """Of one seed."""
        return sum(weight.numel() for weight in self.networks[0].parameters()) if self.networks else None

    @property
    def taught(self) -> frozenset[str]:
        """Which audited behaviours training aimed at: any of "region", "timing", "leads" and "nuisance"."""
        return frozenset()

    def with_thresholds(
        self, thresholds: Mapping[str, float], name: str = "", path: Path | None = None
    ) -> Self:
        """A copy that gives the same scores. `name` and `path` are those of a description that sets them."""
        model, labels = copy(self), Labels(self.labels, self.labels.thresholds | dict(thresholds))
        vars(model).update(labels=labels, name=name or self.name, path=path or self.path)
        return model

    def cautions_for(self, tracing: Tracing) -> list[Caution]:
        """`cautions`, and where this recording is not what the model expects."""
        return list(self.cautions)

    def scored_leads(self, edit: Edited) -> np.ndarray:
        """(12,) bool."""
        return edit.tracing.exam.present & edit.kept_leads

    def refusal(self, edit: Edited) -> str | None:
        """Why this model cannot score it, or None."""
        return None if self.scored_leads(edit).any() else "No usable lead is left to score."


def name_of(path: Path) -> str:
    """Many files are called "model", and their folders tell them apart."""
    return (path.stem.lower() == "model" and path.parent.name) or path.stem


@dataclass(frozen=True, eq=False)
class Scores:
    seed_logits: np.ndarray  # (seeds, labels)
    labels: Labels = field(default_factory=Labels)
    ruled_out: Mapping[str, str] = field(default_factory=dict)  # by the recording's alerts, with the reason

    @cached_property
    def _means(self) -> dict[str, float]:
        return dict(zip(self.labels, self.seed_logits.mean(0, dtype=np.float64).tolist(), strict=True))

    @property
    def logits(self) -> dict[str, float]:
        return dict(self._means)  # a copy, since every view of the exam shares these scores

    @property
    def probabilities(self) -> dict[str, float]:
        """Always the model's own."""
        return dict(zip(self.labels, sigmoid(np.array([*self._means.values()])).tolist(), strict=True))

    @property
    def over_threshold(self) -> list[str]:
        """What the model would call. Audits go by this, since they test the model."""
        return [label for label in self.labels if self.margin(label) >= 0]

    @property
    def calls(self) -> list[str]:
        """The labels over their threshold that no alert rules out."""
        return [label for label in self.over_threshold if label not in self.ruled_out]

    @property
    def withheld(self) -> dict[str, str]:
        """The labels over their threshold that an alert rules out, with the reason."""
        return {label: self.ruled_out[label] for label in self.over_threshold if label in self.ruled_out}

    def percent(self, label: str) -> str:
        return self.labels[label].percent(self.probabilities[label])

    def margin(self, label: str) -> float:
        """In logits, above the threshold."""
        return self._means[label] - self.labels[label].threshold_logit

    def with_logits(self, seed_logits: np.ndarray) -> Scores:
        return replace(self, seed_logits=seed_logits)
