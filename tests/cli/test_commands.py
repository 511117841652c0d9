import json
from dataclasses import replace

import pytest

import lynx
from lynx.readers import Source
from lynx.review.store import Store
from lynx.simulator import simulate
from tests.readers import making


@pytest.fixture
def exam(tmp_path, monkeypatch):
    """A short exam. Each command gets the same case, so that its audit is computed once."""
    path = making.wfdb(tmp_path, making.counts(5))
    case = lynx.analyze(lynx.read(path))
    monkeypatch.setattr(lynx, "analyze", lambda exam, model: case, raising=False)
    return case


def test_audit_report_and_verify_agree_with_score(run, exam, tmp_path):
    (scored,) = run("score", "exam.hea", "--json").rows
    (audited,) = run("audit", "exam.hea", "--json").rows
    assert audited["file"] == "exam.hea"
    assert {label: audited["labels"][label]["score"]["logit"] for label in lynx.LABELS} == pytest.approx(
        scored["logits"], abs=1e-4
    )
    assert "0-5 s" in run("audit", "exam.hea").out

    status, said, complaint = run("report", "exam.hea", "-o", "out/report.pdf")
    assert (status, complaint) == (0, "") and "out/report.json" in said and "0-5 s" in said
    assert (tmp_path / "out/report.pdf").read_bytes().startswith(b"%PDF")
    assert run("verify", "out/report.pdf", "--exam", "exam.hea").status == 0


def test_an_exam_without_scores_has_a_report_but_no_audit(run, tmp_path):
    making.wfdb(tmp_path, 0 * making.COUNTS)
    refused = run("audit", "exam.hea")
    assert refused.status == 1 and refused.err.startswith("lynx: exam.hea: Cannot score.")
    assert "Cannot score" in run("audit", "exam.hea", "--json").rows[0]["error"]
    assert "has no scores" in run("report", "exam.hea", "-o", "flat.pdf").out
    assert run("verify", "flat.json").status == 0

    twin = json.loads((tmp_path / "flat.json").read_text())
    twin["exam"]["name"] = "another.hea"
    (tmp_path / "flat.json").write_text(json.dumps(twin))
    altered = run("verify", "flat.json", "--json")
    assert altered.status == 1 and altered.rows[0]["ok"] is False


@pytest.mark.parametrize("command", ["score", "audit"])
def test_an_exam_without_scores_still_shows_its_alerts_and_the_carts_statement(run, monkeypatch, command):
    made = simulate(pause_s=9, heart_rate_bpm=35).exam
    monkeypatch.setattr(
        Source, "read", lambda *_, **__: replace(made, cart_statements=("Acute MI",), notes=("3x4",))
    )
    refused = run(command, "exam.hea")
    assert refused.status == 1 and all(it in refused.out for it in ("URGENT", "Acute MI", "3x4"))


@pytest.mark.parametrize(
    ("name", "output"), [("a.pdf", "a.pdf"), ("a.json", "a.pdf"), ("a.scp", "a.scp"), ("a.scp", "link.pdf")]
)
def test_a_report_never_replaces_its_input(run, tmp_path, name, output):
    path = making.scp(tmp_path).rename(tmp_path / name)
    (tmp_path / "link.pdf").hardlink_to(path)
    content = path.read_bytes()
    outcome = run("report", name, "-o", output)
    assert outcome.status == 1 and ("is not a report" in outcome.err or "ends in .pdf" in outcome.err)
    assert path.read_bytes() == content


def test_backup_and_restore(run, tmp_path, monkeypatch):
    monkeypatch.setenv("LYNX_DATA_DIR", str(tmp_path / "data"))
    assert "no reviews" in run("backup", "copy.sqlite").err
    Store()
    assert run("backup", "copy.sqlite").out.startswith("Backed up")
    assert run("backup", "copy.sqlite").status == 1
    assert run("restore", "copy.sqlite").out.startswith("Restored")
    assert run("restore", making.scp(tmp_path)).status == 1
