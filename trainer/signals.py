"""Teaches the residual network from signals, with the same exams, labels and splits as a graph store's."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock
from torch import Tensor, nn
from tqdm import tqdm

from lynx.errors import LynxError
from lynx.exam import Exam
from lynx.model.preparation import Preparation
from lynx.model.resnet import ResNet
from lynx.support.files import discard_drafts, replacing, writing
from trainer import auxiliary
from trainer.learner import Feeder, Learner, label_loss
from trainer.optimizers import flatten_convolutions, restore_convolutions
from trainer.recipes import Recipe
from trainer.store import key

SIGNALS_FILE = "signals.f16"
STORED = np.dtype("<f2")


@dataclass
class SignalFeeder(Feeder):
    preparation: Preparation
    rows: np.ndarray  # of the store, ascending: those whose signals lie in `path`
    path: Path

    def write_signals(self) -> None:
        """Read and prepare each exam once for the whole run, since that takes longer than a step on it."""
        from lynx.datasets import open_dataset  # a machine that only fits graphs need not have the readers

        datasets = cache(open_dataset)

        def read(row: int) -> Exam:
            source, exam = self.store.metadata[self.store.part_of(row)], self.store.table[row]
            if exam["augmented"]:
                raise LynxError("Altered copies exist only as graphs, so this network needs augmented=false.")
            dataset, position = datasets(source["dataset"], fs=source["fs"]), int(exam["position"])
            if position >= len(dataset) or key(dataset[position].id) != exam["exam"]:
                raise LynxError(f"{source['dataset']} has changed since its store was built.")
            return dataset[position].read().first_window()

        with writing(self.path), FileLock(self.path.with_suffix(".lock")):  # one process a machine writes
            if self.path.exists() and self.path.stat().st_size == len(self.rows) * self._exam_bytes:
                return
            discard_drafts(self.path.parent, {self.path.name})
            with replacing(self.path) as draft, draft.open("wb") as file:
                for exam in map(read, tqdm(self.rows, "signals", unit=" exams", mininterval=2)):
                    prepared = self.preparation.apply(exam.signal, exam.fs)
                    file.write(prepared.clip(-6e4, 6e4).astype(STORED).tobytes())

    @property
    def _exam_bytes(self) -> int:
        return int(np.prod(self.preparation.shape)) * STORED.itemsize

    def inputs(self, rows: np.ndarray, rng: np.random.Generator | None) -> Tensor:
        stored = np.memmap(self.path, STORED, "r", shape=(len(self.rows), *self.preparation.shape))
        signals = torch.from_numpy(stored[np.searchsorted(self.rows, rows)]).float()
        if rng is not None and self.recipe.crop:
            vary(signals.numpy(), self.preparation.fs, rng)
        return signals


def vary(signals: np.ndarray, fs: float, rng: np.random.Generator) -> None:
    """In place, what differs between carts: length, position, gain, noise, lost leads. No wave is edited."""
    leads, samples = signals.shape[1:]
    for signal in signals:
        signal *= np.exp(rng.normal(0, 0.1, (leads, 1)) + rng.normal(0, 0.15)).astype(np.float32)
        if rng.random() < 0.3:
            signal += rng.standard_normal(signal.shape, np.float32) * rng.exponential(0.015, (leads, 1))
        if rng.random() < 0.3:
            signal[rng.random(leads) < rng.uniform(0, 0.6)] = 0
        lost = round(fs * rng.uniform(0, 3.2 if rng.random() < 0.3 else 0.6))
        start, to = rng.integers(lost + 1, size=2)
        kept = signal[:, start : start + samples - lost].copy()
        signal[:] = 0
        signal[:, to : to + samples - lost] = kept


class SignalLearner(Learner):
    network: ResNet

    def __init__(self, network: ResNet, recipe: Recipe) -> None:
        super().__init__(network)
        self.auxiliary_weight = recipe.auxiliary_weight
        if recipe.auxiliary_weight:
            self.describe = nn.Linear(network.head.in_features, len(auxiliary.STATEMENTS))
        if recipe.optimizer == "muon":
            flatten_convolutions(network)

    def forward(self, inputs: Tensor, targets: dict[str, Tensor]) -> Tensor:
        embedding = self.network.embed(inputs)
        loss = label_loss(self.network.head(embedding), targets["labels"])
        if self.auxiliary_weight:
            loss = loss + self.auxiliary_weight * label_loss(self.describe(embedding), targets["statements"])
        return loss

    @torch.no_grad()
    def calibrate(self, scale: Tensor, shift: Tensor) -> None:
        self.network.head.weight.mul_(scale[:, None])
        self.network.head.bias.mul_(scale).add_(shift)

    def finished(self) -> ResNet:
        restore_convolutions(self.network)
        return self.network.cpu().eval()
