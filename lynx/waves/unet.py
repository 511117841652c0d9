"""The small 1-D U-Net that says, for each sample of each lead, whether it lies in a P, a QRS or a T."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import asdict, dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import torch
from torch import Tensor, nn

from lynx.support.weights import read_weights, write_weights
from lynx.waves.delineation import DELINEATOR

KIND, FORMAT_VERSION = "lynx_delineator", 2
WAVES = ("P", "QRS", "T")
STEM_STRIDE = 4  # the signal holds nothing above 48 Hz, so 300 Hz would only cost time
FEATURES = 4
Network = TypeVar("Network", bound=nn.Module)


@dataclass(frozen=True)
class Layout:
    """Levels run from fine to coarse, and each has half the points of the one before."""

    widths: tuple[int, ...] = (32, 32, 64, 96)
    # The leads share their waves' timing, so the coarser levels work once, on their mean.
    levels_by_lead: int = 2
    context_dilations: tuple[int, ...] = (3, 7, 2)
    decode_dilations: tuple[tuple[int, ...], ...] = ((1,), (1, 3), (1, 2))
    # Cardiologists end a QRS later than a cart does, and a T wave earlier. The criteria are the carts'.
    offset_shifts_ms: tuple[float, float] = (-6, 5)


VERSION_1_LAYOUT = Layout((32, 48, 64, 64), 4, (3, 7), ((1,), (1, 2), (1, 2)), (0, 0))


def features(scaled: np.ndarray) -> Tensor:
    """(..., samples) -> (..., samples, FEATURES), compressed so that P counts beside QRS.

    They are amplitude and slope on the exam's scale, and again on the lead's own, as a reader
    turns up the gain of a small lead.
    """
    x = np.asarray(scaled, np.float32)
    own_scale = np.sqrt(np.square(x).mean(axis=-1, keepdims=True)) + 0.02
    amplitude, slope = 2 * x, 20 * np.diff(x, prepend=x[..., :1])
    found = np.stack([amplitude, slope, amplitude / own_scale, slope / own_scale], axis=-1)
    size = np.abs(found)
    return torch.from_numpy(np.copysign(np.log1p(size, out=size), found, out=found))


class _Convolution(nn.Conv2d):
    def forward(self, x: Tensor) -> Tensor:
        if len(x) > 1 or self.training or not torch.backends.mkldnn.is_available():
            return super().forward(x)
        # Torch keeps a single small input from oneDNN, and takes three times as long over it.
        padding = cast(tuple[int, int], self.padding)
        return torch.mkldnn_convolution(x, self.weight, self.bias, padding, self.stride, self.dilation, 1)


class Conv(nn.Sequential):
    """Along time only. It is a 2-D convolution because only those have a fast channels-last kernel."""

    def __init__(self, inputs: int, outputs: int, size: int, stride: int = 1, dilation: int = 1) -> None:
        padding = (dilation * (size - 1) + 1 - stride) // 2
        super().__init__(
            _Convolution(inputs, outputs, (1, size), (1, stride), (0, padding), (1, dilation), bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
        )


def _by_lead(rows: Tensor, exams: int) -> Tensor:
    """(exams x leads, channels, 1, points) -> (exams, leads, 1, points, channels), with no copy."""
    return rows.permute(0, 2, 3, 1).unflatten(0, (exams, -1))


def _rows(by_lead: Tensor) -> Tensor:
    return by_lead.flatten(0, 1).permute(0, 3, 1, 2)


def _sum(spare: Tensor, other: Tensor) -> Tensor:
    return spare + other if torch.is_grad_enabled() else spare.add_(other)  # a new tensor costs cache


class Block(nn.Module):
    """A residual convolution that first hears the mean of all leads, which share their waves' timing."""

    def __init__(self, width: int, size: int, dilation: int = 1) -> None:
        super().__init__()
        self.shared = nn.Linear(width, width)
        self.conv = Conv(width, width, size, dilation=dilation)

    def forward(self, x: Tensor, exams: int) -> Tensor:
        by_lead = _by_lead(x, exams)
        change = self.conv(_rows(by_lead + self.shared(by_lead.mean(1, keepdim=True))))
        return _sum(change, x)


class UNet(nn.Module):
    """It takes any number of leads in any order. The three outputs are independent, as P can ride on T."""

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.layout, widths = layout, layout.widths
        steps = list(pairwise(widths))
        self.stem = Conv(FEATURES, widths[0], 3 * STEM_STRIDE, STEM_STRIDE)
        self.down = nn.ModuleList(Conv(fine, coarse, 4, 2) for fine, coarse in steps)
        self.encode = nn.ModuleList(Block(coarse, 3) for _, coarse in steps)
        self.context = nn.ModuleList(Block(widths[-1], 3, dilation) for dilation in layout.context_dilations)
        self.up = nn.ModuleList(nn.Linear(coarse, 2 * fine) for fine, coarse in reversed(steps))
        self.decode = nn.ModuleList(
            nn.ModuleList(Block(fine, 3, dilation) for dilation in dilations)
            for (fine, _), dilations in zip(reversed(steps), reversed(layout.decode_dilations), strict=True)
        )
        self.head = nn.Linear(widths[0], STEM_STRIDE * len(WAVES))

    def forward(self, inputs: Tensor) -> Tensor:
        """(exams, leads, samples, FEATURES) from `features` -> logits (exams, leads, samples, 3)."""
        exams, leads, samples, _ = inputs.shape
        padded = nn.functional.pad(inputs, (0, 0, 0, -samples % (STEM_STRIDE * 2 ** len(self.down))))
        x = self.stem(padded.flatten(0, 1)[:, None].permute(0, 3, 1, 2))
        skips = []
        for level, (down, block) in enumerate(zip(self.down, self.encode, strict=True), 1):
            skips.append(x)
            x = down(x)
            if level == self.layout.levels_by_lead:
                x = _rows(_by_lead(x, exams).mean(1, keepdim=True))
            x = block(x, exams)
        for block in self.context:
            x = block(x, exams)
        for up, blocks in zip(self.up, self.decode, strict=True):
            skip = _by_lead(skips.pop(), exams)
            x = _rows(_sum(skip, up(_by_lead(x, exams)).reshape(exams, -1, *skip.shape[2:])))
            for block in blocks.children():
                x = block(x, exams)
        return self.head(x.permute(0, 2, 3, 1)).reshape(exams, leads, -1, len(WAVES))[:, :, :samples]

    @torch.inference_mode()
    def probabilities(self, scaled: np.ndarray) -> np.ndarray:
        """One exam's (leads, samples), divided by its scale -> (leads, samples, 3)."""
        return self(features(scaled)[None])[0].sigmoid().numpy()


def folded(network: Network) -> Network:
    """A copy for inference, with each batch norm folded into its convolution."""
    copy = deepcopy(network).eval().requires_grad_(False)
    for layer in [module for module in copy.modules() if isinstance(module, Conv)]:
        conv, norm = cast(nn.Conv2d, layer[0]), cast(nn.BatchNorm2d, layer[1])
        layer[0], layer[1] = nn.utils.fuse_conv_bn_eval(conv, norm), nn.Identity()
    return copy.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def save_unet(network: UNet, path: Path, training: dict[str, Any]) -> None:
    write_weights(
        path, KIND, FORMAT_VERSION, network, {"layout": asdict(network.layout), "training": training}
    )


def load_unet(path: Path) -> UNet:
    def untrained(settings: dict[str, Any]) -> UNet:
        return UNet(Layout(**settings["layout"]) if settings["format_version"] > 1 else VERSION_1_LAYOUT)

    return folded(read_weights(path, KIND, FORMAT_VERSION, untrained)[0])


_load_once = cache(load_unet)


def shipped_unet(path: Path = DELINEATOR) -> UNet:
    return _load_once(path)
