"""What the viewer's routes send: a trace with its scores, and nothing of the model to a blind reader."""

import json
from dataclasses import asdict, replace
from types import SimpleNamespace

import numpy as np
import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from dashboard import cases
from dashboard.viewer.inspector import figure
from dashboard.viewer.marks import Marks
from dashboard.viewer.open_exam import OpenExam
from dashboard.viewer.routes import routes
from lynx import LEADS, Exam, Probe, analyze
from lynx.exam import CartMeasurements
from lynx.labels import Labels
from lynx.model.interface import Model
from lynx.model.loading import load_model
from lynx.sheet import Settings
from lynx.simulator import alert_cases, simulate

client = TestClient(Starlette(routes=routes()))


def unpack(content):
    size = int.from_bytes(content[:4], "little")
    frame, offset = json.loads(content[4 : 4 + size]), 4 + size
    for name, kind, length in frame["arrays"]:
        frame[name] = np.frombuffer(content, kind, length, offset)
        offset += 4 * length
    assert offset == len(content)
    return frame


def ask(opened, probe=None, **more):
    request = {"settings": asdict(Settings()), "token": opened.token, "probe": probe or {}}
    return client.post("/viewer/frame", json=request | more)


def frame_of(exam, probe=None, models=None, others=(), **more):
    opened = OpenExam(exam, models or (load_model(),), others)
    return unpack(ask(opened, probe, **more).content), opened.cases({})[0]


class Tallness(Model):
    """It has no graph, and all its logits grow with the power of lead II."""

    name, sha256 = "tallness", ""

    def __init__(self, labels, thresholds=None):
        self.labels = Labels(labels, thresholds)

    def logits(self, edits):
        logits = np.log([edit.recorded().signal[1].std() / 0.1 for edit in edits])
        return np.tile(logits[:, None, None], len(self.labels))


def tiles(frame, key="value"):
    return {tile["name"]: tile[key] for tile in frame["measurements"]}


@pytest.fixture(scope="module")
def exam():
    return replace(simulate(heart_rate_bpm=70).exam, name="first.hea", synthetic=False)


def by_label(frame, key, column=0):
    return {card["label"]: card[key] for row in frame["rows"] if (card := row["cards"][column])}


def test_without_a_probe_the_trace_is_the_recording(exam):
    frame, case = frame_of(exam)
    assert frame["fs"] == exam.fs and "simulated" not in frame
    offsets = frame["trace"].reshape(12, -1) - exam.signal
    assert np.ptp(offsets, axis=1).max() < 1e-5
    assert by_label(frame, "probability") == case.score().probabilities


def test_a_frame_holds_the_probes_trace_graph_and_scores(exam):
    probe = {"heart_rate": 45, "delete": ["T"], "leads": ["II", "V1"]}
    frame, case = frame_of(exam, probe, graph=True)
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
    assert frame["problem"] and "simulated" not in frame and frame["logits"] == []
    assert set(by_label(frame, "probability").values()) == {None}
    assert by_label(frame, "intact") == case.score().probabilities


@pytest.mark.parametrize(
    "signal",
    [np.zeros((12, 5000)), np.full((12, 5000), np.nan), np.random.default_rng(0).normal(size=(12, 5000))],
    ids=["flat", "absent", "noise"],
)
def test_an_exam_that_cannot_be_scored_is_drawn_without_any_number(signal):
    frame, _ = frame_of(Exam(signal, 500), {"heart_rate": 50}, graph=True)
    assert "beats" in frame_of(Exam(signal, 500), medians=True)[0]
    assert frame["refusal"] and len(frame["trace"]) == signal.size
    assert frame["measurements"] == [] and not {"rows", "edges", "spans"} & set(frame)


def test_the_carts_measurements_stand_beside_ours_only_on_the_recording(exam):
    with_cart = replace(exam, cart=CartMeasurements(heart_rate_bpm=71, pr_ms=158))
    beside = [
        {tile["name"]: tile["beside"][0] for tile in frame_of(with_cart, probe)[0]["measurements"]}
        for probe in ({}, {"heart_rate": 45})
    ]
    assert (beside[0]["Rate"], beside[0]["PR"], beside[0]["QRS"]) == ("cart 71", "cart 158", "")
    assert beside[1]["Rate"].startswith("was ") and "cart" not in str(beside[1])


def test_a_withheld_measurement_gives_its_reason_and_locks_its_slider():
    frame, case = frame_of(simulate(rhythm="AF", heart_rate_bpm=90).exam)
    assert any(case.measurements.withheld["pr_ms"] in line for line in frame["withheld"])
    assert frame["sliders"]["pr_ms"]["recorded"] is None


@pytest.fixture(scope="module")
def blocked():
    exam = simulate(rhythm="complete_block", heart_rate_bpm=38).exam
    return replace(exam, name="blocked.xml", cart_statements=("Acute MI",))


def test_an_alert_withholds_a_call_and_marks_the_trace(blocked):
    models = (Tallness(["SB", "RBBB"], {"SB": 0.01}),)
    frame, case = frame_of(blocked, models=models)
    (alert,) = [alert for alert in frame["alerts"] if alert["code"] == "av_block"]
    assert alert["urgent"] and alert["effect"] and frame["statements"] == ["Acute MI"]
    assert by_label(frame, "state")["SB"] == "withheld"
    assert by_label(frame, "remarks")["SB"] == [case.score().withheld["SB"]]
    assert by_label(frame, "probability") == case.score().probabilities
    assert {"blocked", "dissociated"} & {mark["kind"] for mark in frame["rhythm_marks"]}
    assert int(tiles(frame)["Atrial rate"]) > 1.3 * int(tiles(frame)["Rate"])

    faster, _ = frame_of(blocked, {"heart_rate": 60}, models)
    assert faster["alerts"] == frame["alerts"] and "rhythm_marks" not in faster
    assert tiles(faster)["Atrial rate"] is None


def test_a_blind_reader_gets_the_trace_and_nothing_else(blocked):
    opened = OpenExam(blocked, (), [SimpleNamespace(name="earlier.xml")])
    everything = {
        "graph": True,
        "medians": True,
        "other": {"index": 0},
        "explained": 0,
        "pins": [{"heart_rate": 45}],
    }
    response = ask(opened, {"heart_rate": 45}, **everything)
    assert set(unpack(response.content)) == {
        *("trace", "fs", "sheet", "arrays", "calibrated", "synthetic", "facts", "cautions", "filter_fixed"),
        *("shortest_cycle_s", "lead_notes", "dropped", "deleted"),
    }
    assert b"blocked" not in response.content and b"Acute" not in response.content
    for route in ("attribution", "report"):
        assert (
            client.post(f"/viewer/{route}", json={"token": opened.token, "corrections": {}}).status_code
            == 422
        )
    assert client.post("/viewer/others", json={"token": opened.token, "text": ""}).json()["exams"] == []


def test_thirty_labels_are_called_by_their_own_thresholds(exam):
    labels = [f"<b>{k}</b>" for k in range(30)]
    model = Tallness(labels, dict.fromkeys(labels, 0.001) | {labels[7]: 0.999})
    frame, _ = frame_of(exam, models=(model,), graph=True, explained=0)
    assert [label for label, state in by_label(frame, "state").items() if state != "called"] == [labels[7]]
    assert by_label(frame, "threshold") == model.labels.thresholds
    assert not frame["has_graph"] and "edges" not in frame and frame["region_edit"] == "normal"
    assert "tallness" in frame["columns"][0]["name"] and frame["not_assessed"]


def test_two_models_score_one_trace(exam):
    models, probe = (Tallness(["HYP", "LBBB"]), load_model()), {"normal": ["QRS"], "heart_rate": 50}
    frame, case = frame_of(exam, probe, models, graph=True)
    np.testing.assert_allclose(frame["trace"].reshape(12, -1), case.view(Probe(**probe)).strip.mv, atol=1e-6)
    for column, model in enumerate(models):
        assert (
            by_label(frame, "probability", column) == analyze(exam, model).score(Probe(**probe)).probabilities
        )
    assert len(frame["rows"]) == 6 and frame["graph_of"] == 1


def test_a_model_without_a_graph_gets_a_map_of_the_lead_that_it_reads(exam):
    opened = OpenExam(exam, (Tallness(["HYP"]),))
    request = {"token": opened.token, "probe": {}, "corrections": {}, "model": 0, "label": "HYP"}
    shares = np.abs(unpack(client.post("/viewer/attribution", json=request).content)["map"].reshape(12, -1))
    assert shares.max(axis=1) == pytest.approx(np.eye(12)[1], abs=0.01)


def test_a_moved_boundary_is_measured_and_marked_and_an_impossible_one_is_rejected(exam):
    frame, _ = frame_of(exam, medians=True)
    boundaries = frame["medians"]["boundaries"]
    later = {"boundaries_ms": {"qrs_offset": boundaries["qrs_onset"]["ms"] + 140}}
    moved, _ = frame_of(exam, medians=True, corrections=later)
    assert int(tiles(moved)["QRS"]) == pytest.approx(140, abs=2) and moved["corrected"]
    assert (tiles(moved, "state")["QRS"], tiles(moved, "state")["PR"]) == ("corrected", "")
    for name, limits in boundaries.items():
        for ms in (limits["low"], limits["high"]):
            assert "rejected" not in frame_of(exam, corrections={"boundaries_ms": {name: ms}})[0]
    crossed, _ = frame_of(exam, corrections={"boundaries_ms": {"qrs_offset": 240, "t_offset": 100}})
    assert crossed["rejected"] and crossed["corrections"] == {} and tiles(crossed) == tiles(frame)


@pytest.mark.parametrize(("action", "state"), [(0, "excluded"), (1, "removed")])
def test_each_action_on_a_beat_can_be_taken_back(exam, action, state):
    beat = frame_of(exam, medians=True)[0]["beats"][4]
    frame, _ = frame_of(exam, medians=True, corrections=beat["actions"][action][1])
    (changed,) = [other for other in frame["beats"] if other["state"] == state]
    assert changed["time_s"] == pytest.approx(beat["time_s"], abs=0.01)
    assert frame_of(exam, corrections=changed["actions"][0][1])[0]["corrections"] == {}


def test_an_alert_that_a_correction_clears_is_still_mentioned():
    paused = alert_cases()["pause"]
    frame, case = frame_of(paused)
    ((start_s, end_s),) = case.tracing.rhythm.pauses_s
    corrected, _ = frame_of(paused, corrections={"added_s": [(start_s + end_s) / 2]})
    assert not corrected["alerts"]
    assert any(frame["alerts"][0]["text"] in text for text in corrected["cautions"])


def test_another_exam_is_aligned_at_the_qrs_onset_with_its_intervals_and_scores(exam):
    wide = replace(simulate(conduction="LBBB").exam, name="later.hea")
    others = [SimpleNamespace(name=wide.name, read=lambda: wide)]
    frame, _ = frame_of(exam, others=others, medians=True, other={"index": 0, "name": wide.name})
    positions, theirs = frame["other"]["positions"], analyze(wide)
    assert positions["qrs_onset"] == pytest.approx(frame["medians"]["boundaries"]["qrs_onset"]["ms"])
    assert positions["qrs_offset"] - positions["qrs_onset"] == pytest.approx(theirs.measurements.qrs_ms)
    assert tiles(frame, "beside")["QRS"][1].endswith(f"{theirs.measurements.qrs_ms:.0f}")
    assert by_label(frame, "probability", 1) == theirs.score().probabilities
    assert frame_of(exam, others=others, medians=True, other={"index": 0, "name": "gone.hea"})[0]["problem"]


def test_another_exam_is_shown_with_its_own_corrections(exam):
    other = simulate(conduction="LBBB").exam
    moved = {
        "boundaries_ms": {"qrs_offset": analyze(other).tracing.median_beats.boundaries_ms["qrs_offset"] - 30}
    }
    others = [SimpleNamespace(name="later", read=lambda: other)]
    opened = OpenExam(exam, (load_model(),), others, lambda _: Marks(corrections=moved))
    frame = unpack(ask(opened, medians=True, other={"index": 0, "name": "later"}).content)
    assert tiles(frame, "beside")["QRS"][1].endswith(f"{analyze(other).measurements.qrs_ms - 30:.0f}")


def test_a_token_ends_with_its_exam(exam):
    token = OpenExam(exam, ()).token
    assert client.post("/viewer/frame", json={"token": token}).status_code == 422


@pytest.mark.parametrize("body", [b"", b"[]", b"{}", b"7", b" " * 1_000_001 + b'{"token": ""}'], ids=len)
def test_a_malformed_request_is_refused(body):
    assert client.post("/viewer/frame", content=body).status_code == 400


def test_cases_are_shared_by_content_and_bounded(exam):
    model = analyze(exam).model
    first = cases.case_of(exam, model).tracing
    assert cases.case_of(replace(exam), model).tracing is first
    assert cases.case_of(replace(exam, calibrated=False), model).tracing is not first
    for number in range(cases.KEPT_CASES):
        cases.case_of(replace(exam, name=str(number)), model)
    assert cases.case_of(exam, model).tracing is not first


def test_the_inspector_shows_the_clicked_beats_own_nodes(exam):
    view = analyze(exam).view(Probe(delete={"T"}))
    plot = figure(view, view.graph, "V2", 3, calibrated=True, values=np.ones(len(view.graph.sample)))
    trace, _edges, supporting, opposing, nodes = plot.data
    assert nodes.x.min() < 0 < nodes.x.max() and 0 in nodes.x
    np.testing.assert_allclose(nodes.y, np.interp(nodes.x, trace.x, trace.y), atol=1e-5)
    assert nodes.y[nodes.x == 0] == pytest.approx(view.strip.mv[LEADS.index("V2"), view.strip.r[3]])
    assert (len(supporting.x), len(opposing.x)) == (len(nodes.x), 0)
    assert [note.text for note in plot.layout.annotations] == ["PR", "QRS", "T deleted"]
