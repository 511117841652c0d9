"""What the viewer's routes send: a trace with its scores, and nothing of the model to a blind reader."""

import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from dashboard import cases
from dashboard.viewer.inspector import figure
from dashboard.viewer.routes import routes
from dashboard.viewer.station import Station
from lynx import LEADS, Exam, Probe, analyze
from lynx.exam import CartMeasurements
from lynx.sheet import Settings
from lynx.simulator import simulate

client = TestClient(Starlette(routes=routes()))


def unpack(content):
    size = int.from_bytes(content[:4], "little")
    frame, offset = json.loads(content[4 : 4 + size]), 4 + size
    for name, kind, length in frame["arrays"]:
        frame[name] = np.frombuffer(content, kind, length, offset)
        offset += 4 * length
    assert offset == len(content)
    return frame


def ask(station, probe=None, **more):
    request = {"settings": asdict(Settings()), "page": 0, "aspect": 2, "nodes": False, "pins": []}
    return client.post(
        "/viewer/frame", json={**request, "token": station.token, "probe": probe or {}, **more}
    )


def frame_of(exam, probe=None, **more):
    return unpack(ask(station := Station(exam, analyze(exam)), probe, **more).content), station.case


@pytest.fixture(scope="module")
def exam():
    return replace(simulate(heart_rate_bpm=70).exam, name="first.hea", synthetic=False)


def by_label(frame, key):
    return {row["label"]: row[key] for row in frame["scores"]}


def test_without_a_probe_the_trace_is_the_recording(exam):
    frame, case = frame_of(exam)
    assert frame["fs"] == exam.fs and frame["simulated"] is None
    offsets = frame["trace"].reshape(12, -1) - exam.signal
    assert np.ptp(offsets, axis=1).max() < 1e-5
    assert by_label(frame, "probability") == case.score().probabilities


def test_a_frame_holds_the_probes_trace_graph_and_scores(exam):
    probe = {"heart_rate": 45, "delete": ["T"], "leads": ["II", "V1"]}
    frame, case = frame_of(exam, probe, nodes=True)
    view = case.view(Probe(**probe))
    trace = frame["trace"].reshape(12, -1)
    np.testing.assert_allclose(trace, view.strip.mv)
    assert by_label(frame, "probability") == view.scores.probabilities
    assert by_label(frame, "intact") == case.score().probabilities
    assert "SIMULATED" in frame["sheet"]["caption"] and "0.5-40 Hz" in frame["sheet"]["caption"]
    assert frame["sheet"]["pages"] == 2
    assert [LEADS[k] for k in range(12) if not frame["lead_notes"][k]] == ["II", "V1"]
    node_lead = np.repeat(range(12), np.diff(frame["lead_nodes"]))
    on_trace = trace[node_lead, np.round(frame["node_s"] * frame["fs"]).astype(int)]
    np.testing.assert_allclose(frame["node_mv"], on_trace, atol=1e-5)
    edge_lead = np.repeat(range(12), np.diff(frame["lead_edges"]))
    assert (node_lead[frame["edges"].reshape(2, -1)] == edge_lead).all()


@pytest.mark.parametrize("probe", [{"heart_rate": 180, "rate_mode": "preserve"}, {"leads": []}])
def test_an_infeasible_probe_gets_no_score(exam, probe):
    frame, case = frame_of(exam, probe)
    assert frame["infeasible"] and frame["simulated"] is None and frame["logits"] == []
    assert set(by_label(frame, "probability").values()) == {None}
    assert by_label(frame, "intact") == case.score().probabilities


@pytest.mark.parametrize(
    "signal",
    [np.zeros((12, 5000)), np.full((12, 5000), np.nan), np.random.default_rng(0).normal(size=(12, 5000))],
    ids=["flat", "absent", "noise"],
)
def test_an_exam_that_cannot_be_scored_is_drawn_without_any_number(signal):
    frame, _ = frame_of(Exam(signal, 500), {"heart_rate": 50}, nodes=True)
    assert frame["refusal"] and len(frame["trace"]) == signal.size
    assert frame["scores"] == frame["measurements"] == [] and "edges" not in frame and "spans" not in frame


def test_the_carts_measurements_stand_beside_ours_only_on_the_recording(exam):
    with_cart = replace(exam, cart=CartMeasurements(heart_rate_bpm=71, pr_ms=158))
    beside = [
        {tile["name"]: tile["beside"] for tile in frame_of(with_cart, probe)[0]["measurements"]}
        for probe in ({}, {"heart_rate": 45})
    ]
    assert (beside[0]["Rate"], beside[0]["PR"], beside[0]["QRS"]) == ("cart 71", "cart 158", "")
    assert beside[1]["Rate"].startswith("was ") and "cart" not in str(beside[1])


def test_a_withheld_measurement_gives_its_reason_and_locks_its_slider():
    frame, case = frame_of(simulate(rhythm="AF", heart_rate_bpm=90).exam)
    assert any(case.measurements.withheld["pr_ms"] in line for line in frame["withheld"])
    assert frame["sliders"]["pr_ms"]["recorded"] is None


def test_a_blind_station_gives_the_trace_and_nothing_else(exam):
    station = Station(exam, None)
    response = ask(station, {"heart_rate": 45}, nodes=True, pins=[{"heart_rate": 45}])
    frame = unpack(response.content)
    assert [name for name, _, _ in frame["arrays"]] == ["trace"]
    assert not {"scores", "measurements", "bounds_s", "pins", "refusal"} & set(frame)
    assert exam.name.encode() not in response.content
    for route in ("attribution", "report"):
        refused = client.post(f"/viewer/{route}", json={"token": station.token})
        assert refused.status_code == 422 and "hidden" in refused.text


def test_a_token_ends_with_its_station(exam):
    token = Station(exam, None).token
    assert "no longer open" in client.post("/viewer/frame", json={"token": token}).text


@pytest.mark.parametrize("body", [b"", b"[]", b"{}", b"7", b" " * 1_000_001 + b'{"token": ""}'], ids=len)
def test_a_malformed_request_is_refused(body):
    assert client.post("/viewer/frame", content=body).status_code == 400


def test_cases_are_shared_by_content_and_bounded(exam):
    model = analyze(exam).model
    first = cases.case_of(exam, model)
    assert cases.case_of(replace(exam), model) is first
    assert cases.case_of(replace(exam, calibrated=False), model) is not first
    for number in range(cases.KEPT_CASES):
        cases.case_of(replace(exam, name=str(number)), model)
    assert cases.case_of(exam, model) is not first


def test_the_inspector_shows_the_clicked_beats_own_nodes(exam):
    view = analyze(exam).view(Probe(delete={"T"}))
    plot = figure(view, "V2", 3, calibrated=True, values=np.ones(len(view.graph.sample)))
    trace, _edges, supporting, opposing, nodes = plot.data
    assert nodes.x.min() < 0 < nodes.x.max() and 0 in nodes.x
    np.testing.assert_allclose(nodes.y, np.interp(nodes.x, trace.x, trace.y), atol=1e-5)
    assert nodes.y[nodes.x == 0] == pytest.approx(view.strip.mv[LEADS.index("V2"), view.strip.r[3]])
    assert (len(supporting.x), len(opposing.x)) == (len(nodes.x), 0)
    assert [note.text for note in plot.layout.annotations] == ["PR", "QRS", "T deleted"]
