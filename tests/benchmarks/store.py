"""A large graph store, and training on this machine's device: checked against the CPU, then timed.

python -m tests.benchmarks.store scale STORE [--exams 200000]     # copies of STORE's parts make the large one
python -m tests.benchmarks.store train STORE                      # STORE built with --preset paper
"""

import argparse
import itertools
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import torch
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader

from lynx.graph.edges import connect
from lynx.model.network import Network
from tests.benchmarks.stock import load_stock
from trainer import processes, sampling
from trainer.learner import GraphFeeder, GraphLearner
from trainer.loop import Training
from trainer.recipes import PRESETS, with_settings
from trainer.store import Store

READS = 5000


def scale(source, exams):
    parts = Store([source]).parts
    per_part = len(Store([source])) / len(parts)
    with tempfile.TemporaryDirectory() as folder:
        for index, part in zip(range(int(np.ceil(exams / per_part))), itertools.cycle(parts)):
            shutil.copy(part, Path(folder) / f"part-{index:05}.h5")
        before_mb, start = psutil.Process().memory_info().rss / 1e6, time.perf_counter()
        store = Store([Path(folder)])
        opened = time.perf_counter()
        used_mb = psutil.Process().memory_info().rss / 1e6 - before_mb
        for row in np.random.default_rng(0).integers(len(store), size=READS):
            connect(store.nodes(row))
        print(
            f"{len(store):,} exams in {len(store.parts)} parts, "
            f"{sum(part.stat().st_size for part in store.parts) / len(store) / 1e3:.1f} kB each: "
            f"opened in {opened - start:.2f} s and {used_mb:.0f} MB; "
            f"{READS / (time.perf_counter() - opened):,.0f} random exams/s with their edges"
        )


class StockExams(torch.utils.data.Dataset):
    """The same store, served as PyG's own `Data` objects to its own loader."""

    def __init__(self, feeder, rows):
        self.feeder, self.rows = feeder, rows

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, index):
        exam = self.feeder.inputs(self.rows[index : index + 1], None)
        unit = torch.repeat_interleave(exam.node_start.diff())
        return StockExam(exam.x, exam.edges, exam.edge_attr, unit=unit, lead=exam.slot)


class StockExam(Data):
    def __inc__(self, key, value, *args, **kwargs):
        return {"unit": len(self.lead), "lead": 12}.get(key) or super().__inc__(key, value, *args, **kwargs)


def check(store, group):
    """The loss and gradients of both networks on the device, in float32, against the CPU's own layers."""
    for name in ("compact", "paper"):
        recipe = PRESETS[name]
        inputs, targets = GraphFeeder(store, recipe, recipe.network).examples(np.arange(len(store))[:8], None)
        found = []
        for backend, device in (("cpu", "cpu"), ("pyg", group.device)):
            torch.manual_seed(0)
            network = Network(recipe.network).on(backend)
            torch.manual_seed(0)
            learner = GraphLearner(network, recipe).eval().to(device)
            loss = learner(inputs.to(device), {key: value.to(device) for key, value in targets.items()})
            gradients = torch.autograd.grad(loss, list(learner.parameters()))
            found.append(
                (loss.item(), torch.nn.utils.parameters_to_vector(g.contiguous() for g in gradients).cpu())
            )
        (loss, gradient), (other_loss, other) = found
        apart = abs(other_loss / loss - 1), float((other - gradient).norm() / gradient.norm())
        print(f"{name} against the CPU: loss off by {apart[0]:.1e}, gradient by {apart[1]:.1e}")
        if not max(apart) < 0.01:
            raise SystemExit(f"{group.device} does not compute what the CPU does.")


def train(source, exams, batch_size):
    """Exams/s over a second epoch of the paper's network, loading included."""
    store = Store([source])
    recipe = with_settings(PRESETS["paper"], ["epochs=2", f"batch_size={batch_size}"])
    rows = np.resize(np.arange(len(store)), exams)
    feeder = GraphFeeder(store, recipe, recipe.network)
    with processes.join(None, None, None, "") as group, tempfile.TemporaryDirectory() as folder:
        check(store, group)
        learner = GraphLearner(Network(recipe.network, group.backend), recipe)
        training = Training(learner, feeder, sampling.Split(rows, rows[:4]), group, 0, Path(folder))
        training.run(np.inf)
        first, second = (epoch["training_s"] for epoch in training.progress.history)
        print(f"ours on {group.device}: {exams / (second - first):,.0f} exams/s")

        model = load_stock().Lynx().to(group.device)
        model.lead.register_forward_pre_hook(lambda _, lead: lead[0] % 12)  # its leads are slots in a batch
        optimizer = torch.optim.AdamW(model.parameters())
        for _ in range(2):
            start = time.perf_counter()
            for batch in DataLoader(StockExams(feeder, rows), batch_size, num_workers=group.loaders):
                batch = batch.to(group.device)
                with group.autocast():
                    leads = model.embed_leads(
                        batch.x, batch.edge_index, batch.edge_attr, batch.unit, batch.lead
                    )
                    loss = model.score(
                        leads, batch.lead.unique() // 12 == batch.batch.unique()[:, None]
                    ).sum()
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
            loss.item()
        print(f"stock PyG on {group.device}: {exams / (time.perf_counter() - start):,.0f} exams/s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=("scale", "train"))
    parser.add_argument("store", type=Path)
    parser.add_argument("--exams", type=int)
    parser.add_argument("--batch-size", type=int)
    args = parser.parse_args()
    if args.what == "scale":
        scale(args.store, args.exams or 200_000)
    else:
        exams, batch_size = (20_000, 128) if torch.cuda.is_available() else (64, 4)  # a few minutes at most
        train(args.store, args.exams or exams, args.batch_size or batch_size)
