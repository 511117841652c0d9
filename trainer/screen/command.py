"""`lynx-train screen`: train the detectors behind the alerts, then measure the alerts."""

from __future__ import annotations

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from lynx.datasets import open_dataset
from lynx.errors import LynxError
from lynx.waves.screen.networks import Detectors, save_detectors
from trainer.provenance import commit
from trainer.screen.fit import Lessons
from trainer.screen.strips import TRAINING_FOLDS, training_entries


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ptbxl", type=Path, help="PTB-XL's folder")
    parser.add_argument("-o", "--output", type=Path, help="train, and write the weights here")
    parser.add_argument("--steps", type=int, default=24_000, help="training steps (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cache", type=Path, help="keep the filtered training exams here for the next run")


def run(args: argparse.Namespace) -> None:
    if args.steps < 10 or args.seed < 0:
        raise LynxError("--steps must be at least 10 and --seed at least 0.")
    entries = training_entries(open_dataset(args.ptbxl))
    record = {
        "commit": commit(),
        "data": "PTB-XL 1.0.3 (Wagner et al. 2020, CC BY 4.0) and the simulator",
        "trained_folds": list(TRAINING_FOLDS),
        "validation_folds": [TRAINING_FOLDS.stop],
        "exams": len(entries),
        "steps": args.steps,
        "seed": args.seed,
    }
    with TemporaryDirectory() as scratch:
        lessons = Lessons.of(entries, args.cache or Path(scratch), args.seed)
    detectors = Detectors()
    detectors.shape = lessons.shape_net(args.steps, args.seed)
    detectors.atrial = lessons.atrial_net(args.steps, args.seed)
    save_detectors(detectors, args.output, record)
