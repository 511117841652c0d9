"""The residual network of Ribeiro et al. (Nature Communications 11, 1760, 2020), and its checkpoints."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lynx.errors import LynxError
from lynx.exam import LEADS
from lynx.labels import LABELS
from lynx.model.checkpoint import RESNET_KEY, with_validation_folds
from lynx.model.interface import name_of
from lynx.model.preparation import Preparation
from lynx.model.waveform import WaveformModel
from lynx.support.weights import read_weights, write_weights

FORMAT_VERSION = 2  # version 1 stated only the widths


@dataclass(frozen=True)
class ResNetConfig:
    """The defaults follow the paper's text. Its authors' released model has widths (128, 196, 256, 320)."""

    fs: int = 400
    samples: int = 4096
    highpass_hz: float | None = None
    lowpass_hz: float | None = None
    kernel: int = 16
    first_width: int = 64
    widths: tuple[int, ...] = (64, 64, 128, 128)
    subsampling: tuple[int, ...] = (4, 4, 4, 4)
    dropout: float = 0.2
    pooled: bool = False  # the head sees each channel's mean over time, not every position

    def __post_init__(self) -> None:
        if len(self.widths) != len(self.subsampling) or self.samples % math.prod(self.subsampling):
            raise LynxError("Each width needs a subsampling, and their product must divide samples.")

    @property
    def preparation(self) -> Preparation:
        return Preparation(
            fs=self.fs, samples=self.samples, highpass_hz=self.highpass_hz, lowpass_hz=self.lowpass_hz
        )


class _Convolution(nn.Conv1d):
    """On (exams, channels, 1, samples): only images can lie channels last, which trains faster."""

    def forward(self, x: Tensor) -> Tensor:
        padding = (0, int(self.padding[0]))
        return functional.conv2d(x, self.weight[:, :, None], None, (1, self.stride[0]), padding)


def _convolution(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Module:
    """Divides the length by exactly the stride. It has no bias, since batch normalisation follows."""
    lopsided = stride == 1 and kernel % 2 == 0
    return nn.Sequential(
        nn.ZeroPad2d((0, 1, 0, 0)) if lopsided else nn.Identity(),
        _Convolution(inputs, outputs, kernel, stride, (kernel - stride + 1) // 2 - lopsided, bias=False),
    )


def _activation(width: int, dropout: float) -> nn.Module:
    return nn.Sequential(nn.BatchNorm2d(width), nn.ReLU(), nn.Dropout(dropout))


class _Block(nn.Module):
    """Pre-activation: the skip path carries the sum from before normalisation and ReLU."""

    def __init__(self, inputs: int, outputs: int, stride: int, config: ResNetConfig) -> None:
        super().__init__()
        self.main = nn.Sequential(
            _convolution(inputs, outputs, config.kernel),
            _activation(outputs, config.dropout),
            _convolution(outputs, outputs, config.kernel, stride),
        )
        widen = nn.Identity() if inputs == outputs else _Convolution(inputs, outputs, 1, bias=False)
        self.skip = nn.Sequential(nn.MaxPool2d((1, stride)), widen)
        self.activation = _activation(outputs, config.dropout)

    def forward(self, x: Tensor, skip: Tensor) -> tuple[Tensor, Tensor]:
        total = self.main(x) + self.skip(skip)
        return self.activation(total), total


class ResNet(nn.Module):
    """(exams, 12, samples) -> (exams, labels) logits."""

    def __init__(self, config: ResNetConfig, labels: int = len(LABELS)) -> None:
        super().__init__()
        self.config, first = config, config.first_width
        self.stem = nn.Sequential(_convolution(len(LEADS), first, config.kernel), _activation(first, 0))
        sizes = zip(pairwise((first, *config.widths)), config.subsampling, strict=True)
        self.blocks = nn.ModuleList(_Block(*pair, stride, config) for pair, stride in sizes)
        positions = 1 if config.pooled else config.samples // math.prod(config.subsampling)
        self.head = nn.Linear(config.widths[-1] * positions, labels)
        for module in self.modules():
            if isinstance(module, nn.Conv1d | nn.Linear):
                nn.init.kaiming_normal_(module.weight, nonlinearity="relu")
        nn.init.zeros_(self.head.bias)

    def embed(self, signal: Tensor) -> Tensor:
        channels_last = signal.transpose(1, 2).contiguous()[:, None].permute(0, 3, 1, 2)
        x = skip = self.stem(channels_last)
        for block in self.blocks:
            x, skip = block(x, skip)
        return x.mean((2, 3)) if self.config.pooled else x.flatten(1)

    def forward(self, signal: Tensor) -> Tensor:
        return self.head(self.embed(signal))


class MeanOfSeeds(nn.ModuleList):
    def forward(self, signal: Tensor) -> Tensor:
        return torch.stack([network(signal) for network in self]).mean(0)


def save_resnet(networks: Sequence[ResNet], training: dict[str, Any], path: Path) -> None:
    settings = {"seeds": len(networks), "network": asdict(networks[0].config), "training": training}
    write_weights(path, RESNET_KEY, FORMAT_VERSION, nn.ModuleList(networks), settings)


def read_resnet(path: Path) -> tuple[Sequence[ResNet], dict[str, Any]]:
    """One network for each seed, and the record of their training."""

    def build(settings: dict[str, Any]) -> nn.ModuleList:
        config = ResNetConfig(**settings.get("network") or {"widths": settings["widths"]})
        return nn.ModuleList(ResNet(config) for _ in range(settings["seeds"]))

    networks, settings = read_weights(path, RESNET_KEY, FORMAT_VERSION, build)
    return cast(Sequence[ResNet], networks), with_validation_folds(settings["training"])


class ResNetModel(WaveformModel):
    """A checkpoint as a model. Unlike its ONNX export, it keeps the seeds apart."""

    def __init__(self, path: Path) -> None:
        self.networks, training = read_resnet(path)
        keys = self.networks[0].config.preparation.model_dump()
        super().__init__(lambda batch: self.seed_logits(batch).mean(1), LABELS, name=name_of(path), **keys)
        self.path, self.training = path, training
        self.sha256 = hashlib.sha256(path.read_bytes()).hexdigest()

    @torch.inference_mode()
    def seed_logits(self, batch: np.ndarray) -> np.ndarray:
        return torch.stack([network(torch.from_numpy(batch)) for network in self.networks], 1).numpy()
