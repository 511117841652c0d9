"""Feeds the residual network raw signals, for the same exams, labels and splits as a graph store's."""

from __future__ import annotations

from functools import cache

import numpy as np
import torch

from lynx.datasets import Dataset, open_dataset
from lynx.errors import LynxError
from lynx.exam import Exam
from trainer.learner import Feeder
from trainer.resnet import prepare
from trainer.store import key


@cache
def _dataset(path: str, fs: int | None) -> Dataset:
    return open_dataset(path, fs=fs)


class SignalFeeder(Feeder):
    def inputs(self, rows: np.ndarray, rng: np.random.Generator | None) -> torch.Tensor:
        return torch.from_numpy(np.stack([prepare(self._exam(row)) for row in rows]))

    def _exam(self, row: int) -> Exam:
        source, exam = self.store.metadata[self.store.part_of(row)], self.store.table[row]
        if exam["augmented"]:
            raise LynxError("Altered copies exist only as graphs, so this network needs augmented=false.")
        dataset, position = _dataset(source["dataset"], source["fs"]), int(exam["position"])
        if position >= len(dataset) or key(dataset[position].id) != exam["exam"]:
            raise LynxError(f"{source['dataset']} has changed since its store was built.")
        return dataset[position].read()
