"""`lynx validate`, and the options that it shares with `lynx-train evaluate`."""

from __future__ import annotations

import argparse
import re
import sys
from pathlib import Path

from lynx.cli.arguments import Commands, add_command, add_model, positive
from lynx.cli.loading import loading
from lynx.cli.messages import lines


def add_commands(commands: Commands) -> None:
    command = add_command(
        commands, "validate", "test a model on labelled exams, and write the site report", validate
    )
    add_source(command)
    command.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="OUT.pdf",
        help="OUT.json and the folder OUT-evaluation are written beside it",
    )
    command.add_argument(
        "--pass-marks", type=Path, metavar="FILE", help="a TOML file; without it no label can pass"
    )
    command.add_argument(
        "--label-set",
        choices=("harmonised", "strict"),
        default="harmonised",
        help="for a public data set: under the model's definitions, or as stated (default: %(default)s)",
    )
    command.add_argument(
        "--reviewed", action="store_true", help="use the conclusions of blind review sessions"
    )
    audits = command.add_mutually_exclusive_group()
    audits.add_argument(
        "--audit-calls",
        type=positive,
        default=20,
        metavar="N",
        help="right calls to audit for each label (default: %(default)s)",
    )
    audits.add_argument("--no-audits", action="store_true", help="leave the audits out")
    command.add_argument("--paper", choices=("A4", "Letter"), default="A4", help="default: %(default)s")


def add_source(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "dataset",
        type=Path,
        nargs="+",
        metavar="DATASET",
        help="a data set's folder or a manifest; or an evaluation's folder, or those of all its shards",
    )
    add_model(command)
    command.add_argument(
        "--predictions", type=Path, metavar="CSV", help="another tool's probabilities or calls"
    )
    command.add_argument(
        "--id-column", metavar="NAME", help="the column of --predictions that names each exam"
    )
    command.add_argument("--labels", nargs="+", metavar="LABEL", help="the columns of --predictions to test")
    add_exams(command)
    command.add_argument("--shard", type=_shard, metavar="K/N", help="score only the Kth of N equal parts")


def add_exams(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--folds",
        type=int,
        nargs="+",
        help="default: all, less the PTB-XL folds that trained or tuned the model",
    )
    command.add_argument(
        "--fs", type=int, choices=(100, 500), help="PTB-XL's rate (default: 500 where present)"
    )
    command.add_argument("--workers", type=positive, metavar="N", help="default: every core")


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"must be such as 2/4, with shards counted from 1; got {text!r}")
    return int(match[1]), int(match[2])


def validate(args: argparse.Namespace) -> bool:
    with loading():
        from lynx.cohort import commands, metrics_files, planning, results
        from lynx.cohort.site import document, wording
        from lynx.cohort.site.marks import PassMarks
        from lynx.report.files import require_pair
        from lynx.support.files import require_writable

    pdf, _ = require_pair(args.output, **document.KIND)
    source = commands.source(args)
    marks = PassMarks.read(args.pass_marks, source.about.labels) if args.pass_marks else PassMarks()
    require_writable(pdf.parent)
    part = "shard-{}-of-{}".format(*args.shard) if args.shard else "evaluation"
    folder = pdf.with_name(f"{pdf.stem}-{part}")
    if is_new := isinstance(source, planning.Plan) or len(args.dataset) > 1:
        results.require_free(folder, overwrite=True)
    with commands.scored(source, folder, args.workers) as evaluation:
        if is_new:
            results.save(evaluation, folder)
        for line in (*evaluation.about.notes, *metrics_files.unreadable(evaluation)):
            print(lines(line), file=sys.stderr)
        if args.shard:
            print(lines(f"Wrote {folder}. For the report, give all such folders in place of the data set."))
            return True
        evaluation = commands.with_reference(evaluation, args.label_set, args.reviewed)
        audited = None if args.no_audits else commands.audited(evaluation, args.audit_calls, args.workers)
        report = document.build(evaluation, marks, audited, args.paper)
        json = report.save(pdf)
    print(lines("\n".join([*wording.conclusions(report.content), f"Wrote {pdf} and {json}."])))
    return True
