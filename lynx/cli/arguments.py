"""The commands and their options."""

import argparse
import re
from dataclasses import fields
from pathlib import Path
from typing import Any

from lynx.audit.probe import AVAILABILITY, RATE_MODES, REGION_DEFINITIONS, SEQUENCES, Probe
from lynx.errors import LynxError
from lynx.readers.details import check_rate, parse_leads, parse_unit
from lynx.readers.leads import ORDERS


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="lynx",
        description="Score a 12-lead ECG with a graph neural network, and test why. For research use only.",
        epilog="`lynx COMMAND --help` lists a command's options. `lynx-dashboard` opens the viewer.",
    )
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        description = f"{summary[0].upper()}{summary[1:]}."
        return commands.add_parser(name, help=summary, description=description, allow_abbrev=False)

    score = command("score", "score exams; a bad file does not stop the rest")
    score.add_argument("paths", nargs="+", metavar="PATH", help="ECG files, folders or ZIP archives")
    score.add_argument("--json", action="store_true", help="one JSON line per exam, instead of a table")
    score.add_argument("--workers", type=positive, metavar="N", help="processes to use (default: all cores)")

    audit = command("audit", "test one exam's scores by region, timing, lead and attribution")
    audit.add_argument("path", metavar="PATH", help="an ECG file")
    audit.add_argument("--json", action="store_true", help="every number, as JSON")
    audit.add_argument(
        "--all-labels", action="store_true", help="attribute all six labels, not only those that matter"
    )

    report = command("report", "write one exam's audit as a PDF, with its JSON twin beside it")
    report.add_argument("path", metavar="PATH", help="an ECG file")
    report.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT.pdf", help="the PDF to write"
    )
    report.add_argument("--paper", choices=["A4", "Letter"], default="A4", help="default: %(default)s")

    verify = command("verify", "recompute a report and tell whether it was altered")
    verify.add_argument(
        "report", type=Path, metavar="REPORT", help="its PDF, its JSON twin, or an exported ZIP"
    )
    verify.add_argument(
        "--exam", dest="path", metavar="PATH", help="also check that it is about this ECG file"
    )
    verify.add_argument("--json", action="store_true", help="one JSON line per report")

    for each in (score, audit, report, verify):
        each.add_argument(
            "--model", type=Path, metavar="FILE", help="a checkpoint (default: the shipped model)"
        )
        _add_reading(each)
    _add_probe(score)

    backup = command("backup", "copy all review sessions to one file")
    backup.add_argument("file", type=Path, metavar="FILE", help="a new file, or a folder to put one in")
    restore = command("restore", "add a backup's review sessions to those that are here")
    restore.add_argument("file", type=Path, metavar="FILE", help="a file that `lynx backup` wrote")
    return top


def _add_reading(command: argparse.ArgumentParser) -> None:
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


def _add_probe(command: argparse.ArgumentParser) -> None:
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
