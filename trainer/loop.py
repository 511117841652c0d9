"""Train one seed. Every random choice follows from (seed, epoch, step), so a killed run resumes exactly."""

from __future__ import annotations

import copy
import io
import math
import time
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, Dataset
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from lynx import stats
from lynx.errors import LynxError
from lynx.labels import sigmoid
from lynx.support.files import discard_drafts, replacing, writing
from lynx.support.versions import require_readable
from trainer.learner import Examples, Feeder, Learner, label_loss
from trainer.optimizers import learning_rate, make_optimizers
from trainer.processes import Processes
from trainer.sampling import Split, epoch_rows
from trainer.targets import truth

STATE_FILE, STATE_VERSION = "state.pt", 1
LOG_EVERY_STEPS = 20
VALIDATION_BATCH = {"cpu": 4, "cuda": 128}  # on a CPU, small batches stay in the cache
Step = tuple[np.ndarray, list[int] | None]  # a batch's rows, and the seed of its random choices if it trains


@dataclass
class Progress:
    epoch: int = 0
    step: int = 0  # within the epoch
    exams_seen: int = 0
    training_s: float = 0.0
    plateaus: int = 0
    best_epoch: int = -1
    history: list[dict[str, float]] = field(default_factory=list)  # validation metrics by epoch


@dataclass
class Steps(Dataset):
    """A step is its own index, so that the same loader processes serve every epoch."""

    feeder: Feeder

    def __getitem__(self, step: Step) -> Examples | LynxError:
        rows, seed = step
        try:
            return self.feeder.examples(rows, None if seed is None else np.random.default_rng(seed))
        except LynxError as error:  # raised in a loader process, it would come back as a traceback
            return error


class Training:
    def __init__(
        self, learner: Learner, feeder: Feeder, split: Split, processes: Processes, seed: int, folder: Path
    ) -> None:
        self.learner, self.feeder, self.recipe = learner.to(processes.device), feeder, feeder.recipe
        self.split, self.processes, self.seed, self.folder = split, processes, seed, folder
        self.optimizers = make_optimizers(learner, self.recipe)
        self.progress = Progress()
        self.best_weights: dict[str, Any] = {}
        self._saved_at = time.monotonic()
        self._curves: SummaryWriter | None = None
        self._next_steps: list[Step] = []
        self._loader = DataLoader(
            Steps(feeder),
            batch_size=None,
            sampler=self._next_steps,
            num_workers=processes.loaders,
            pin_memory=processes.device.type == "cuda",
            persistent_workers=processes.loaders > 0,
        )

    def run(self, save_every_s: float) -> None:
        """Train to the end and leave the selected epoch's weights in the learner's network."""
        self._resume()
        module = DistributedDataParallel(self.learner) if self.processes.size > 1 else self.learner
        if self.processes.leads and not self._finished():
            discard_drafts(self.folder, {STATE_FILE})
            with writing(self.folder):  # purging hides what a killed run drew after its last save
                self._curves = SummaryWriter(str(self.folder), purge_step=self.progress.exams_seen + 1)
        if self.processes.loaders:  # when they are forked, they inherit the loops that this compiles
            self.feeder.examples(self.split.train[:1], None)
        with self._curves or nullcontext():
            while not self._finished():
                self._train_epoch(module, save_every_s)
                self._close_epoch()
                self._save()
        self.learner.network.load_state_dict(self.best_weights)

    @torch.no_grad()
    def validate(self) -> tuple[np.ndarray, np.ndarray]:
        """Logits and labels of the whole validation split."""
        self.learner.eval()
        rows = np.array_split(self.split.validation, self.processes.size)[self.processes.rank]
        size = VALIDATION_BATCH[self.processes.device.type]
        logits = []
        for inputs, _ in self._load([(rows[at : at + size], None) for at in range(0, len(rows), size)]):
            with self.processes.autocast():
                logits.append(self.learner.network(inputs).float())
        shares = self.processes.gather([block.cpu().numpy() for block in logits])
        labels = truth(self.feeder.store.table[self.split.validation], self.recipe)
        return np.concatenate([block for share in shares for block in share]), labels

    def _finished(self) -> bool:
        stale_epochs = self.progress.epoch - 1 - self.progress.best_epoch
        return self.progress.epoch >= self.recipe.epochs or stale_epochs >= (self.recipe.patience or math.inf)

    def _train_epoch(self, module: nn.Module, save_every_s: float) -> None:
        progress, recipe, processes = self.progress, self.recipe, self.processes
        rows = epoch_rows(self.feeder.store.table, self.split.train, recipe, self.seed, progress.epoch)
        batches = np.array_split(rows, max(1, len(rows) // recipe.batch_size))
        if len(batches[-1]) < processes.size:
            raise LynxError(
                f"A batch of {len(batches[-1])} exams cannot be shared by {processes.size} processes."
            )
        seeds = [[self.seed, progress.epoch, step, processes.rank] for step in range(len(batches))]
        mine = [
            (batch[processes.rank :: processes.size], seed)
            for batch, seed in zip(batches, seeds, strict=True)
        ]
        title = f"seed {self.seed}, epoch {progress.epoch + 1}/{recipe.epochs}"
        steps = self._load(list(mine[progress.step :]))
        module.train()
        clock = time.monotonic()
        for inputs, targets in tqdm(
            steps, title, len(mine), initial=progress.step, disable=not processes.leads, mininterval=2
        ):
            done_share = (progress.epoch + (progress.step + 0.5) / len(mine)) / recipe.epochs
            rate = learning_rate(recipe, done_share, progress.plateaus)
            processes.seed(int(np.random.SeedSequence(seeds[progress.step]).generate_state(1)[0]))
            loss, gradient_norm = self._step(module, inputs, targets, rate)
            progress.exams_seen += len(batches[progress.step])
            progress.step += 1
            before, clock = clock, time.monotonic()
            progress.training_s += clock - before
            logs = progress.step % LOG_EVERY_STEPS == 1
            saves = clock - self._saved_at >= save_every_s
            # Reading a value waits for the GPU. It can be put off, since weights that are NaN stay so.
            if (logs or saves or progress.step == len(mine)) and not gradient_norm.isfinite():
                raise LynxError("Training has diverged; start a new run with a lower learning_rate.")
            if logs:
                self._draw("train", {"loss": loss.item(), "learning_rate": rate})
            if saves:
                self._save()

    def _step(
        self, module: nn.Module, inputs: Any, targets: dict[str, torch.Tensor], rate: float
    ) -> tuple[torch.Tensor, torch.Tensor]:
        with self.processes.autocast():
            loss = module(inputs, targets)
        module.zero_grad()
        loss.backward()
        norm = nn.utils.clip_grad_norm_(module.parameters(), self.recipe.clip_norm, foreach=True)
        for optimizer in self.optimizers:
            optimizer.param_groups[0]["lr"] = rate
            optimizer.step()
        return loss.detach(), norm

    def _close_epoch(self) -> None:
        progress, recipe = self.progress, self.recipe
        logits, labels = self.validate()
        macro = stats.summarise(labels, sigmoid(logits), count=0)[stats.MACRO]
        loss = label_loss(torch.from_numpy(logits), torch.from_numpy(labels)).item()
        metrics = {"loss": loss} | {name: float(np.nan_to_num(macro[name].value)) for name in ("f1", "auroc")}
        progress.history.append(metrics | {"training_s": progress.training_s})
        # Loss breaks ties, as when no label is called yet and every F1 is zero.
        ranks = [(past["f1"] if recipe.select == "f1" else 0, -past["loss"]) for past in progress.history]
        if recipe.select == "last" or ranks.index(max(ranks)) == progress.epoch:
            progress.best_epoch = progress.epoch
            self.best_weights = copy.deepcopy(self.learner.network.state_dict())
        elif (progress.epoch - progress.best_epoch) % recipe.plateau_epochs == 0:
            progress.plateaus += 1
        progress.epoch, progress.step = progress.epoch + 1, 0
        self._draw("validation", metrics)
        if self.processes.leads:
            print(
                "validation: loss {loss:.4f}, macro F1 {f1:.3f}, AUROC {auroc:.4f}".format(**metrics),
                flush=True,
            )

    def _draw(self, group: str, values: dict[str, float]) -> None:
        if self._curves:
            with writing(self.folder):
                for name, value in values.items():
                    self._curves.add_scalar(f"{group}/{name}", value, self.progress.exams_seen)
                self._curves.flush()

    def _load(self, steps: list[Step]) -> Iterator[Examples]:
        device = self.processes.device
        self._next_steps[:] = steps
        for step in self._loader:
            if isinstance(step, LynxError):
                raise step
            inputs, targets = step
            yield inputs.to(device), {name: t.to(device, non_blocking=True) for name, t in targets.items()}

    def _save(self) -> None:
        if self.processes.leads:
            state = {
                "format_version": STATE_VERSION,
                "progress": asdict(self.progress),
                "weights": self.learner.state_dict(),
                "best_weights": self.best_weights,
                "optimizers": [optimizer.state_dict() for optimizer in self.optimizers],
            }
            content = io.BytesIO()
            torch.save(state, content)
            with replacing(self.folder / STATE_FILE) as draft:
                draft.write_bytes(content.getbuffer())
        self._saved_at = time.monotonic()

    def _resume(self) -> None:
        path = self.folder / STATE_FILE
        content = self.processes.from_leader(path.read_bytes() if path.exists() else None)
        if content is None:
            return
        try:
            if ZipFile(io.BytesIO(content)).testzip():  # torch writes checksums, but does not check them
                raise ValueError("wrong checksum")
            state = torch.load(io.BytesIO(content), "cpu", weights_only=True)
            require_readable(path, state["format_version"], STATE_VERSION)
            self.learner.load_state_dict(state["weights"])
            for optimizer, saved in zip(self.optimizers, state["optimizers"], strict=True):
                optimizer.load_state_dict(saved)
            self.progress, self.best_weights = Progress(**state["progress"]), state["best_weights"]
        except LynxError:
            raise
        except Exception as error:  # zipfile, pickle and torch each have their own kinds
            raise LynxError(f"{path} is damaged; delete it to train this seed from the start.") from error
