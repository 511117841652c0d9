"""From PTB-XL's training folds to both detectors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from lynx.datasets import Entry
from lynx.errors import LynxError
from lynx.waves.screen.networks import AtrialNet, ShapeNet
from trainer.screen.atrial import fit_atrial, simulated_example
from trainer.screen.parts import Example, Parts
from trainer.screen.shapes import MeanBeats, fit_shapes
from trainer.screen.simulated import simulated_exams
from trainer.screen.strips import strip_of

SHAPE_STEP_SHARE = 1 / 8  # more steps only let it learn its few pre-excited and paced exams by heart


@dataclass(frozen=True)
class Lessons:
    parts: Parts
    simulated: list[Example]
    beats: MeanBeats
    exams: int

    @classmethod
    def of(cls, entries: Sequence[Entry], cache: Path, seed: int) -> Lessons:
        parts, simulated, beats, rng = Parts(), [], MeanBeats(), np.random.default_rng(seed)
        for entry in tqdm(entries, desc="Reading", mininterval=10):
            strip = strip_of(entry, cache)
            parts.add(strip, entry.codes)
            beats.add(strip, entry, rng)
        if not (parts.p_waves and parts.ventricular and parts.fibrillation):
            raise LynxError(
                "Training needs PTB-XL's folds 1-8, with sinus rhythm, fibrillation and ectopic beats."
            )
        for settings, made, strip in simulated_exams(len(entries)):
            simulated.append(simulated_example(settings["rhythm"], made, strip))
            beats.add_simulated(strip, settings.get("conduction", settings["rhythm"]))
        return cls(parts, simulated, beats, len(entries))

    def atrial_net(self, steps: int, seed: int) -> AtrialNet:
        torch.manual_seed(seed)
        fit_atrial(network := AtrialNet(), self.parts, self.simulated, steps, seed)
        return network

    def shape_net(self, steps: int, seed: int, without_folds: range = range(0)) -> ShapeNet:
        torch.manual_seed(seed)
        own_steps = max(round(SHAPE_STEP_SHARE * steps), 10)
        fit_shapes(network := ShapeNet(), self.beats.without(without_folds), own_steps, seed)
        return network
