"""A residual network's checkpoint as a model."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import torch

from lynx.exam import Exam
from lynx.model.resnet import METADATA_KEY, ResNet, read_resnet


@dataclass(frozen=True, eq=False)
class ResNetModel:
    networks: Sequence[ResNet]
    training: dict[str, Any]
    name: str
    sha256: str

    @torch.inference_mode()
    def seed_logits(self, exam: Exam) -> np.ndarray:
        prepared = self.networks[0].config.preparation.apply(exam.first_window().signal, exam.fs)
        return torch.cat([network(torch.from_numpy(prepared)[None]) for network in self.networks]).numpy()


def is_resnet(path: Path) -> bool:
    try:
        with safetensors.safe_open(path, "pt") as file:
            return METADATA_KEY in (file.metadata() or {})
    except (safetensors.SafetensorError, OSError):
        return False


def load_resnet(path: Path) -> ResNetModel:
    return _load(path.resolve(), path.stat().st_mtime_ns)


@lru_cache(maxsize=1)
def _load(path: Path, _modified_ns: int) -> ResNetModel:
    return ResNetModel(*read_resnet(path), path.stem, hashlib.sha256(path.read_bytes()).hexdigest())
