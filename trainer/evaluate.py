"""Score a labelled data set and write its metrics, tables and plots to a folder."""

from __future__ import annotations

import argparse
from functools import partial
from pathlib import Path

from lynx import stats
from lynx.cli.cohort import add_source
from lynx.cli.messages import lines
from lynx.cohort import commands, metrics_files, planning, results, thresholds
from lynx.errors import LynxError
from trainer.arguments import add_output, natural


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source(parser)
    add_output(parser, "evaluation")
    parser.add_argument(
        "--thresholds-from",
        type=Path,
        metavar="EVALUATION",
        help=(
            "fit thresholds on this evaluation of other patients by the same model (default: the model's own)"
        ),
    )
    parser.add_argument("--resamples", type=natural, default=stats.RESAMPLES, help="default: %(default)s")


def run(args: argparse.Namespace) -> None:
    source = commands.source(args)
    validation = results.load(args.thresholds_from) if args.thresholds_from else None
    if validation is not None and args.shard:
        raise LynxError("Give --thresholds-from when the shards are joined.")
    if validation is not None and isinstance(source, planning.Plan):
        patients = {source.dataset[row].patient for row in source.rows}
        thresholds.require_apart(source.about.model_sha256, patients, validation)
    results.require_free(args.output, args.overwrite)

    with commands.scored(source, args.output, args.workers) as evaluation:
        if args.shard:
            results.save(evaluation, args.output)
            print(
                lines(
                    f"Wrote {args.output}. To join the shards, give all their folders in place of the data "
                    "set."
                )
            )
            return
        if validation is not None:
            evaluation = thresholds.with_fitted(evaluation, validation)
        metrics = metrics_files.measure(evaluation, args.resamples)
        results.save(evaluation, args.output, partial(metrics_files.write, evaluation, metrics))
    print(
        lines("\n\n".join([metrics_files.head(evaluation, metrics), *metrics_files.unreadable(evaluation)]))
    )
    print(lines(f"\nSubgroups, plots and every exam's scores are in {args.output}."))
