import json

import numpy as np
import pytest

from lynx.simulator import simulate
from tests.model.made_up import write_model
from tests.report.helpers import page_texts

READING = ("--fs", "100", "--unit", "mV", "--lead-order", "standard")


@pytest.fixture
def exam(tmp_path):
    np.save(tmp_path / "Kowalska_1951.npy", simulate(fs=100).exam.signal)
    return "Kowalska_1951.npy", *READING, "--model", write_model(tmp_path)


def test_the_carts_own_pdf_is_not_replaced(run, tmp_path, exam):
    (tmp_path / "exam.pdf").write_bytes(b"%PDF-1.4 from the cart")
    refused = run("report", *exam, "-o", "exam.pdf")
    assert refused.status == 1 and "exam.pdf" in refused.err
    assert (tmp_path / "exam.pdf").read_bytes() == b"%PDF-1.4 from the cart"
    assert not (tmp_path / "exam.json").exists()


def test_the_options_reach_the_report_and_its_pdf_verifies_alone(run, tmp_path, exam):
    pdf, data = tmp_path / "r.pdf", tmp_path / "r.json"
    assert run("report", *exam, "-o", pdf).status == 0
    assert len(page_texts(pdf.read_bytes())) == 2
    assert b"Kowalska" not in data.read_bytes()

    second = ("--second-model", write_model(tmp_path, name="other", thresholds={"LARGE": 0.2}))
    assert (
        run("report", *exam, *second, "-o", pdf, "--full", "--study-code", "S-1", "--file-name").status == 0
    )
    content = json.loads(data.read_bytes())
    assert (content["full"], content["second_model"]["name"]) == (True, "other")
    assert "S-1 · Kowalska_1951.npy" in page_texts(pdf.read_bytes())[0]
    data.unlink()
    assert run("verify", pdf, "--exam", *exam, *second).status == 0
    assert run("verify", pdf, "--json").rows[0]["status"] == "other_model"
