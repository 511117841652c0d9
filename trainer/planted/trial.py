"""Train a small network on one cause, and count how often the audit of its confident calls names it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch.nn import functional

import lynx
from lynx.model.interface import Model
from lynx.model.resnet import ResNet, ResNetConfig
from trainer.planted.causes import Cause, Recording

NETWORK = ResNetConfig(
    fs=125,
    samples=1248,
    kernel=9,
    first_width=16,
    widths=(16, 32, 32),
    subsampling=(4, 4, 2),
    dropout=0,
    pooled=True,
)
BATCH = 32
AUDITED_FS = 500  # as a cart records, so that each exam goes through the description's resampling
LABEL = "planted"
CONFIDENT = 0.9


def train(cause: Cause, positives: Sequence[Recording], negatives: Sequence[Recording], steps: int) -> ResNet:
    """The recordings are at the network's rate. Each step plants the cause afresh."""
    torch.manual_seed(0)
    rng, network = np.random.default_rng(0), ResNet(NETWORK, labels=1)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, total_steps=steps)
    classes = [(cause.negative, negatives), (cause.positive, positives)] * (BATCH // 2)
    targets = torch.arange(BATCH)[:, None] % 2.0
    for _ in range(steps):
        signals = [
            edit(pool[int(rng.integers(len(pool)))], rng)[:, : NETWORK.samples] for edit, pool in classes
        ]
        logits = network(torch.from_numpy(np.stack(signals, dtype=np.float32)))
        optimizer.zero_grad()
        functional.binary_cross_entropy_with_logits(logits, targets).backward()
        optimizer.step()
        schedule.step()
    return network.eval().requires_grad_(False)


def as_model(network: ResNet) -> Model:
    return lynx.WaveformModel(lambda x: network(torch.from_numpy(x)), [LABEL], NETWORK.fs, NETWORK.samples)


@dataclass(frozen=True)
class Outcome:
    """Of one confident call."""

    named: bool  # the audit gives the planted cause
    flags: tuple[str, ...]  # "rate", and each cause of a `nuisance` flag


def audit_calls(cause: Cause, model: Model, positives: Iterable[Recording], calls: int) -> list[Outcome]:
    rng = np.random.default_rng(1)
    exams = (lynx.Exam(cause.positive(each.at(AUDITED_FS), rng), AUDITED_FS) for each in positives)
    cases = (lynx.analyze(exam, model) for exam in exams)
    return [outcome(cause, case) for case in islice(filter(_is_confident, cases), calls)]


def _is_confident(case: lynx.Case) -> bool:
    return not case.refusal and case.score().probabilities[LABEL] >= CONFIDENT and LABEL in case.score().calls


def outcome(cause: Cause, case: lynx.Case) -> Outcome:
    flags = [name for flag in case.flags() if flag.kind == "nuisance" for name in flag.causes]
    flags += ["rate" for flag in case.flags() if flag.kind == "rate_dependent"]
    if cause.audit == "lead":
        values = case.lead_shapley(LABEL)
        named = max(values, key=values.__getitem__) == cause.answer
    elif cause.audit == "region":
        named = case.region_game().leading(LABEL).ensemble == cause.answer
    else:
        named = (cause.answer or cause.audit) in flags
    return Outcome(named, tuple(flags))
