"""A review session as one ZIP: its tables, and a report for each signed exam.

Each report goes to the disk as soon as it is printed, under a name made from all that it shows. So an export
resumes where it stopped, prints again only what was amended, and holds few reports in memory.
"""

from __future__ import annotations

import hashlib
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import IO

from lynx.case import analyze
from lynx.errors import LynxError
from lynx.model.loading import load_model
from lynx.report.files import build, write_archive
from lynx.review import export, scoring
from lynx.review.names import Refused
from lynx.review.record import Review
from lynx.review.session_exam import SessionExam
from lynx.review.store import SessionGone, Store
from lynx.review.view import SessionView
from lynx.support import workers
from lynx.support.files import replacing, writing

SUFFIXES = (".json", ".pdf")
# Each batch gets new workers, because a process's heap fragments by about 1 MB a report.
REPORTS_IN_A_BATCH = {"fork": 64, "spawn": 500}
SCORINGS_IN_A_REPORT = 10  # about as much work, by which the number of workers is chosen


@dataclass(frozen=True)
class Options:
    model_path: Path | None  # None for the shipped model
    file_names: bool = False
    full: bool = False
    paper: str = "A4"


class SessionExport:
    """Of the reads as they stand now, and as far as `view` may see them."""

    def __init__(self, view: SessionView, options: Options) -> None:
        self.view, self.options = view, options
        model = load_model(options.model_path)
        scoring.require_labels(view.session, model)
        self._exams = [exam for exam in view.worklist() if exam.reviews]
        self.signed = [exam for exam in self._exams if exam.signed]
        if not self.signed:
            raise Refused("No read in this session is signed yet.")
        self._folder = view.store.reports_folder(view.session)
        self._shared = repr(
            [version("lynx-ecg"), scoring.described(model, None), replace(options, model_path=None)]
        )
        self._print = partial(_print, view.store, view.session.id, options)

    def missing(self) -> list[SessionExam]:
        """The exams whose reports are yet to be printed."""
        return [exam for exam in self.signed if not self._is_printed(exam)]

    def print_reports(self, most_workers: int | None = None) -> Iterator[None]:
        """Print those that are missing, on all cores, and yield after each."""
        exams, size = self.missing(), REPORTS_IN_A_BATCH[workers.start_method()]
        # The first is printed here, so that forked workers start with the fonts and the kernels loaded.
        for batch in [exams[:1], *(exams[start : start + size] for start in range(1, len(exams), size))]:
            count = min(len(batch), workers.useful_workers(len(batch) * SCORINGS_IN_A_REPORT, most_workers))
            printed = workers.in_order(self._print, map(_order, batch), max(count, 1))
            for exam, contents in zip(batch, printed, strict=True):
                self._keep(exam, contents)
                yield

    def write(self, file: Path | IO[bytes]) -> None:
        """The ZIP. A report that is still missing is printed on the way."""
        write_archive(file, self.view.session.name, self._members())

    def discard_reports(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _members(self) -> Iterator[tuple[str, bytes]]:
        yield from export.tables(self._exams, self.view.session.labels, self.options.file_names).items()
        for exam in self.signed:
            try:
                contents = [path.read_bytes() for path in self._paths(exam)]
            except FileNotFoundError:
                self._keep(exam, contents := self._print(_order(exam)))
            for suffix, content in zip(SUFFIXES, contents, strict=True):
                yield f"reports/{exam.stem}{suffix}", content

    def _paths(self, exam: SessionExam) -> list[Path]:
        digest = hashlib.sha256(ascii([self._shared, _order(exam)]).encode()).hexdigest()
        return [self._folder / f"{digest[:32]}{suffix}" for suffix in SUFFIXES]

    def _is_printed(self, exam: SessionExam) -> bool:
        return all(path.exists() for path in self._paths(exam))

    def _keep(self, exam: SessionExam, contents: list[bytes]) -> None:
        with writing(self._folder):
            self._folder.mkdir(mode=0o700, exist_ok=True)  # reports hold signals
        for path, content in zip(self._paths(exam), contents, strict=True):
            with replacing(path) as draft:
                draft.write_bytes(content)
        try:
            self.view.store.session(self.view.session.id)
        except SessionGone:  # while this report was being printed
            self.discard_reports()
            raise


def _order(exam: SessionExam) -> tuple[int, list[Review]]:
    return exam.number, [review.as_signed() for review in exam.reviews]


def _print(store: Store, session_id: str, options: Options, order: tuple[int, list[Review]]) -> list[bytes]:
    number, reviews = order
    case = analyze(SessionView(store, session_id).recording(number), options.model_path)
    try:
        made = build(
            case, reviews=reviews, paper=options.paper, full=options.full, file_name=options.file_names
        )
    except LynxError as error:
        raise LynxError(f"The report of exam {number} cannot be printed. {error}") from error
    return [made.json, made.pdf]
