"""The arguments of the commands that run a model over a labelled data set."""

import argparse
from pathlib import Path

from lynx.support.workers import cores


def add_cohort_arguments(parser: argparse.ArgumentParser, result: str, checkpoints: str) -> None:
    """`result` is what the command writes, and the name of its default folder."""
    parser.add_argument("dataset", type=Path, help="a data set's folder, or a manifest CSV")
    parser.add_argument("-o", "--output", type=Path, default=Path(result), help="default: %(default)s")
    parser.add_argument("--overwrite", action="store_true", help=f"replace the {result} that is in --output")
    parser.add_argument("--model", type=Path, help=f"a {checkpoints} checkpoint (default: the shipped model)")
    parser.add_argument(
        "--folds", type=int, nargs="+", help="default: all, less PTB-XL folds that the model was trained on"
    )
    parser.add_argument("--workers", type=natural, default=cores(), help="default: every core")


def natural(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("must be a whole number of 0 or more")
    return int(text)
