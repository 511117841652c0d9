"""The arguments that several of the trainer's commands share."""

import argparse
from pathlib import Path


def add_output(parser: argparse.ArgumentParser, result: str) -> None:
    """`result` is what the command writes, and the name of its default folder."""
    parser.add_argument("-o", "--output", type=Path, default=Path(result), help="default: %(default)s")
    parser.add_argument("--overwrite", action="store_true", help=f"replace the {result} that is in --output")


def natural(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("must be a whole number of 0 or more")
    return int(text)
