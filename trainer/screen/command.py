"""`lynx-train screen`: train the detectors behind the alerts, then measure the alerts."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory

from lynx.datasets import Entry, open_dataset
from lynx.errors import LynxError
from lynx.support.outputs import pdf_titled, require_own
from lynx.waves.screen.networks import WEIGHTS, Detectors, load_detectors, save_detectors
from lynx.waves.unet import folded
from trainer.provenance import commit
from trainer.screen import measure, sheet
from trainer.screen.fit import Lessons
from trainer.screen.strips import TRAINING_FOLDS, training_entries

FEWEST_STEPS = 10
VALIDATION_FOLD, TEST_FOLD = 9, 10
FOLDS_LEFT_OUT = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ptbxl", type=Path, help="PTB-XL's folder")
    parser.add_argument(
        "others", type=Path, nargs="*", help="further data sets to measure on, such as Chapman"
    )
    weights = parser.add_mutually_exclusive_group()
    weights.add_argument("-o", "--output", type=Path, help="train, and write the weights here")
    weights.add_argument("--weights", type=Path, default=WEIGHTS, help="only measure (default: the shipped)")
    parser.add_argument("--steps", type=int, default=24_000, help="training steps (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cache", type=Path, help="keep the filtered training exams here for the next run")
    parser.add_argument(
        "--cross-validate",
        action="store_true",
        help="judge folds 1-8 by shape detectors that were each trained without the exam's fold",
    )
    parser.add_argument("--sheet", type=Path, help="draw the misses and false alarms into this PDF")


def run(args: argparse.Namespace) -> None:
    if args.steps < FEWEST_STEPS or args.seed < 0:
        raise LynxError(f"--steps must be at least {FEWEST_STEPS} and --seed at least 0.")
    if args.output:
        require_own(args.output, "the screen's weights", lambda path: bool(load_detectors(path)))
    if args.sheet:
        require_own(args.sheet, "a contact sheet", pdf_titled(sheet.TITLE))
    for path in filter(None, (args.output, args.sheet)):
        path.parent.mkdir(parents=True, exist_ok=True)
    entries, others = list(open_dataset(args.ptbxl)), [open_dataset(path) for path in args.others]
    lessons = _lessons(entries, args) if args.output or args.cross_validate else None
    if lessons and args.output:
        _train(lessons, args)
    detectors = load_detectors(args.output or args.weights)

    rare = [entry for entry in entries if entry.fold in TRAINING_FOLDS and measure.stated_kinds(entry)]
    if lessons and args.cross_validate:
        trained = {"Folds 1-8, cross-validated": _cross_validated(rare, lessons, detectors, args)}
    else:
        trained = {"Folds 1-8": measure.outcomes(rare, detectors)}
    sets = {f"Fold {fold}": [e for e in entries if e.fold == fold] for fold in (VALIDATION_FOLD, TEST_FOLD)}
    sets |= {dataset.name.capitalize(): list(dataset) for dataset in others}
    unseen = {name: measure.outcomes(chosen, detectors) for name, chosen in sets.items()}
    print(
        measure.kinds_table(trained | unseen), measure.cost_table(unseen), sep="\n\n", end="\n\n", flush=True
    )
    print(measure.faults_table(unseen, detectors))
    if args.sheet:
        sheet.write_sheet(args.sheet, [one for found in unseen.values() for one in found], detectors)


def _lessons(entries: Sequence[Entry], args: argparse.Namespace) -> Lessons:
    with TemporaryDirectory() as scratch:
        cache = args.cache or Path(scratch)
        cache.mkdir(parents=True, exist_ok=True)
        return Lessons.of(training_entries(entries), cache, args.seed)


def _train(lessons: Lessons, args: argparse.Namespace) -> None:
    record = {
        "commit": commit(),
        "data": "PTB-XL 1.0.3 (Wagner et al. 2020, CC BY 4.0) and the simulator",
        "trained_folds": list(TRAINING_FOLDS),
        "validation_folds": [VALIDATION_FOLD],
        "exams": lessons.exams,
        "steps": args.steps,
        "seed": args.seed,
    }
    detectors = Detectors()
    detectors.shape = lessons.shape_net(args.steps, args.seed)
    detectors.atrial = lessons.atrial_net(args.steps, args.seed)
    save_detectors(detectors, args.output, record)


def _cross_validated(
    rare: list[Entry], lessons: Lessons, detectors: Detectors, args: argparse.Namespace
) -> list[measure.Outcome]:
    """The atrial detector stays as it is: of the rare kinds it has seen only flutter."""
    found, detectors = [], deepcopy(detectors)
    for first in TRAINING_FOLDS[::FOLDS_LEFT_OUT]:
        folds = range(first, first + FOLDS_LEFT_OUT)
        detectors.shape = folded(lessons.shape_net(args.steps, args.seed, folds))
        found += measure.outcomes([entry for entry in rare if entry.fold in folds], detectors)
    return found
