"""Two small networks: one finds what the atria do, and one judges the shape of a beat."""

from __future__ import annotations

from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args

import numpy as np
import torch
from torch import Tensor, nn

from lynx.exam import LEADS
from lynx.support.assets import ASSETS
from lynx.support.weights import read_weights, write_weights
from lynx.waves.rhythm import Atria
from lynx.waves.screen.inputs import BEAT_OFFSETS
from lynx.waves.unet import Conv, folded

WEIGHTS = ASSETS / "screen.safetensors"
KIND, FORMAT_VERSION = "lynx_screen", 1
ATRIA: tuple[Atria, ...] = get_args(Atria)
SHAPES = ("pre_excitation", "paced", "inverted", "too_slow", "too_fast")
WIDTHS = (32, 48, 64)
TOTAL_STRIDE = 2 ** len(WIDTHS)


class AtrialNet(nn.Module):
    """A U-Net that sees seconds to either side, as a P wave hidden in a T is told by its neighbours."""

    def __init__(self) -> None:
        super().__init__()
        steps, top = list(pairwise(WIDTHS)), WIDTHS[-1]
        self.stem = Conv(2 * len(LEADS) + 1, WIDTHS[0], 6, 2)
        self.encode = nn.ModuleList(Conv(fine, fine, 3) for fine, _ in steps)
        self.down = nn.ModuleList(Conv(fine, coarse, 4, 2) for fine, coarse in steps)
        self.context = nn.ModuleList(Conv(top, top, 3, dilation=dilation) for dilation in (1, 3, 7, 2, 13))
        self.overall = nn.Linear(top, top)
        self.up = nn.ModuleList(nn.Linear(coarse, 2 * fine) for fine, coarse in reversed(steps))
        self.decode = nn.ModuleList(Conv(fine, fine, 3) for fine, _ in reversed(steps))
        self.waves = nn.Linear(WIDTHS[0], 2)
        self.verdict = nn.Sequential(nn.Linear(2 * top, top), nn.ReLU(), nn.Linear(top, len(ATRIA) + 1))

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """(exams, 25, points) from `atrial_input` -> logits, for each point and for each exam.

        The first, (exams, points / 2, 2), are for the middle of a P wave and for a flutter wave. The
        second are for each of `ATRIA`, and then for whether a P wave that came on time was blocked.
        """
        points = inputs.shape[-1]
        x = nn.functional.pad(inputs, (0, -points % TOTAL_STRIDE))[:, :, None]
        x = self.stem(x.contiguous(memory_format=torch.channels_last))
        skips = []
        for encode, down in zip(self.encode, self.down, strict=True):
            skips.append(x + encode(x))
            x = down(skips[-1])
        for depth, layer in enumerate(self.context):
            if depth == 3:
                x = x + self.overall(x.mean((2, 3)))[..., None, None]
            x = x + layer(x)
        verdict = self.verdict(torch.cat([x.mean((2, 3)), x.amax((2, 3))], 1))
        for up, decode in zip(self.up, self.decode, strict=True):
            skip = skips.pop()
            x = skip + up(x.permute(0, 2, 3, 1)).reshape(len(x), 1, -1, skip.shape[1]).permute(0, 3, 1, 2)
            x = x + decode(x)
        return self.waves(x.permute(0, 2, 3, 1))[:, 0, : (points + 1) // 2], verdict


class ShapeNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Conv(2 * len(LEADS), 48, 3),
            Conv(48, 48, 4, 2),
            Conv(48, 64, 4, 2),
            Conv(64, 64, 4, 2),
            Conv(64, 64, 4, 2),
            nn.Flatten(),
            nn.Dropout(0.2),
            nn.Linear(64 * len(BEAT_OFFSETS) // 16, len(SHAPES)),
        )

    def forward(self, beats: Tensor) -> Tensor:
        """(beats, 12, points) from `mean_beat`, in any unit, zero in an absent lead -> logits of `SHAPES`."""
        beats = beats - beats.mean(2, keepdim=True)
        beats = beats / (beats.square().mean((1, 2), keepdim=True).sqrt() + 1e-12)
        both = torch.cat([2 * beats, 6 * beats.diff(prepend=beats[..., :1])], 1)
        x = both.abs().log1p().copysign(both)[:, :, None]
        return self.layers(x.contiguous(memory_format=torch.channels_last))


class Detectors(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.atrial, self.shape = AtrialNet(), ShapeNet()

    @torch.inference_mode()
    def atria(self, inputs: np.ndarray) -> tuple[np.ndarray, dict[Atria, float], float]:
        """One exam's probabilities: of P and flutter waves (2, points), of each of `ATRIA`, and of block."""
        waves, verdict = (output[0] for output in self.atrial(torch.from_numpy(inputs)[None]))
        kinds = dict(zip(ATRIA, verdict[:-1].softmax(0).tolist(), strict=True))
        return waves.sigmoid().numpy().T, kinds, float(verdict[-1].sigmoid())

    @torch.inference_mode()
    def shapes(self, beats: np.ndarray) -> list[dict[str, float]]:
        """For each mean beat, the probability of each of `SHAPES`."""
        rows = self.shape(torch.from_numpy(beats)).sigmoid().tolist()
        return [dict(zip(SHAPES, row, strict=True)) for row in rows]


def save_detectors(detectors: Detectors, path: Path, training: dict[str, Any]) -> None:
    write_weights(path, KIND, FORMAT_VERSION, detectors, {"training": training})


def load_detectors(path: Path) -> Detectors:
    return folded(read_weights(path, KIND, FORMAT_VERSION, lambda _: Detectors())[0])


@cache
def shipped_detectors() -> Detectors:
    return load_detectors(WEIGHTS)
