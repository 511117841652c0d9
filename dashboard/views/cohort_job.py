"""Scoring a data set in the background. It outlives its tab, and the server runs one at a time."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock, Thread

from joblib import cpu_count

from lynx.datasets.entry import digest
from lynx.errors import LynxError
from lynx.evaluation import results, scoring
from lynx.folders import data_folder

_lock = Lock()
_latest: Job | None = None


def saved_folder() -> Path:
    return data_folder() / "evaluations"


@dataclass
class Job:
    plan: scoring.Plan
    done: int = 0
    stop: bool = False
    running: bool = True
    problem: str | None = "Scoring failed; the server's log has the cause."  # until it is known better
    folder: Path = field(init=False)

    def __post_init__(self) -> None:
        about = self.plan.about
        self.folder = saved_folder() / digest(repr([about.dataset, about.folds, about.model_sha256]))

    def run(self) -> None:
        try:
            evaluation = scoring.evaluate(
                self.plan, cpu_count() - 1, self._step
            )  # a core stays for the readers
            results.save(evaluation, self.folder)
            self.folder.chmod(0o700)
            self.problem = None
        except LynxError as error:
            self.problem = str(error)
        finally:
            self.running = False

    def _step(self) -> None:
        self.done += 1
        if self.stop:
            raise LynxError("Scoring was stopped, and nothing was saved.")


def running() -> Job | None:
    return _latest if _latest and _latest.running else None


def start(plan: scoring.Plan) -> Job:
    global _latest
    with _lock:
        if job := running():
            raise LynxError(f"{job.plan.about.exams_name} is still being scored; wait for it, or stop it.")
        _latest = Job(plan)
        Thread(target=_latest.run, name="cohort", daemon=True).start()
        return _latest
