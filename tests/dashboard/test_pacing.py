"""Slow work gives way to a drag, on a clock that only sleeping moves."""

from unittest.mock import Mock

import pytest

from dashboard import pacing
from lynx.support import jobs


class Clock:
    now, dragging = 0.0, False

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        if self.dragging:
            pacing.note_step()


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(pacing, "time", Clock())
    monkeypatch.setattr(pacing, "_rest_at", 0.0)
    return pacing.time


def test_a_step_holds_slow_work_up_until_the_controls_rest_and_nothing_else(clock):
    pacing.note_step()
    jobs.pause()
    assert clock.now == 0
    with pacing.auditing():
        jobs.pause()
        jobs.pause()
    assert clock.now == pacing.REST_S


def test_an_endless_drag_slows_an_audit_but_does_not_stop_it(clock):
    clock.dragging = True
    pacing.note_step()
    with pacing.auditing():
        jobs.pause()
    assert clock.now == pacing.LONGEST_WAIT_S


def test_a_click_does_not_wait_for_the_end_of_a_pause(clock, monkeypatch):
    clock.dragging = True
    pacing.note_step()
    line = Mock(caption=Mock(side_effect=InterruptedError))  # as Streamlit ends a run where it draws
    monkeypatch.setattr(pacing.st, "empty", lambda: line)
    with pytest.raises(InterruptedError), pacing.working("Testing…"):
        jobs.pause()
    assert clock.now < 2 * pacing.PROGRESS_EVERY_S
