"""Compare readers' or models' tables with a truth and with each other."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from lynx import stats
from lynx.cli.messages import lines
from lynx.cohort import comparison, predictions
from lynx.datasets.tables import label_notes, label_values
from lynx.errors import LynxError
from lynx.labels import Labels
from trainer.arguments import natural


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "tables", type=Path, nargs="+", help="CSVs of calls or probabilities by label, or evaluation folders"
    )
    parser.add_argument("--truth", type=Path, required=True, help="a CSV of 1, 0 or empty by label")
    parser.add_argument("--labels", nargs="+", default=[], metavar="LABEL", help="the columns to compare")
    joining = parser.add_mutually_exclusive_group()
    joining.add_argument(
        "--id-column",
        action="append",
        default=[],
        metavar="NAME",
        help="the column that names each exam; give it again if the files head it differently",
    )
    joining.add_argument("--by-row", action="store_true", help="the files list the same exams in one order")
    parser.add_argument("--resamples", type=natural, default=stats.RESAMPLES, help="default: %(default)s")
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")


def run(args: argparse.Namespace) -> None:
    if args.truth.is_dir():
        raise LynxError(f"--truth takes a CSV, such as {args.truth / 'truth_strict.csv'}.")
    truth, *tables = (
        predictions.read(path, args.id_column, args.labels) for path in (args.truth, *args.tables)
    )
    if absent := [name for name in args.id_column if not any(name in x.cells for x in (truth, *tables))]:
        raise LynxError(f"No table has a column named {absent[0]}.")
    labels = list(Labels(args.labels or predictions.common_labels(truth, tables)))
    for note in label_notes(truth.cells, truth.name, labels):
        print(lines(note), file=sys.stderr)
    answers = predictions.join(truth, tables, labels, args.by_row)
    found = comparison.compare(
        label_values(truth.cells, truth.name, labels),
        dict(zip(comparison.distinct_names(args.tables), answers, strict=True)),
        labels,
        args.resamples,
        _patients(truth.cells),
    )
    print(json.dumps(comparison.as_json(found), indent=1) if args.json else lines(comparison.as_text(found)))


def _patients(cells: pd.DataFrame) -> np.ndarray | None:
    for column in predictions.PATIENT_COLUMNS:
        if column in cells:
            codes = pd.factorize(cells[column])[0]
            return np.where(codes < 0, -1 - np.arange(len(codes)), codes)  # an empty cell is its own patient
    return None
