"""Audits give way to a drag, on a clock that only sleeping moves."""

from dataclasses import asdict

import pytest

from dashboard import cases, pacing
from dashboard.viewer.station import Station
from lynx import Probe
from lynx.model.checkpoint import load_model
from lynx.sheet import Settings
from lynx.simulator import simulate
from tests.dashboard.test_frames import client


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


@pytest.fixture(scope="module")
def case():
    return cases.case_of(simulate(seed=5).exam, load_model())


def test_a_step_holds_an_audit_up_until_the_controls_rest_and_waits_for_nothing_itself(clock, case):
    station = Station(case.exam, case)
    asked = {"token": station.token, "settings": asdict(Settings()), "page": 0, "aspect": 2, "pins": []}
    for rate in (50, 51):
        step = asked | {"probe": {"heart_rate": rate}, "nodes": False}
        assert client.post("/viewer/frame", json=step).status_code == 200
    assert clock.now == 0
    with pacing.auditing():
        case.region_game()
    assert clock.now == pacing.REST_S


def test_an_endless_drag_slows_each_rescoring_of_an_audit_but_does_not_stop_it(clock, case):
    clock.dragging = True
    pacing.note_step()
    with pacing.auditing():
        case.score(Probe(heart_rate=90))
        assert clock.now == pacing.LONGEST_WAIT_S
        stretches = case.control("QRS").random_effects.shape[1]
    assert clock.now == (stretches + 2) * pacing.LONGEST_WAIT_S
