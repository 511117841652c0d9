"""The options that several commands share."""

import argparse
import re
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from lynx.errors import LynxError
from lynx.probes.probe import AVAILABILITY, RATE_MODES, REGION_DEFINITIONS, SEQUENCES, Probe
from lynx.readers.details import check_rate, parse_leads, parse_unit
from lynx.readers.leads import ORDERS

Commands = argparse._SubParsersAction  # argparse has no public name for it


def add_command(
    commands: Commands, name: str, summary: str, run: Callable[[argparse.Namespace], bool]
) -> argparse.ArgumentParser:
    """`run` returns whether the command succeeded, and imports what is slow to import only when called."""
    description = f"{summary[0].upper()}{summary[1:]}."
    command = commands.add_parser(name, help=summary, description=description, allow_abbrev=False)
    command.set_defaults(run=run)
    return command


def add_model(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--model",
        type=Path,
        metavar="FILE",
        help="a checkpoint, a .toml description, or ribeiro-resnet (default: lynx-ecg)",
    )


def add_reading(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group(
        "reading", "--fs, --unit and --lead-order fill in only what a file does not state."
    )
    group.add_argument(
        "--start", type=float, default=0.0, metavar="S", help="second at which the 10 s window starts"
    )
    group.add_argument(
        "--record", metavar="ID", help="one exam of several: an exam_id, a row, or a file in a ZIP"
    )
    group.add_argument("--fs", type=float, metavar="HZ", help="sampling rate")
    group.add_argument("--unit", help="mV, uV, V, or the size of one count, such as 4.88uV")
    group.add_argument(
        "--lead-order",
        metavar="LEADS",
        help=f"a lead for each channel, such as I,II,V1,- (- skips one), or one of: {', '.join(ORDERS)}",
    )


def add_probe(command: argparse.ArgumentParser) -> None:
    """Each option is named after its field of `Probe`."""
    group = command.add_argument_group(
        "probe", "Edit each exam before it is scored. The options combine freely."
    )
    group.add_argument("--heart-rate", type=float, metavar="BPM", help="impose this rate")
    group.add_argument(
        "--rate-mode", choices=RATE_MODES, help="what the rate may stretch (default: adaptive)"
    )
    group.add_argument("--pr-ms", type=float, metavar="MS", help="impose this PR interval")
    group.add_argument("--qrs-ms", type=float, metavar="MS", help="impose this QRS duration")
    group.add_argument(
        "--rr-variation", type=float, metavar="X", help="0 makes the rhythm regular, 2 doubles its variation"
    )
    group.add_argument("--sequence", choices=SEQUENCES, help="reorder or repeat the beats")
    group.add_argument(
        "--normal",
        type=_names,
        action="extend",
        metavar="PR,QRS,T",
        help="regions to replace by a normal wave",
    )
    group.add_argument("--delete", type=_names, action="extend", metavar="PR,QRS,T", help="regions to delete")
    group.add_argument(
        "--regions", choices=REGION_DEFINITIONS, help="whose regions --delete uses (default: lynx)"
    )
    group.add_argument(
        "--availability", choices=AVAILABILITY, help="complete: delete only in beats with all three regions"
    )
    group.add_argument(
        "--leads", type=_names, action="extend", metavar="II,V1", help="score only these leads"
    )


def reading_options(args: argparse.Namespace) -> dict[str, Any]:
    """Checked once here, so that a mistyped option is not blamed on every file of a batch."""
    for value, check in ((args.fs, check_rate), (args.unit, parse_unit), (args.lead_order, parse_leads)):
        if value is not None:
            check(value)
    return {
        "start_s": args.start,
        "record": args.record,
        "fs": args.fs,
        "unit": args.unit,
        "leads": args.lead_order,
    }


def chosen_probe(args: argparse.Namespace) -> Probe:
    """An option that would change nothing is refused, lest an intact score be taken for its result."""
    if (args.regions or args.availability) and not args.delete:
        raise LynxError(f"{'--regions' if args.regions else '--availability'} needs --delete.")
    if args.rate_mode and (args.heart_rate, args.pr_ms, args.qrs_ms, args.rr_variation) == (None,) * 4:
        raise LynxError("--rate-mode needs a change of timing, such as --heart-rate.")
    return Probe(
        **{f.name: value for f in fields(Probe) if (value := getattr(args, f.name, None)) is not None}
    )


def _names(text: str) -> list[str]:
    return re.findall(r"[^,+\s]+", text)


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"must be a whole number of 1 or more, got {text!r}")
    return int(text)
