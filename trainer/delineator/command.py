"""`lynx-train delineator`: train the wave delineator, then measure it beside the paper's."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

import torch

from lynx.datasets import Entry, open_dataset
from lynx.errors import LynxError
from lynx.waves.unet import WEIGHTS, UNet, load_unet, save_unet
from trainer.delineator import checks
from trainer.delineator.evaluate import accuracy, at_100_hz, ours, the_papers
from trainer.delineator.fit import fit
from trainer.delineator.ludb import Record, read_ludb
from trainer.delineator.rhythms import rhythm_records
from trainer.markdown import markdown_table

FEWEST_STEPS = 10
FIRST_STAGE_SHARE = 0.2
LEARNING_RATES = (6e-3, 4e-3)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ludb", type=Path, help="LUDB's folder")
    parser.add_argument("--ptbxl", type=Path, help="PTB-XL's folder: its rhythms teach and check the P waves")
    weights = parser.add_mutually_exclusive_group()
    weights.add_argument("-o", "--output", type=Path, help="train, and write the weights here")
    weights.add_argument("--weights", type=Path, default=WEIGHTS, help="only measure (default: the shipped)")
    parser.add_argument("--steps", type=int, default=30_000, help="training steps (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--carts", type=Path, nargs="+", help="ECG files that hold their cart's measurements")


def run(args: argparse.Namespace) -> None:
    if args.steps < FEWEST_STEPS or args.seed < 0:
        raise LynxError(f"--steps must be at least {FEWEST_STEPS} and --seed at least 0.")
    records = read_ludb(args.ludb)
    if len({record.part for record in records}) < 3:
        raise LynxError(f"{args.ludb} holds too few LUDB records to split into train, validation and test.")
    entries = open_dataset(args.ptbxl, fs=100) if args.ptbxl else ()
    if args.output:
        if args.output.is_dir():
            raise LynxError(f"{args.output} is a folder; name the weights file to write.")
        args.output.parent.mkdir(parents=True, exist_ok=True)
        network = train(records, entries, args.steps, args.seed)
        save_unet(network, args.output, {"steps": args.steps, "seed": args.seed})
    network = load_unet(args.output or args.weights)
    print(ludb_table([record for record in records if record.part == "test"], network), end="\n\n")
    print(checks.simulator_table(network))
    if entries:
        print(f"\n{checks.statement_table(entries, network)}")
    if args.carts:
        print(f"\n{checks.cart_table(args.carts, network)}")


def train(records: list[Record], entries: Sequence[Entry], steps: int, seed: int) -> UNet:
    """A short stage that the validation records check, then a long one that also learns from them."""
    torch.manual_seed(seed)
    network, first_steps = UNet(), round(FIRST_STAGE_SHARE * steps)
    fit(
        network,
        [record for record in records if record.part == "train"],
        first_steps,
        LEARNING_RATES[0],
        seed,
    )
    checked = accuracy(ours(network.frozen()), [record for record in records if record.part == "validation"])
    print(markdown_table(["First stage", "Validation records"], list(checked.figures().items())), end="\n\n")
    taught = [record for record in records if record.part != "test"]
    taught += rhythm_records(entries, network.frozen(), seed)
    fit(network, taught, steps - first_steps, LEARNING_RATES[1], seed + 1)
    return network


def ludb_table(records: list[Record], network: UNet) -> str:
    columns = {
        "LYNX": accuracy(ours(network), records).figures(),
        "LYNX at 100 Hz": accuracy(ours(network), [at_100_hz(record) for record in records]).figures(),
        "NeuroKit2": accuracy(the_papers, records).figures(),
    }
    rows = [[name, *(column[name] for column in columns.values())] for name in columns["LYNX"]]
    return markdown_table([f"{len(records)} test records", *columns], rows)
