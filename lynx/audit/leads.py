"""What each lead adds to a score, from subsets of the leads."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import compress

import numpy as np

from lynx.audit.scoring import BATCH, intact, remembered
from lynx.audit.seeds import PerSeed, Record, by_name, named_records, per_seed, plain, score_record
from lynx.audit.shapley import coalitions, sample_coalitions, sampled_shapley, shapley
from lynx.audit.tables import logit_table, score_table
from lynx.exam import LEADS
from lynx.labels import Labels
from lynx.model.ensemble import GraphModel
from lynx.model.interface import Model
from lynx.probes.edited import Edited
from lynx.probes.probe import Probe
from lynx.support.jobs import pause
from lynx.table import Table
from lynx.waves.tracing import Tracing

DRAWN_PAIRS = 30
MOST_LEADS_EXACT = 6  # for a model that takes a pass for each subset
EACH_ALONE = np.eye(len(LEADS), dtype=bool)


@dataclass(frozen=True, eq=False)
class LeadGame:
    """A lead that is not scored changes no subset's score, so its Shapley value is zero."""

    labels: Labels
    present: np.ndarray  # (12,) bool
    subsets: np.ndarray  # (subsets, 12) bool, of the leads that are present
    logits: np.ndarray  # (seeds, subsets, labels)
    values: np.ndarray  # (seeds, 12, labels) Shapley values
    errors: np.ndarray | None  # like `values`: their standard errors. None if every subset was scored.

    @property
    def alone(self) -> np.ndarray:
        """(seeds, 12, labels) logits, NaN for a lead that is not scored."""
        return np.where(self.present[:, None], self._logits_of(EACH_ALONE), np.nan)

    @property
    def left_out(self) -> np.ndarray:
        """Like `alone`; also NaN for a lead that is the only one."""
        possible = self.present & (self.present.sum() > 1)
        return np.where(possible[:, None], self._logits_of(~EACH_ALONE), np.nan)

    @property
    def description(self) -> str:
        if self.errors is None:
            return f"Exact, from all {len(self.subsets):,} sets of leads."
        return f"Estimated from {len(self.subsets)} sets of leads; a dropped lead is given as zeros."

    def shapley(self, label: str) -> PerSeed[dict[str, float]]:
        return by_name(LEADS, self.values[..., self.labels.index(label)])

    def shapley_errors(self, label: str) -> dict[str, float]:
        """Standard errors from sampling, in logits; zeros where the values are exact."""
        errors = np.zeros_like(self.values) if self.errors is None else self.errors
        return by_name(LEADS, errors[..., self.labels.index(label)]).ensemble

    def smallest_set(self, label: str) -> PerSeed[list[str] | None]:
        """The fewest leads that keep the call, and the highest scoring among equals; None without a call.

        A sample of the subsets can show only that one lead is enough, so otherwise it gives None too.
        """
        sizes, own = self.subsets.sum(1), self.labels.require(label)

        def smallest(logits: np.ndarray) -> list[str] | None:
            if not own.is_over(logits[sizes.argmax()]):
                return None
            keeping = np.flatnonzero((sizes > 0) & own.is_over(logits))
            best = keeping[np.lexsort((-logits[keeping], sizes[keeping]))[0]]
            return (
                list(compress(LEADS, self.subsets[best])) if self.errors is None or sizes[best] == 1 else None
            )

        return per_seed(smallest, self.logits[..., self.labels.index(label)])

    def tables(self, label: str | None = None) -> list[Table]:
        def rows(values: np.ndarray) -> list[tuple[str, np.ndarray]]:
            return list(zip(LEADS, values.swapaxes(0, 1), strict=True))

        tables = [
            logit_table("Shapley values of the leads, in logits", self.labels, rows(self.values), label)
        ]
        if self.errors is not None:
            title = "Standard errors of those values, from sampling"
            tables.append(logit_table(title, self.labels, rows(self.errors), label, signed=False))
        return [
            *tables,
            score_table("Probability from one lead alone", self.labels, rows(self.alone), label, "unusable"),
            score_table(
                "Probability with one lead left out", self.labels, rows(self.left_out), label, "unusable"
            ),
        ]

    def to_dict(self, label: str) -> Record:
        at = self.labels.index(label)
        alone, left_out = (
            dict(zip(LEADS, map(score_record, logits[..., at].T), strict=True))
            for logits in (self.alone, self.left_out)
        )
        return {
            "shapley": named_records(LEADS, self.values[..., at]),
            "standard_errors": None if self.errors is None else self.shapley_errors(label),
            "alone": alone,
            "left_out": left_out,
            "smallest_set": plain(self.smallest_set(label)),
            "empty": score_record(self.logits[:, 0, at]),
        }

    def _logits_of(self, wanted: np.ndarray) -> np.ndarray:
        bits = 1 << np.arange(len(LEADS))
        return self.logits[:, ((self.subsets @ bits) == ((wanted & self.present) @ bits)[:, None]).argmax(1)]


@remembered
def lead_game(tracing: Tracing, model: Model) -> LeadGame:
    recorded, edit = intact(tracing, model), Edited(tracing)
    present = model.scored_leads(edit)
    players = int(present.sum())
    exact = isinstance(model, GraphModel) or players <= MOST_LEADS_EXACT
    members = coalitions(players) if exact else sample_coalitions(players, DRAWN_PAIRS)
    subsets = np.zeros((len(members), len(LEADS)), bool)
    subsets[:, present] = members
    if isinstance(model, GraphModel):  # its leads stay apart until the last step, so one pass serves all
        logits = model.pool(model.embeddings([edit])[0], subsets)
    else:
        logits = _score_subsets(tracing, model, subsets)
        logits[:, members.all(1)] = recorded.seed_logits[:, None]
    values, errors = np.zeros((2, model.seeds, len(LEADS), len(model.labels)))
    if exact:
        values[:, present] = shapley(logits)
    else:
        values[:, present], errors[:, present] = sampled_shapley(members, logits)
    return LeadGame(model.labels, present, subsets, logits, values, None if exact else errors)


def _score_subsets(tracing: Tracing, model: Model, subsets: np.ndarray) -> np.ndarray:
    edits = [Edited(tracing, Probe(leads=list(compress(LEADS, subset)))) for subset in subsets]
    batches = []
    for first in range(0, len(edits), BATCH):
        pause()
        batches.append(model.logits(edits[first : first + BATCH]))
    return np.concatenate(batches).swapaxes(0, 1)
