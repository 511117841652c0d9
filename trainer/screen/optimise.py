"""The loop that trains either detector."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from tqdm import trange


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
