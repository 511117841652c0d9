import json
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import pytest

from lynx import report
from lynx.report.files import require_pair
from lynx.report.format_1 import Unscreened
from lynx.report.record import content_sha256
from lynx.simulator import alert_cases, simulate
from lynx.waves.strip import P_ONSET
from tests.model.made_up import function_model


@pytest.fixture
def pdf(released):
    """With its JSON beside it: two readers, an amendment, an adjudication, a caliper and a pin."""
    with ZipFile(released / "session.zip") as archive:
        archive.extractall(released)
    return released / "reports/exam-0001.pdf"


def test_a_report_with_signed_reads_is_intact_and_is_recomputed(pdf):
    verification = report.verify(pdf)
    assert verification.status == "intact", str(verification)
    assert {"JSON", "Reads", "PDF", "Results"} <= {c.name for c in verification.checks if c.passed}


def test_a_sessions_archive_is_intact(released):
    found = report.verify_all(released / "session.zip")
    assert {name: one.status for name, one in found.items()} == dict.fromkeys(
        ["session.json", "reports/exam-0001.json"], "intact"
    )


def test_it_may_be_replaced_by_a_new_report(pdf):
    assert require_pair(pdf) == (pdf, pdf.with_suffix(".json"))


def test_a_changed_pdf_is_found(pdf):
    pdf.write_bytes(pdf.read_bytes() + b"\n")
    assert report.verify(pdf, model=function_model()).status == "altered_pdf"


def test_a_forged_number_is_found_although_the_hash_was_renewed(pdf):
    content = json.loads(pdf.with_suffix(".json").read_bytes())
    content["probabilities"]["AF"] += 0.1
    content["audit"]["labels"]["SB"]["regions"][3]["shapley"]["T"]["ensemble"] += 0.1
    pdf.with_suffix(".json").write_text(json.dumps(content | {"content_sha256": content_sha256(content)}))
    failed = {check.name: check.detail for check in report.verify(pdf).checks if check.passed is False}
    assert failed.keys() == {"Pages", "Results"}
    assert "probabilities.AF" in failed["Results"] and "regions.3.shapley.T" in failed["Results"]


def test_an_old_report_is_recomputed_without_what_the_screen_has_changed_since():
    block = Unscreened(alert_cases()["complete_block"], blocked_p=True)
    assert block.alerts == () and np.isfinite(block.strip.marks[..., P_ONSET]).any()
    exam = simulate(heart_rate_bpm=60).exam
    emptied = replace(exam, signal=exam.signal * (np.arange(exam.signal.shape[1]) < 5.2 * exam.fs))
    assert Unscreened(emptied, blocked_p=False).measurements.heart_rate_bpm == pytest.approx(60, abs=3)
