"""`lynx-train delineator`: train the wave delineator, then measure it beside the paper's."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

import torch

from lynx.cohort.markdown import markdown_table
from lynx.datasets import Entry, open_dataset
from lynx.errors import LynxError
from lynx.support.outputs import require_own
from lynx.waves.unet import WEIGHTS, UNet, folded, load_unet, save_unet
from trainer.delineator import checks
from trainer.delineator.evaluate import accuracy, at_100_hz, ours, the_papers
from trainer.delineator.fit import fit
from trainer.delineator.ludb import Record, read_ludb
from trainer.delineator.rhythms import rhythm_records

FEWEST_STEPS = 10
# Each stage's share of the steps, peak learning rate and share of plain examples.
STAGES = ((1 / 6, 6e-3, 0.0), (4 / 6, 4e-3, 0.0), (1 / 6, 2e-3, 0.6))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ludb", type=Path, help="LUDB's folder")
    parser.add_argument("--ptbxl", type=Path, help="PTB-XL's folder: its rhythms teach and check the P waves")
    weights = parser.add_mutually_exclusive_group()
    weights.add_argument("-o", "--output", type=Path, help="train, and write the weights here")
    weights.add_argument("--weights", type=Path, default=WEIGHTS, help="only measure (default: the shipped)")
    parser.add_argument("--steps", type=int, default=36_000, help="training steps (default: %(default)s)")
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
        require_own(args.output, "a delineator's weights", lambda path: bool(load_unet(path)))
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
    """The validation records check the first stage; the later stages also learn from them."""
    torch.manual_seed(seed)
    network = UNet()
    training, validation = ([r for r in records if r.part == part] for part in ("train", "validation"))
    for stage, (share, rate, plain_share) in enumerate(STAGES):
        taught = training
        if stage:
            taught = [r for r in records if r.part != "test"] + rhythm_records(entries, folded(network), seed)
        fit(network, taught, round(share * steps), rate, seed + stage, plain_share)
        if not stage:
            figures = accuracy(ours(folded(network)), validation).figures()
            print(markdown_table(["First stage", "Validation records"], list(figures.items())), end="\n\n")
    return network


def ludb_table(records: list[Record], network: UNet) -> str:
    columns = {
        "LYNX": accuracy(ours(network), records).figures(),
        "LYNX at 100 Hz": accuracy(ours(network), [at_100_hz(record) for record in records]).figures(),
        "NeuroKit2": accuracy(the_papers, records).figures(),
    }
    rows = [[name, *(column[name] for column in columns.values())] for name in columns["LYNX"]]
    return markdown_table([f"{len(records)} test records", *columns], rows)
