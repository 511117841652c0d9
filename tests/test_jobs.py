from threading import Event

import pytest

from lynx.errors import LynxError
from lynx.support.jobs import Job


def finished(job):
    job.join()
    return job.result, job.problem


def test_a_job_counts_its_steps_and_keeps_its_result():
    job = Job("Counting", lambda job: len([job.step() for _ in range(3)]))
    assert (finished(job), job.done) == ((3, None), 3)


def test_a_job_stops_at_its_next_step():
    go = Event()
    job = Job("Counting", lambda job: (go.wait(), job.step(), job.step()))
    job.stop()
    go.set()
    assert (finished(job), job.done) == ((None, "Counting was stopped."), 1)


@pytest.mark.parametrize(
    ("fault", "said"),
    [(LynxError("The disk is full."), "The disk is full."), (KeyError("x"), "internal error")],
)
def test_a_failure_becomes_a_sentence(fault, said):
    def work(_):
        raise fault

    assert said in finished(Job("Counting", work))[1]
