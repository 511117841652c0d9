"""`lynx-train fit`: train each seed in turn and save them together as one checkpoint."""

from __future__ import annotations

import argparse
import hashlib
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lynx.errors import LynxError
from lynx.labels import LABELS
from lynx.model.checkpoint import load_checkpoint, save_model
from lynx.model.ensemble import GraphModel
from lynx.model.network import Network
from lynx.model.resnet import ResNet, ResNetConfig, save_resnet
from lynx.model.shipped import DEFAULT_MODEL, FIRST_MODEL, model_file
from lynx.support.memory import keep_freed_blocks
from trainer import provenance, run_folder, sampling
from trainer.arguments import natural
from trainer.calibration import platt_scaling
from trainer.learner import Feeder, GraphFeeder, GraphLearner, Learner
from trainer.loop import Training
from trainer.processes import Processes, join, rank
from trainer.recipes import EARLIER_PRESETS, PRESETS, Recipe, teaching, with_settings
from trainer.run_folder import MODEL_FILE
from trainer.signals import SIGNALS_FILE, SignalFeeder, SignalLearner
from trainer.store import NO_FOLD, Store, key
from trainer.targets import by_definition

MEDIAN_EXAMS = 200  # about a million nodes, as in the paper


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("stores", type=Path, nargs="+", help="folders made by `lynx-train build`")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, help="the run's folder; reuse it to resume"
    )
    parser.add_argument("--preset", choices=PRESETS, default="compact")
    parser.add_argument(
        "--set",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME=VALUE",
        help="change the recipe or its network",
    )
    parser.add_argument("--seeds", type=natural, nargs="+", default=[0, 1, 2])
    parser.add_argument("--init", type=Path, help="start from this checkpoint (finetune: the shipped one)")
    parser.add_argument("--train-folds", type=int, nargs="+", default=list(range(1, 9)))
    parser.add_argument("--validation-folds", type=int, nargs="+", default=[9])
    parser.add_argument("--partial", action="store_true", help="accept a store that lacks some of its parts")
    parser.add_argument("--device", choices=("cpu", "cuda"), help="default: CUDA if there is one")
    parser.add_argument("--bf16", action=argparse.BooleanOptionalAction, help="default: on a GPU")
    parser.add_argument("--loaders", type=natural, help="processes that read the store for each device")
    parser.add_argument("--save-every", type=float, default=60, metavar="SECONDS")
    parser.add_argument(
        "--rendezvous", default="env://", help="where processes meet, if not through torchrun"
    )


def run(args: argparse.Namespace) -> None:
    keep_freed_blocks()
    store = Store(args.stores)
    if (missing := store.missing_parts()) and not args.partial:
        raise LynxError(f"{missing} parts of the store are missing: finish the build, or pass --partial.")
    recipe, start = _recipe(args, store)
    split = sampling.split(store.table, recipe, args.train_folds, args.validation_folds)
    used = store.table[np.concatenate(split)]
    copies = int(store.table["augmented"][split.train].sum())
    identity = {
        "recipe": asdict(recipe),
        "init_sha256": start and start.sha256,
        "train_exams": int((~store.table["augmented"][split.train]).sum()),
        "train_copies": copies,
        "trained_folds": _folds(store, split.train, start, "trained_folds"),
        "validation_exams": len(split.validation),
        "data_sha256": hashlib.sha256(used.tobytes()).hexdigest(),
    }
    record = identity | {
        "validation_folds": _folds(store, split.validation, start, "validation_folds"),
        "taught": teaching(recipe, copies, bool(by_definition(used, recipe).any())),
        "init_taught": sorted(start.taught) if start else [],
        "commit": provenance.commit(),
    }
    if rank() == 0:  # before the others join, so that a refusal leaves none of them waiting
        run_folder.claim(args.output, identity)
        print(f"{identity['train_exams']:,} exams train and {len(split.validation):,} validate")
    feeder = _feeder(store, recipe, split, args.output)
    with join(args.device, args.bf16, args.loaders, args.rendezvous) as processes:
        seeds = enumerate(dict.fromkeys(args.seeds))
        runs = [_train(index, seed, feeder, start, split, processes, args) for index, seed in seeds]
        if processes.leads:
            summary = record | {"seeds": [{"seed": run.seed, **asdict(run.progress)} for run in runs]}
            _save(runs, summary, args.output / MODEL_FILE)
            print(f"Saved {args.output / MODEL_FILE}")
    if isinstance(feeder, SignalFeeder):
        feeder.path.unlink(missing_ok=True)


def _recipe(args: argparse.Namespace, store: Store) -> tuple[Recipe, GraphModel | None]:
    earlier = run_folder.begun_earlier(args.output)
    recipe = (PRESETS | EARLIER_PRESETS if earlier else PRESETS)[args.preset]
    if not args.init and args.preset != "finetune":
        return with_settings(recipe, args.set), None
    path = model_file(args.init or (FIRST_MODEL if earlier else DEFAULT_MODEL))
    start = load_checkpoint(path)
    if list(start.labels) != list(LABELS):
        raise LynxError(f"{path.name} has other labels than a graph store holds.")
    if start.preprocessing != store.preprocessing:
        raise LynxError(f"{path.name} was trained on other preprocessing than this store's.")
    recipe = with_settings(replace(recipe, network=start.config), args.set)
    if recipe.network != start.config:
        raise LynxError("A network that starts from a checkpoint keeps that checkpoint's settings.")
    return recipe, start


def _feeder(store: Store, recipe: Recipe, split: sampling.Split, folder: Path) -> Feeder:
    if not isinstance(recipe.network, ResNetConfig):
        return GraphFeeder(store, recipe, recipe.network)
    feeder = SignalFeeder(
        store, recipe, recipe.network.preparation, np.union1d(*split), folder / SIGNALS_FILE
    )
    feeder.write_signals()
    return feeder


def _folds(store: Store, rows: np.ndarray, start: GraphModel | None, role: str) -> dict[str, list[int]]:
    """By source, so that an evaluation can leave them out. A source without folds has an empty list."""
    trained = dict(start.training.get(role, {})) if start else {}
    sources, folds = store.table["source"][rows], store.table["fold"][rows]
    for name in sorted({name for part in store.metadata for name in part["sources"]}):
        if own := set(np.unique(folds[sources == key(name)]).tolist()):
            trained[name] = sorted((own - {NO_FOLD}).union(trained.get(name, ())))
    return trained


def _train(
    index: int,
    seed: int,
    feeder: Feeder,
    start: GraphModel | None,
    split: sampling.Split,
    processes: Processes,
    args: argparse.Namespace,
) -> Training:
    torch.manual_seed(seed)
    recipe = feeder.recipe
    if isinstance(recipe.network, ResNetConfig):
        learner: Learner = SignalLearner(ResNet(recipe.network), recipe)
    else:
        network = start.networks[index % len(start.networks)] if start else Network(recipe.network)
        learner = GraphLearner(network.on(processes.backend), recipe)
    training = Training(learner, feeder, split, processes, seed, args.output / f"seed{seed}")
    try:
        training.run(args.save_every)
    except torch.OutOfMemoryError as error:
        raise LynxError("The GPU's memory is full; start a new run with a smaller batch_size.") from error
    if recipe.calibrate:
        learner.calibrate(*torch.from_numpy(platt_scaling(*training.validate())).to(processes.device))
    return training


def _save(runs: list[Training], summary: dict[str, Any], path: Path) -> None:
    feeder = runs[0].feeder
    networks = tuple(run.learner.finished() for run in runs)
    if not isinstance(feeder, GraphFeeder):
        save_resnet(networks, summary, path)
        return
    train = runs[0].split.train
    rows = np.random.default_rng(0).permutation(train[~feeder.store.table["augmented"][train]])[:MEDIAN_EXAMS]
    amplitude, time = feeder.inputs(rows, None).x.median(0).values.tolist()
    save_model(GraphModel(networks, feeder.store.preprocessing, (amplitude, time), summary), path)
