"""`lynx-train planted`: the table of how often the audit names a planted cause."""

from __future__ import annotations

import argparse
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from lynx.cli.arguments import positive
from lynx.datasets import Entry, open_dataset
from lynx.errors import LynxError
from lynx.table import Table
from lynx.waves.filter import FS
from lynx.waves.tracing import Tracing
from trainer.planted.causes import CAUSES, Cause, Recording
from trainer.planted.trial import CONFIDENT, NETWORK, Outcome, as_model, audit_calls, train

TRAINING_FOLDS = range(1, 9)
TRAINING_EXAMS = 1000  # of each class
STEPS = 600
NORMAL = frozenset({"NORM"})


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", type=Path, metavar="PTBXL", help="the folder of PTB-XL")
    parser.add_argument("--causes", nargs="+", choices=CAUSES, default=list(CAUSES), help="default: all")
    parser.add_argument("--fold", type=int, choices=(9, 10), default=10, help="of the audited exams")
    parser.add_argument("--calls", type=positive, default=50, help="audited for each network")


def run(args: argparse.Namespace) -> None:
    entries = list(open_dataset(args.dataset, fs=100))

    @cache
    def pool(statements: frozenset[str]) -> list[Recording]:
        found = islice(recordings(entries, statements, TRAINING_FOLDS), TRAINING_EXAMS)
        if not (resampled := [recording.at(NETWORK.fs) for recording in found]):
            raise LynxError(
                f"{args.dataset} has no exam of folds 1-8 with {' or '.join(sorted(statements))}."
            )
        return resampled

    rows = []
    for cause in (CAUSES[key] for key in args.causes):
        print(f"{cause.planted}...", flush=True)
        statements = cause.statements or NORMAL
        model = as_model(train(cause, pool(statements), pool(NORMAL), STEPS))
        outcomes = audit_calls(cause, model, recordings(entries, statements, [args.fold]), args.calls)
        rows.append(row(cause, outcomes))
    title = f"Audits of calls at {CONFIDENT:.0%} or more, on fold {args.fold}"
    print(Table(title, ["Planted", "Calls", "Cause named", "Another cause flagged"], rows))


def recordings(
    entries: Sequence[Entry], statements: frozenset[str], folds: Collection[int]
) -> Iterator[Recording]:
    """Causes are planted in normal exams, so only those need their waves found."""
    for entry in entries:
        if entry.fold in folds and entry.codes & statements:
            tracing = Tracing(entry.read())
            exam = tracing.exam
            if statements != NORMAL:
                yield Recording(exam.signal, exam.fs, np.empty((0, 6)))
            elif not tracing.refusal and tracing.measurements.pr_ms and tracing.measurements.qt_ms:
                yield Recording(exam.signal, exam.fs, tracing.strip.global_marks / FS)


def row(cause: Cause, outcomes: list[Outcome]) -> list[str]:
    def share(hits: list[bool]) -> str:
        return f"{np.mean(hits):.0%}" if hits else ""

    named = [each.named for each in outcomes if cause.audit]
    others = [bool(set(each.flags) - {cause.answer, cause.audit}) for each in outcomes]
    return [cause.planted, str(len(outcomes)), share(named), share(others)]
