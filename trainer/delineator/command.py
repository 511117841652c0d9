"""`lynx-train delineator`: train the wave delineator, then measure it beside the paper's."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from lynx.cohort.markdown import markdown_table
from lynx.datasets import Entry, open_dataset
from lynx.errors import LynxError
from lynx.support.memory import keep_freed_blocks
from lynx.support.outputs import require_own
from lynx.waves.delineation import DELINEATOR
from lynx.waves.unet import load_unet, save_unet
from trainer.delineator import checks
from trainer.delineator.evaluate import Accuracy, accuracy, at_100_hz, ours, the_papers
from trainer.delineator.fit import train
from trainer.delineator.ludb import FOLDS, Record, read_ludb
from trainer.delineator.rhythms import LAST_TRAINING_FOLD
from trainer.provenance import commit

FEWEST_STEPS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ludb", type=Path, help="LUDB's folder")
    parser.add_argument("--ptbxl", type=Path, help="PTB-XL's folder: its rhythms teach and check the P waves")
    weights = parser.add_mutually_exclusive_group()
    weights.add_argument(
        "-o", "--output", type=Path, help="train on every record, and write the weights here"
    )
    weights.add_argument("--weights", type=Path, default=DELINEATOR, help="only check (default: the shipped)")
    weights.add_argument(
        "--cross-validate",
        action="store_true",
        help=f"measure the boundaries, by {FOLDS} networks that are each tested on other records",
    )
    parser.add_argument("--steps", type=int, default=8000, help="training steps (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--carts", type=Path, nargs="+", help="ECG files that hold their cart's measurements")


def run(args: argparse.Namespace) -> None:
    if args.steps < FEWEST_STEPS or args.seed < 0:
        raise LynxError(f"--steps must be at least {FEWEST_STEPS} and --seed at least 0.")
    keep_freed_blocks()
    records = read_ludb(args.ludb)
    entries = open_dataset(args.ptbxl, fs=100) if args.ptbxl else ()
    if args.cross_validate:
        print(cross_validation(records, entries, args.steps, args.seed))
        return
    if args.output:
        require_own(args.output, "a delineator's weights", lambda path: bool(load_unet(path)))
        args.output.parent.mkdir(parents=True, exist_ok=True)
        record = _record(records, bool(entries)) | {"steps": args.steps, "seed": args.seed}
        save_unet(train(records, entries, args.steps, args.seed), args.output, record)
    network = load_unet(args.output or args.weights)
    print(checks.simulator_table(network))
    if entries:
        print(f"\n{checks.statement_table(entries, network)}")
    if args.carts:
        print(f"\n{checks.cart_table(args.carts, network)}")


def _record(records: list[Record], ptbxl: bool) -> dict[str, object]:
    taught = ["LUDB's boundaries, also with other rates, intervals, atrial waves, noise and leads"]
    return {
        "commit": commit(),
        "data": [
            "LUDB (Kalyakulina et al. 2020, ODC-By)",
            *["PTB-XL (Wagner et al. 2020, CC BY 4.0)"] * ptbxl,
        ],
        "ludb_records": [record.number for record in records],
        "trained_folds": {"ptbxl": list(range(1, LAST_TRAINING_FOLD + 1))} if ptbxl else {},
        "taught": taught + ["model-labelled P and T waves, and no P wave in fibrillation or flutter"] * ptbxl,
    }


def cross_validation(records: list[Record], entries: Sequence[Entry], steps: int, seed: int) -> str:
    folds = sorted({record.fold for record in records})
    if len(folds) < 2:
        raise LynxError("There are too few LUDB records to train on some and measure on others.")
    as_recorded, at_100 = [], []
    with TemporaryDirectory() as scratch:
        for fold in folds:
            tested, weights = [it for it in records if it.fold == fold], Path(scratch, str(fold))
            save_unet(train([it for it in records if it.fold != fold], entries, steps, seed), weights, {})
            as_recorded.append(accuracy(ours(weights), tested))
            at_100.append(accuracy(ours(weights), list(map(at_100_hz, tested))))
    columns = {
        "LYNX": Accuracy.pooled(as_recorded),
        "LYNX at 100 Hz": Accuracy.pooled(at_100),
        "NeuroKit2": accuracy(the_papers, records),
    } | {f"Fold {fold}": found for fold, found in zip(folds, as_recorded, strict=True)}
    figures = [found.figures() for found in columns.values()]
    rows = [[name, *(column[name] for column in figures)] for name in figures[0]]
    return markdown_table([f"{len(records)} records", *columns], rows)
