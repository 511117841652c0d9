"""Score a labelled data set and write its metrics, tables and plots to a folder."""

from __future__ import annotations

import argparse
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from tqdm import tqdm

from lynx import stats
from lynx.cohort import metrics_files as report
from lynx.cohort import results, scoring, summary
from lynx.errors import CannotScore, LynxError
from lynx.exam import Exam
from lynx.support.files import require_writable
from lynx.waves.prepare import prepare
from lynx.waves.quality import refusal
from trainer import resnet
from trainer.arguments import add_cohort_arguments, natural


@dataclass(frozen=True)
class ResNetScorer(scoring.Scorer):
    path: Path

    def model(self) -> resnet.ResNetModel:
        return resnet.load_resnet(self.path)

    def score(self, exam: Exam) -> tuple[np.ndarray, dict[str, int]]:
        # LYNX's rule, so that both are judged on the same exams.
        if reason := refusal(exam, prepare(exam)):
            raise CannotScore(reason)
        return self.model().seed_logits(exam), {}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_cohort_arguments(parser, "evaluation", "LYNX or ResNet")
    parser.add_argument(
        "--fs", type=int, choices=(100, 500), help="PTB-XL's rate (default: 500 where present)"
    )
    parser.add_argument(
        "--thresholds-from",
        type=Path,
        metavar="EVALUATION",
        help="fit thresholds on this evaluation of other patients by the same model (default: 0.5)",
    )
    parser.add_argument("--resamples", type=natural, default=stats.RESAMPLES, help="default: %(default)s")


def run(args: argparse.Namespace) -> None:
    scorer = (
        ResNetScorer(args.model)
        if args.model and resnet.is_resnet(args.model)
        else scoring.Scorer(args.model)
    )
    plan = scoring.plan(args.dataset, scorer, args.folds, args.fs)
    validation = results.load(args.thresholds_from) if args.thresholds_from else None
    if validation is not None:
        patients = {plan.dataset[row].patient for row in plan.rows}
        summary.require_apart(plan.about.model_sha256, patients, validation)
    _require_free(args.output, args.overwrite)

    with tqdm(total=len(plan.rows), desc=plan.about.exams_name, unit="exam", disable=None) as bar:
        evaluation = scoring.evaluate(plan, args.workers, bar.update)
    if not evaluation.scored.any():
        raise LynxError(f"No exam could be scored. The first: {evaluation.exams['refusal'][0]}")
    if validation is not None:
        evaluation = summary.with_fitted_thresholds(evaluation, validation)
    print(_write(evaluation, args.output, args.resamples))
    print(f"Subgroups, plots and every exam's scores are in {args.output}.")


def _write(evaluation: results.Evaluation, folder: Path, resamples: int) -> str:
    """Written aside first, so that a full disk leaves neither half an evaluation nor half of an older one."""
    with TemporaryDirectory(".draft", ".", folder) as name:
        results.save(evaluation, draft := Path(name))
        text = report.write(evaluation, draft, resamples)
        (folder / results.ABOUT).unlink(missing_ok=True)
        for file in sorted(draft.iterdir(), key=lambda file: file.name == results.ABOUT):
            file.replace(folder / file.name)
    return text


def _require_free(folder: Path, overwrite: bool) -> None:
    """Checked before scoring, which can take an hour."""
    if (folder / results.ABOUT).exists():
        if not overwrite:
            raise LynxError(
                f"{folder} already holds an evaluation; choose another --output, or add --overwrite."
            )
    elif any((folder / name).exists() for name in (results.PREDICTIONS, "measurements.csv", "metrics.json")):
        raise LynxError(f"{folder} holds other results that would be replaced; choose another --output.")
    require_writable(folder)
