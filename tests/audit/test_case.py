import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest

from lynx import LABELS, CannotScore, Exam, LynxError, Probe, analyze
from lynx.audit.scoring import try_probes
from lynx.model.ensemble import GraphModel
from lynx.simulator import simulate
from lynx.support.memo import Memo
from tests.audit.exams import MISSING, case_of, exam_of
from tests.audit.models import random_model, rule_model


def checked(audit):
    content = audit.to_dict()
    assert json.loads(json.dumps(content, allow_nan=False)) == content
    assert not re.search(r"\bnormal (ECG|exam)|\bnan\b|\bNone\b|\bST\b", str(audit))
    return content


def test_an_exam_with_no_call_is_not_called_normal():
    content = checked(analyze(exam_of("sinus"), rule_model(lambda *_: {})).audit(attribute=()))
    assert content["calls"] == content["flags"] == []
    assert content["not_assessed"] and {it["finding"]["verdict"] for it in content["labels"].values()} == {
        "not_called"
    }


def test_af_has_no_pr_to_sweep_or_delete():
    content = checked(case_of("AF").audit(attribute="AF"))
    label = content["labels"]["1dAVb"]
    assert all(point["infeasible"] and not point["score"] for point in label["sweeps"]["pr"]["points"])
    assert label["control"]["PR"] is None and label["criterion"]["met"] is None
    assert [name for name, label in content["labels"].items() if label["attribution"]] == ["AF"]


def test_missing_leads_are_shown_as_such_and_the_record_agrees_with_the_api():
    case = case_of("missing leads")
    label = checked(case.audit(attribute=()))["labels"]["RBBB"]
    assert [lead for lead, score in label["leads"]["alone"].items() if score is None] == list(MISSING)
    assert label["leads"]["alone"]["V1"]["logit"] == pytest.approx(
        case.score(Probe(leads="V1")).logits["RBBB"], abs=1e-5
    )
    default = label["regions"][0]
    assert {region: value["ensemble"] for region, value in default["shapley"].items()} == case.region_shapley(
        "RBBB"
    )
    assert len({tuple(state["deleted"]) for state in default["states"]}) == 8
    for state in default["states"]:
        assert state["score"]["logit"] == case.score(Probe(delete=state["deleted"])).logits["RBBB"]
    assert [point["value"] for point in label["sweeps"]["preserve"]["points"] if point["infeasible"]][
        -1
    ] == 150


def test_the_papers_configuration_with_one_seed_is_audited_too():
    case = analyze(simulate(duration_s=5, heart_rate_bpm=60).exam, random_model(1, "paper"))
    content = checked(case.audit(attribute=["SB"]))
    assert content["model"]["seeds"] == 1 and content["labels"]["SB"]["attribution"]
    assert len(content["labels"]["SB"]["score"]["seed_logits"]) == 1


def test_an_exam_that_cannot_be_scored_is_drawn_but_not_audited():
    case = analyze(Exam(np.zeros((12, 5000)), 500), random_model())
    assert case.view(Probe(heart_rate=50)).scores is None and case.quick_flags() == ()
    by_label = (case.region_shapley, case.lead_shapley, case.tipping_point, case.attribution, case.finding)
    for ask in (case.audit, case.flags, case.sequence_tests, *(lambda f=f: f("AF") for f in by_label)):
        with pytest.raises(CannotScore):
            ask()


@pytest.mark.parametrize(
    "ask",
    [
        lambda case: case.region_shapley("rbbb"),
        lambda case: case.lead_shapley("AF", seed=2),
        lambda case: case.attribution("AF", "mean"),
        lambda case: case.attribution("AF", steps=1),
        lambda case: case.sweep("qt"),
        lambda case: case.score({"heart_rate": 50}),
        lambda case: case.audit(["MI"]),
    ],
)
def test_a_bad_argument_is_an_expected_failure(ask):
    with pytest.raises(LynxError, match="must be"):
        ask(case_of("sinus"))


def test_threads_share_the_work_and_leads_need_none(monkeypatch):
    alone = {label: case_of("LBBB").region_shapley(label) for label in LABELS}
    passes, embed = [], GraphModel.embed_leads
    monkeypatch.setattr(
        GraphModel, "embed_leads", lambda model, batch: passes.append(batch) or embed(model, batch)
    )
    case = analyze(exam_of("LBBB"), random_model())
    with ThreadPoolExecutor(6) as pool:
        assert dict(zip(LABELS, pool.map(case.region_shapley, LABELS), strict=True)) == alone
    case.lead_shapley("LBBB")
    case.score(Probe(leads={"I"}, delete={"T"}))
    assert [len(batch.present) for batch in passes] == [1, 7]


def test_slow_work_holds_up_no_other_and_a_failure_is_not_kept():
    memo, started, release = Memo(4), Event(), Event()
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(memo, "slow", lambda: started.set() or release.wait(30))
        started.wait()
        with pytest.raises(ZeroDivisionError):
            memo("quick", lambda: 1 / 0)
        assert memo("quick", lambda: 2) == 2 and not slow.done()
        release.set()


def test_findings_do_not_wait_for_neurokit():
    script = (
        "import sys, lynx, lynx.simulator as s; lynx.analyze(s.teaching_cases()['LBBB']).finding('LBBB');"
        "sys.exit('neurokit2' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_graphs_scored_together_equal_those_scored_alone_and_leave_the_intact_score_as_it_is():
    probes = [Probe(delete=gone) for gone in ((), ("T",), ("PR", "QRS"), ("T",))] + [Probe(heart_rate=48)]
    together, alone = analyze(exam_of("sinus")), analyze(exam_of("sinus"))
    scores = [trial.scores for trial in try_probes(together.tracing, together.model, probes)]
    for probe, found in zip(probes, scores, strict=True):
        assert found.logits == pytest.approx(alone.score(probe).logits, abs=1e-4)
        assert found.logits == together.score(probe).logits
    assert together.score().logits == alone.score().logits
