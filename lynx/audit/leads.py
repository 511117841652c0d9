"""All 4,096 subsets of leads, scored from one set of lead embeddings."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from lynx.audit.seeds import PerSeed, column, per_seed
from lynx.audit.shapley import coalitions, shapley
from lynx.exam import LEADS

if TYPE_CHECKING:
    from lynx.case import Case

SUBSETS = coalitions(len(LEADS))
SIZES = SUBSETS.sum(1)
ALONE = 1 << np.arange(len(LEADS))
LEFT_OUT = len(SUBSETS) - 1 - ALONE


@dataclass(frozen=True, eq=False)
class LeadGame:
    """An unusable lead changes no subset's score, so its Shapley value is zero."""

    logits: np.ndarray  # (seeds, subsets, 6), in the order of SUBSETS
    values: np.ndarray  # (seeds, 12, 6) Shapley values
    present: np.ndarray  # (12,) bool

    @property
    def alone(self) -> np.ndarray:
        """(seeds, 12, 6) logits, NaN for an unusable lead."""
        return np.where(self.present[:, None], self.logits[:, ALONE], np.nan)

    @property
    def left_out(self) -> np.ndarray:
        """Like `alone`; also NaN for a lead that is the only one."""
        possible = self.present & (self.present.sum() > 1)
        return np.where(possible[:, None], self.logits[:, LEFT_OUT], np.nan)

    def shapley(self, label: str) -> PerSeed[dict[str, float]]:
        return per_seed(lambda v: dict(zip(LEADS, v.tolist(), strict=True)), self.values[..., column(label)])

    def smallest_set(self, label: str) -> PerSeed[list[str] | None]:
        """The fewest leads that keep the call, the highest scoring among equals. None if there is no call."""
        real = (SIZES > 0) & ~SUBSETS[:, ~self.present].any(1)

        def smallest(logits: np.ndarray) -> list[str] | None:
            if logits[-1] < 0:
                return None
            keeping = np.flatnonzero(real & (logits >= 0))
            best = keeping[np.lexsort((-logits[keeping], SIZES[keeping]))[0]]
            return list(compress(LEADS, SUBSETS[best]))

        return per_seed(smallest, self.logits[..., column(label)])


def play_leads(case: Case) -> LeadGame:
    leads, present = case.lead_embeddings()
    # Each distinct subset is scored once and then repeated for the leads that are absent.
    distinct, row = np.unique(np.arange(len(SUBSETS)) & ALONE[present].sum(), return_inverse=True)
    logits = case.model.logits(leads, SUBSETS[distinct])[:, row]
    return LeadGame(logits, shapley(logits), present)
