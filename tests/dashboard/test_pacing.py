"""Audits give way to a drag, on a clock that only sleeping moves."""

from contextvars import Context
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from dashboard import cases, pacing
from dashboard.viewer.station import Station
from lynx import Probe
from lynx.model.checkpoint import load_model
from lynx.simulator import simulate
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


@pytest.fixture(scope="module")
def case():
    return cases.case_of(simulate(seed=5).exam, load_model())


def test_a_step_holds_an_audit_up_until_the_controls_rest_and_waits_for_nothing_itself(clock, case):
    station = Station(case.exam, case)
    for rate in (50, 51):
        assert ask(station, {"heart_rate": rate}).status_code == 200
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
        assert case.control("QRS")
    assert clock.now > pacing.LONGEST_WAIT_S


def test_a_click_does_not_wait_for_the_end_of_a_pause(clock, monkeypatch):
    clock.dragging = True
    pacing.note_step()
    monkeypatch.setattr(pacing, "_end_if_rerun", Mock(side_effect=InterruptedError))
    with pytest.raises(InterruptedError):
        pacing.give_way()
    assert clock.now == pacing.LOOK_EVERY_S


@pytest.mark.parametrize("route", ["attribution", "report"])
def test_attribution_and_reports_give_way(clock, route, monkeypatch):
    case = cases.case_of(simulate(seed=6).exam, load_model())
    station = Station(case.exam, case)
    monkeypatch.setattr(
        "lynx.report.build", lambda case, **_: case.region_game() and SimpleNamespace(pdf=b"")
    )
    asked = {
        "probe": {},
        "label": "SB",
        "kind": "pdf",
        "settings": {},
        "pins": [],
        "calipers": [],
        "paper": "A4",
    }
    pacing.note_step()
    assert client.post(f"/viewer/{route}", json=asked | {"token": station.token}).status_code == 200
    assert clock.now == pacing.REST_S


def test_an_attribution_is_dropped_once_its_probe_has_left_the_sheet(clock, case, monkeypatch):
    station = Station(case.exam, case)
    asked = {"token": station.token, "probe": {}, "label": "AF"}
    with monkeypatch.context() as patch:
        # In a context of its own, as a browser's request is: this one would give way to itself.
        patch.setattr(pacing, "give_way", lambda: Context().run(ask, station, {"heart_rate": 52}))
        assert unpack(client.post("/viewer/attribution", json=asked).content)["dropped"]
    assert len(unpack(client.post("/viewer/attribution", json=asked).content)["shares"])
