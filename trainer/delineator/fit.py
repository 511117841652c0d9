"""The training loop."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import trange

from lynx.waves.unet import UNet, features
from trainer.delineator.augment import example, take_apart
from trainer.delineator.ludb import Record

LEADS_PER_STEP = 48
MODEL_LABELLED_SHARE = 0.2
WAVE_WEIGHTS = (1.3, 1.5, 1.0)  # T is long and would otherwise own the loss


def fit(
    network: UNet, records: list[Record], steps: int, rate: float, seed: int, plain_share: float = 0
) -> None:
    rng = np.random.default_rng(seed)
    sources = [take_apart(record) for record in records]
    borrowed = np.array([record.model_labelled for record in records])
    odds = (
        np.where(borrowed, MODEL_LABELLED_SHARE, 1 - MODEL_LABELLED_SHARE)
        / np.bincount(borrowed)[1 * borrowed]
    )
    odds /= odds.sum()
    donors = np.flatnonzero(~borrowed)

    def loss() -> Tensor:
        leads = rng.choice([4, 6, 8, 12], p=[0.15, 0.4, 0.25, 0.2])
        chosen = rng.choice(len(sources), LEADS_PER_STEP // leads, p=odds)
        batch = [
            example(sources[k], sources[rng.choice(donors)], leads, rng, rng.random() < plain_share)
            for k in chosen
        ]
        scaled, target, known = (np.stack(column) for column in zip(*batch, strict=True))
        weight = torch.from_numpy(known) * torch.tensor(WAVE_WEIGHTS)
        logits = network(features(scaled)).float()
        return nn.functional.binary_cross_entropy_with_logits(logits, torch.from_numpy(target), weight)

    optimise(network, loss, steps, rate)


def optimise(network: nn.Module, next_loss: Callable[[], Tensor], steps: int, rate: float) -> None:
    network.train().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    warm_up = (steps // 20 + 0.5) / steps  # the scheduler divides by zero if it lasts exactly one step
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps, pct_start=warm_up)
    fast_bf16 = torch.cpu.get_capabilities().get("avx512_bf16", False)  # elsewhere it is slower than float32
    for _ in trange(steps, desc="Training", mininterval=10):
        with torch.autocast("cpu", torch.bfloat16, enabled=fast_bf16):
            loss = next_loss()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
