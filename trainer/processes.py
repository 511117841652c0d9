"""Training in one process, or in several that share each batch."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import distributed

from lynx.errors import LynxError
from lynx.model.network import Backend
from lynx.support.workers import cores

MOST_LOADERS = 12  # each keeps two batches in shared memory


@dataclass(frozen=True)
class Processes:
    """Those that train together, as this one sees them."""

    device: torch.device
    rank: int = 0
    size: int = 1
    loaders: int = 0  # worker processes that each of them feeds from
    bfloat16: bool = False

    @property
    def leads(self) -> bool:
        """Whether this is the process that writes and prints."""
        return self.rank == 0

    @property
    def backend(self) -> Backend:
        return "cpu" if self.device.type == "cpu" else "pyg"

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)

    def seed(self, value: int) -> None:
        """Of this device alone: `torch.manual_seed` visits every kind, too slowly to do at each step."""
        (torch.cuda if self.device.type == "cuda" else torch.default_generator).manual_seed(value)

    def gather(self, value: Any) -> list[Any]:
        values = [value] * self.size
        if self.size > 1:
            distributed.all_gather_object(values, value)
        return values

    def from_leader(self, value: Any) -> Any:
        """Only the leader's machine need hold the run's folder."""
        return self.gather(value if self.leads else None)[0]


def rank() -> int:
    return int(os.environ.get("RANK", 0))


@contextmanager
def join(
    device_name: str | None, bfloat16: bool | None, loaders: int | None, rendezvous: str
) -> Iterator[Processes]:
    """Alone, or with the processes that torchrun describes in the environment."""
    device = torch.device(device_name or ("cuda" if torch.cuda.is_available() else "cpu"))
    on_gpu = device.type == "cuda"
    if on_gpu:
        if not torch.cuda.is_available():
            raise LynxError("This PyTorch sees no CUDA device; install a CUDA build or use --device cpu.")
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        if device.index >= (gpus := torch.cuda.device_count()):
            raise LynxError(f"Each process needs a GPU of its own, and this machine has {gpus}.")
        torch.cuda.set_device(device)
    if loaders is None:
        sharing = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        loaders = max(cores() // sharing - 1, 0) if on_gpu else 0
        loaders = min(loaders, MOST_LOADERS)
    if bfloat16 is None:
        bfloat16 = on_gpu and torch.cuda.is_bf16_supported(including_emulation=False)
    processes = Processes(device, rank(), int(os.environ.get("WORLD_SIZE", 1)), loaders, bfloat16)
    if processes.size == 1:
        yield processes
        return
    distributed.init_process_group(
        "nccl" if on_gpu else "gloo", rendezvous, rank=processes.rank, world_size=processes.size
    )
    try:
        yield processes
    finally:
        distributed.destroy_process_group()
