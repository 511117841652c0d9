"""The residual network of Ribeiro et al. (Nature Communications 11, 1760, 2020), for comparison only.

It follows the paper's text. The authors' released model is wider: widths (128, 196, 256, 320).
"""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, cast

import numpy as np
import safetensors
import torch
from torch import Tensor, nn

from lynx.exam import LEADS, Exam
from lynx.labels import LABELS
from lynx.support.weights import read_weights, write_weights
from lynx.waves.filter import bridge_gaps

FS = 400
SAMPLES = 4096
KERNEL = 16
SUBSAMPLING = 4
FIRST_WIDTH = 64
WIDTHS = (64, 64, 128, 128)
DROPOUT = 0.2
FORMAT_VERSION = 1
METADATA_KEY = "resnet_checkpoint"


def prepare(exam: Exam) -> np.ndarray:
    """(12, 4096) float32: the unfiltered mV at 400 Hz, zero-padded on both sides. An absent lead is zeros."""
    from scipy.signal import resample_poly

    ratio = Fraction(FS / exam.fs).limit_denominator(2000)
    signal = bridge_gaps(exam.first_window().signal)
    mv = resample_poly(signal, ratio.numerator, ratio.denominator, axis=1, padtype="edge")
    spare = SAMPLES - mv.shape[1]
    return np.pad(mv, ((0, 0), (spare // 2, spare - spare // 2))).astype(np.float32)


def _convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    padding = KERNEL - stride  # so that the length is divided by exactly the stride
    return nn.Sequential(
        nn.ConstantPad1d((padding // 2, padding - padding // 2), 0.0),
        nn.Conv1d(inputs, outputs, KERNEL, stride, bias=False),  # batch normalisation follows
    )


def _activation(width: int, dropout: float) -> nn.Module:
    return nn.Sequential(nn.BatchNorm1d(width), nn.ReLU(), nn.Dropout(dropout))


class _Block(nn.Module):
    """Pre-activation: the skip path carries the sum from before normalisation and ReLU."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.main = nn.Sequential(
            _convolution(inputs, outputs),
            _activation(outputs, DROPOUT),
            _convolution(outputs, outputs, SUBSAMPLING),
        )
        widen = nn.Identity() if inputs == outputs else nn.Conv1d(inputs, outputs, 1, bias=False)
        self.skip = nn.Sequential(nn.MaxPool1d(SUBSAMPLING), widen)
        self.activation = _activation(outputs, DROPOUT)

    def forward(self, x: Tensor, skip: Tensor) -> tuple[Tensor, Tensor]:
        total = self.main(x) + self.skip(skip)
        return self.activation(total), total


class ResNet(nn.Module):
    """(exams, 12, 4096) -> (exams, 6) logits."""

    def __init__(self, widths: Sequence[int] = WIDTHS) -> None:
        super().__init__()
        self.widths = tuple(widths)
        self.stem = nn.Sequential(_convolution(len(LEADS), FIRST_WIDTH), _activation(FIRST_WIDTH, 0))
        self.blocks = nn.ModuleList(_Block(*pair) for pair in pairwise((FIRST_WIDTH, *widths)))
        self.head = nn.Linear(widths[-1] * SAMPLES // SUBSAMPLING ** len(widths), len(LABELS))
        for module in self.modules():
            if isinstance(module, nn.Conv1d | nn.Linear):
                nn.init.kaiming_normal_(module.weight, nonlinearity="relu")
        nn.init.zeros_(self.head.bias)

    def forward(self, signal: Tensor) -> Tensor:
        x = skip = self.stem(signal)
        for block in self.blocks:
            x, skip = block(x, skip)
        return self.head(x.flatten(1))


@dataclass(frozen=True, eq=False)
class ResNetModel:
    networks: tuple[ResNet, ...]  # one per seed, in evaluation mode
    training: dict[str, Any]
    name: str
    sha256: str

    @torch.inference_mode()
    def seed_logits(self, exam: Exam) -> np.ndarray:
        """(seeds, 6)"""
        signal = torch.from_numpy(prepare(exam))[None]
        return torch.cat([network(signal) for network in self.networks]).numpy()


def save_resnet(networks: Sequence[ResNet], training: dict[str, Any], path: Path) -> None:
    settings = {"seeds": len(networks), "widths": networks[0].widths, "training": training}
    write_weights(path, METADATA_KEY, FORMAT_VERSION, nn.ModuleList(networks), settings)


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
    def build(settings: dict[str, Any]) -> nn.ModuleList:
        return nn.ModuleList(ResNet(settings["widths"]) for _ in range(settings["seeds"]))

    networks, settings = read_weights(path, METADATA_KEY, FORMAT_VERSION, build)
    sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
    return ResNetModel(cast(tuple[ResNet, ...], tuple(networks)), settings["training"], path.stem, sha256)
