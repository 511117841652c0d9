"""The training loop."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import trange

from lynx.datasets import Entry
from lynx.waves.unet import Layout, UNet, features, folded
from trainer.delineator.augment import Rng, Source, example, take_apart
from trainer.delineator.ludb import Record
from trainer.delineator.rhythms import rhythm_records
from trainer.optimizers import flatten_convolutions, learning_rate, make_optimizers, restore_convolutions
from trainer.recipes import Recipe

LEADS_PER_STEP = 96
MODEL_LABELLED_SHARE = 0.3
WAVE_WEIGHTS = (1.3, 1.5, 1.0)  # T is long and would otherwise own the loss
OPTIMIZER = Recipe(optimizer="muon", learning_rate=6e-3, weight_decay=0.15)
FIRST_STAGE = 0.2  # of the steps
# The share of plain examples as training goes on. They keep the fine shape by which boundaries were placed.
PLAIN_SHARES = ((0, 0.7, 1), (0.1, 0.1, 0.6))


def train(records: list[Record], entries: Sequence[Entry], steps: int, seed: int) -> UNet:
    """A short first stage learns from LUDB alone, and marks PTB-XL's exams for the second."""
    torch.manual_seed(seed)
    network, first_steps = UNet(Layout()), round(FIRST_STAGE * steps)
    fit(network, records, first_steps, seed)
    fit(network, records + rhythm_records(entries, folded(network), seed), steps - first_steps, seed + 1)
    return network


def fit(network: UNet, records: list[Record], steps: int, seed: int) -> None:
    rng, sources = np.random.default_rng(seed), [take_apart(record) for record in records]
    flatten_convolutions(network.train())
    optimizers = make_optimizers(network, OPTIMIZER)
    fast_bf16 = torch.cpu.get_capabilities().get("avx512_bf16", False)  # elsewhere it is slower than float32
    for step in trange(steps, desc="Training", mininterval=10):
        done = (step + 0.5) / steps
        inputs, target, weight = _batch(sources, float(np.interp(done, *PLAIN_SHARES)), rng)
        with torch.autocast("cpu", torch.bfloat16, enabled=fast_bf16):
            logits = network(inputs)
        network.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits.float(), target, weight).backward()
        nn.utils.clip_grad_norm_(network.parameters(), OPTIMIZER.clip_norm, foreach=True)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = learning_rate(OPTIMIZER, done, 0)
            optimizer.step()
    restore_convolutions(network)


def _batch(sources: list[Source], plain_share: float, rng: Rng) -> tuple[Tensor, Tensor, Tensor]:
    annotated, borrowed = ([s for s in sources if s.record.model_labelled == it] for it in (False, True))
    leads, examples = rng.choice([4, 6, 8, 12], p=[0.15, 0.4, 0.25, 0.2]), []
    for _ in range(LEADS_PER_STEP // leads):
        pool = borrowed if borrowed and rng.random() < MODEL_LABELLED_SHARE else annotated
        source, donor = pool[rng.integers(len(pool))], annotated[rng.integers(len(annotated))]
        examples.append(example(source, donor, leads, rng, rng.random() < plain_share))
    scaled, target, known = (np.stack(column) for column in zip(*examples, strict=True))
    return features(scaled), torch.from_numpy(target), torch.from_numpy(known) * torch.tensor(WAVE_WEIGHTS)
