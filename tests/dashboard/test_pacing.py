"""Slow work gives way to a drag, on a clock that only sleeping moves."""

from contextvars import Context
from unittest.mock import Mock

import pytest

from dashboard import pacing
from dashboard.viewer.open_exam import OpenExam
from lynx.model.loading import load_model
from lynx.simulator import simulate
from lynx.support import jobs
from tests.dashboard.test_frames import ask, client, unpack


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


def test_an_attribution_gives_way_and_is_dropped_once_its_probe_has_left_the_sheet(clock, monkeypatch):
    opened = OpenExam(simulate(seed=5).exam, (load_model(),), ())
    asked = {"token": opened.token, "probe": {}, "label": "AF", "corrections": {}, "model": 0}
    ask(opened, {"heart_rate": 50})
    assert clock.now == 0  # a step waits for nothing itself
    with monkeypatch.context() as patch:
        # In a context of its own, as a browser's request is: this one would give way to itself.
        patch.setattr(clock, "sleep", lambda _: Context().run(ask, opened, {"heart_rate": 52}))
        assert unpack(client.post("/viewer/attribution", json=asked).content)["dropped"]
    assert len(unpack(client.post("/viewer/attribution", json=asked).content)["shares"])
    assert clock.now == pacing.REST_S
