"""Models for tests that must not depend on what the shipped weights have learnt."""

from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
import torch

from lynx.exam import LEADS
from lynx.graph.settings import PREPROCESSING
from lynx.labels import Labels
from lynx.model.config import NETWORKS
from lynx.model.ensemble import GraphModel
from lynx.model.interface import Model
from lynx.model.network import Network


@cache
def random_model(seeds=2, recipe="compact"):
    torch.manual_seed(0)
    config = replace(NETWORKS[recipe], width=8, hidden=8, gate=8, heads=2, beat_layers=2, lead_layers=1)
    networks = tuple(Network(config).eval().requires_grad_(False) for _ in range(seeds))
    return GraphModel(networks, PREPROCESSING[recipe], (0.05, 0.1), name="random")


@dataclass(frozen=True, eq=False)
class RuleModel(Model):
    """Logits by a known rule of the heart rate and the kept leads, so that an audit has a right answer."""

    rule: object  # (rate in beats/min, {lead: whether kept}, seed) -> {label: logit}
    seeds: int = 3
    labels: Labels = field(default_factory=Labels)
    name = "rule"
    sha256 = ""

    def logits(self, edits):
        out = np.full((len(edits), self.seeds, len(self.labels)), -9.0)
        for row, edit in zip(out, edits, strict=True):
            strip = edit.strip if edit.changes_signal else edit.tracing.undelineated
            kept = dict(zip(LEADS, self.scored_leads(edit), strict=True))
            for seed in range(self.seeds):
                for label, logit in self.rule(strip.heart_rate_bpm, kept, seed).items():
                    row[seed, self.labels.index(label)] = logit
        return out


rule_model = RuleModel


@dataclass(frozen=True, eq=False)
class SignalModel(Model):
    """One label, "X", whose logit is a known function of the recording."""

    rule: object  # an Exam, with zeros in an absent lead -> a logit
    labels: Labels = field(default_factory=lambda: Labels(["X"]))
    passes: list = field(default_factory=list)
    name = "signal"
    sha256 = ""

    def logits(self, edits):
        self.passes.append(len(edits))
        exams = [edit.recorded() for edit in edits]
        return np.array([[[self.rule(replace(it, signal=np.nan_to_num(it.signal)))]] for it in exams])
