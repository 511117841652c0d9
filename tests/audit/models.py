"""Models for tests that must not depend on what the shipped weights have learnt."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import torch

from lynx.exam import LEADS
from lynx.graph.settings import PREPROCESSING
from lynx.labels import LABELS
from lynx.model.config import NETWORKS
from lynx.model.ensemble import Model
from lynx.model.network import Network


@cache
def random_model(seeds=2, recipe="compact"):
    torch.manual_seed(0)
    config = replace(NETWORKS[recipe], width=8, hidden=8, gate=8, heads=2, beat_layers=2, lead_layers=1)
    networks = tuple(Network(config).eval().requires_grad_(False) for _ in range(seeds))
    return Model(networks, PREPROCESSING[recipe], (0.05, 0.1), name="random")


@dataclass(frozen=True, eq=False)
class RuleModel(Model):
    """Logits by a known rule of the heart rate and the kept leads, so that an audit has a right answer."""

    rule: object = None  # (rate in beats/min, {lead: whether kept}, seed) -> {label: logit}

    def embed_leads(self, batch):
        first_leads = [batch.slot[batch.slot >= len(LEADS) * exam][0] for exam in range(len(batch.present))]
        rates_bpm = torch.tensor([60 / batch.rr_s[batch.slot == slot, 1][:-1].mean() for slot in first_leads])
        return rates_bpm[:, None, None].expand(len(self.networks), -1, len(LEADS), 1)

    def logits(self, leads, present):
        kept = dict(zip(LEADS, np.asarray(present).T, strict=True))
        out = np.full((len(leads), *present.shape[:-1], len(LABELS)), -9.0)
        for seed, embedding in enumerate(leads):
            for label, logit in self.rule(embedding[0, 0].item(), kept, seed).items():
                out[seed, ..., LABELS.index(label)] = logit
        return out


def rule_model(rule, seeds=3):
    base = random_model(seeds)
    return RuleModel(base.networks, base.preprocessing, base.node_medians, name="rule", rule=rule)
