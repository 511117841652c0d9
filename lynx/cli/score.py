"""`lynx score`: one result per exam, in the order given."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from collections.abc import Generator
from contextlib import closing, nullcontext, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

import lynx
from lynx.cli import tables
from lynx.cli.arguments import chosen_probe, reading_options
from lynx.cli.loading import loading
from lynx.cli.messages import failure, printable
from lynx.errors import LynxError
from lynx.exam import Exam
from lynx.probes.probe import Probe
from lynx.readers import Source, find_exams
from lynx.support.workers import in_batches, use_one_thread, useful_workers

if TYPE_CHECKING:
    from lynx.case import Case
    from lynx.model.interface import Model

Result = dict[str, Any]
PROGRESS_FROM = 50  # exams


def score_all(args: Namespace) -> bool:
    scorer = Scorer(reading_options(args), chosen_probe(args), args.model)
    sources = (
        [Source(path).chosen(args.record) for path in args.paths] if args.record else find_exams(args.paths)
    )
    for note in getattr(sources, "notes", ()):
        print(f"lynx: {printable(note)}", file=sys.stderr)
    table = tables.Table([source.location for source in sources])
    failed = 0
    with closing(_results(scorer, sources, args.workers)) as results, _progress(len(sources)) as progress:
        for result in results:
            failed += "error" in result
            if args.json:
                text = json.dumps(result)
            elif len(sources) > 1:
                text = table.row(result)
            elif not failed:
                text = tables.block(result)
            else:
                for line in tables.model_free(result):
                    print(line)
                raise LynxError(f"{result['file']}: {result['error']}")
            if sys.stdout.isatty():
                progress.clear()
            print(text, flush=True)
            progress.update()
    if footer := table.footer():
        print(footer, flush=True)
    if failed and len(sources) > 1:
        print(f"lynx: {failed:,} of {len(sources):,} exams could not be scored.", file=sys.stderr)
    return not failed


def _progress(exams: int) -> tqdm:
    interval_s = 0.1 if sys.stderr.isatty() else 10  # a log keeps every redraw
    return tqdm(
        total=exams, unit=" exams", disable=exams < PROGRESS_FROM, mininterval=interval_s, leave=False
    )


def _results(
    scorer: Scorer, sources: list[Source], most_workers: int | None
) -> Generator[Result, None, None]:
    workers = useful_workers(len(sources), most_workers)
    remaining = iter(sources)
    # Until one exam is scored here, nothing is loaded or compiled that the workers could inherit.
    for source in remaining:
        with loading() if source is sources[0] else nullcontext():
            (result,) = scorer([(source, None)])
        yield result
        if "error" not in result:
            break
    yield from in_batches(scorer, map(scorer.job, remaining), workers)


@dataclass(frozen=True)
class Scorer:
    reading: dict[str, Any]
    probe: Probe
    model_path: Path | None

    def job(self, source: Source) -> tuple[Source, Exam | None]:
        """An archive's member of many exams is unpacked once, by the process that will also remove it."""
        with suppress(LynxError):
            if source.member:
                return source, source.read(**self.reading)
        return source, None

    def __call__(self, jobs: list[tuple[Source, Exam | None]]) -> list[Result]:
        opened = [self._open(*job) for job in jobs]
        if tracings := [case.tracing for case in opened if not isinstance(case, str)]:
            from lynx.waves.tracing import screen_together

            screen_together(tracings)
        return [
            {"file": source.location} | ({"error": case} if isinstance(case, str) else self._result(case))
            for (source, _), case in zip(jobs, opened, strict=True)
        ]

    def _open(self, source: Source, exam: Exam | None) -> Case | str:
        """Or why it cannot be read."""
        try:
            exam = exam or source.read(**self.reading)
        except LynxError as error:
            return failure(error)
        return lynx.analyze(exam, self._model())  # a bad model is no fault of this file, and ends the run

    def _result(self, case: Case) -> Result:
        exam = case.exam
        result: Result = {"window": exam.window, "start_s": exam.start_s, "duration_s": exam.duration_s}
        try:
            # First, since an exam that cannot be scored may be one that needs a doctor at once.
            result |= model_free(case)
            return result | _findings(case, self.probe)
        except Exception as error:  # whatever one exam does, the others are still scored
            return result | {"error": failure(error)}

    def _model(self) -> Model:
        from lynx.model.loading import load_model

        use_one_thread()
        return load_model(self.model_path)


def model_free(case: Case) -> Result:
    from lynx.audit.record import alert_records

    exam = case.exam
    return {
        "alerts": alert_records(case.alerts),
        "cart_statements": list(exam.cart_statements),
        "notes": list(exam.notes),
    }


def _findings(case: Case, probe: Probe) -> Result:
    from lynx.audit.criteria import criterion
    from lynx.audit.flags import quick_flags

    scores = intact = case.score()
    measurements, probed = case.measurements, {}
    if not probe.is_empty:
        scores, measurements = case.score(probe), case.view(probe).measurements
        probed = {
            "probe": probe.to_dict(),
            "simulated": probe.describe(),
            "intact": {
                "probabilities": intact.probabilities,
                "calls": intact.calls,
                "withheld": intact.withheld,
            },
        }
    criteria = {key: it for key in case.labels if (it := criterion(key, measurements, scores.ruled_out))}
    cautions = [*case.model.cautions_for(case.tracing), *case.quality.cautions]
    flags = quick_flags(scores, measurements)
    return {
        "cautions": list(map(str, cautions)),
        "caution_codes": [caution.code for caution in cautions],
        **probed,
        "probabilities": scores.probabilities,
        "logits": scores.logits,
        "thresholds": case.labels.thresholds,
        "calls": scores.calls,
        "withheld": scores.withheld,
        "criteria": {label: {"text": c.text, "met": c.met, "note": c.note} for label, c in criteria.items()},
        "flags": [flag.sentence for flag in flags],
        "flag_kinds": [flag.kind for flag in flags],
        "measurements": asdict(measurements),
        # The cart measured the recording, so its values do not stand beside those of an edited trace.
        "cart": asdict(case.exam.cart) if case.exam.cart and not probe.changes_signal else None,
        "model": {"name": case.model.name, "sha256": case.model.sha256},
    }
