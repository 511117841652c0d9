"""What 0.2 stored for its default model and delineator stays theirs, now that both have been replaced."""

import json
import shutil

import pytest

import lynx
from lynx import report
from lynx.cli import main
from lynx.cohort import results
from lynx.cohort.audit import record
from lynx.model.loading import load_model, save_thresholds
from lynx.review import scoring
from lynx.review.store import Store
from lynx.review.view import SessionView

SESSION, RBBB_LOGIT = "e575f73ebba2dba8", 1.29655


@pytest.fixture
def stored(released):
    return released / "0.2"


@pytest.fixture
def exam(released):
    return lynx.read(released / "exams/3.npy", fs=100, unit="uV", leads="standard")


def test_a_report_with_corrections_pins_and_two_models_is_recomputed(stored):
    verification = report.verify(stored / "report.pdf")
    assert verification.status == "intact", str(verification)
    assert "Results" in {check.name for check in verification.checks if check.passed}


def test_a_session_goes_on_with_the_model_that_its_readers_began_with(stored):
    store = Store(stored / "reviews.sqlite")
    session = store.session(SESSION)
    model = load_model(session.model.file)
    assert model.sha256 == session.model.sha256 != load_model().sha256
    session = scoring.adopt(store, session, model, session.model.file)
    assert not store.progress(SESSION, session.model.key).waiting
    assert SessionView(store, SESSION).exam(1).reviews[0].intact


def test_fitted_thresholds_keep_the_weights_that_they_were_fitted_to(stored, exam):
    case = lynx.analyze(exam, shutil.copy(stored / "fitted.toml", stored / "alone.toml"))
    assert case.labels["RBBB"].threshold == 0.3
    assert case.score().logits["RBBB"] == pytest.approx(RBBB_LOGIT, abs=1e-3)


def test_thresholds_saved_today_name_their_weights(tmp_path):
    path = tmp_path / "site.toml"
    save_thresholds(path, load_model(), {"AF": 0.4})
    assert load_model(path).sha256 == load_model().sha256
    path.write_text(path.read_text().replace(load_model().sha256, "0" * 64))
    with pytest.raises(lynx.LynxError, match="other weights"):
        load_model(path)


def test_an_evaluation_and_its_audit_still_reach_their_model(released, stored):
    about = stored / "evaluation/evaluation.json"  # it names the place in which its exams then were
    about.write_text(json.dumps(json.loads(about.read_text()) | {"dataset": str(released / "exams")}))
    evaluation = results.load(stored / "evaluation")
    assert evaluation.scored.tolist() == [True] * 8 + [False]
    assert load_model(evaluation.about.model_file).sha256 == record.load(stored / "cohort-audit").model_sha256
    assert main(["validate", str(about.parent), "--audit-calls", "1", "-o", str(released / "site.pdf")]) == 0
    assert len(json.loads((released / "site.json").read_text())["reasons"]["calls"]) == 3


def test_its_size_is_that_of_one_seed_as_in_the_first_release(released):
    assert load_model("lynx-ecg-1").parameters == results.load(released / "evaluation").about.parameters


def test_a_residual_network_keeps_its_logits(stored, exam):
    logits = lynx.analyze(exam, stored / "resnet.safetensors").score().logits
    assert (logits["RBBB"], logits["AF"]) == pytest.approx((-0.51811, -0.08778), abs=1e-3)
