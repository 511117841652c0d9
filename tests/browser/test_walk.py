"""The whole path: an uploaded exam is called, probed and reported, with the numbers of `lynx score`."""

import json
import os
from pathlib import Path

import pdfplumber
import pytest
from playwright.sync_api import expect

from lynx import cli
from lynx.audit.words import percent
from lynx.datasets import open_dataset
from lynx.report import verify
from lynx.simulator import teaching_cases
from tests.browser.driving import calls, drag_slider, save_csv, scores, settled, upload


@pytest.fixture
def exams(tmp_path):
    """PTB-XL's first 500 Hz exams with only RBBB and only "normal"; without that data, simulated ones."""
    if not os.environ.get("LYNX_TEST_DATA"):
        return [[save_csv(teaching_cases()[key], tmp_path / f"{key}.csv")] for key in ("RBBB", "sinus")]
    entries = open_dataset(Path(os.environ["LYNX_TEST_DATA"], "ptbxl"))
    paths = [
        next(e.path for e in entries if e.codes == {code, "SR"} and "_hr" in e.path.name and e.fold != 10)
        for code in ("CRBBB", "NORM")
    ]
    return [[path.with_suffix(".hea"), path.with_suffix(".dat")] for path in paths]


def download(page, button, folder):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def test_an_exam_goes_in_is_audited_live_and_comes_out_as_a_report(page, exams, tmp_path, capsys):
    blocked, normal = exams
    page.goto("/")
    upload(page, blocked)
    assert "RBBB" in calls(page)
    intact = scores(page)["RBBB"]
    page.get_by_role("group", name="Delete").get_by_role("button", name="QRS").click()
    assert scores(page)["RBBB"] < intact
    expect(page.locator("#simulated")).to_have_text("SIMULATEDQRS deleted")
    expect(page.locator("[data-label=RBBB] .was")).to_contain_text(percent(intact))

    upload(page, normal)
    assert calls(page) == []
    expect(page.locator("#simulated")).to_be_hidden()
    recorded = scores(page)
    drag_slider(page, "heart_rate", 42)
    assert "SB" in calls(page)
    expect(page.locator("[data-measurement=Rate] b")).to_have_text("42")
    slowed = scores(page)
    for lead in ("V1", "V2", "aVL"):
        page.get_by_role("group", name="Leads").get_by_role("button", name=lead, exact=True).click()
    probed = scores(page)
    assert probed != slowed
    page.get_by_role("button", name="Pin", exact=True).click()
    settled(page)

    pdf, twin = (download(page, button, tmp_path) for button in ("Report PDF", "Data (JSON)"))
    cli.main(["score", str(normal[0]), "--json"])
    printed, content = json.loads(capsys.readouterr().out), json.loads(twin.read_bytes())
    assert content["probabilities"] == pytest.approx(printed["probabilities"], abs=1e-4)
    assert recorded == pytest.approx(printed["probabilities"], abs=1e-4)
    assert content["pins"][0]["probabilities"] == pytest.approx(probed, abs=1e-4)
    with pdfplumber.open(pdf) as document:
        front = document.pages[0].extract_text()
    assert f"{printed['measurements']['qrs_ms']:.0f} ms" in front
    assert all(percent(probability) in front for probability in printed["probabilities"].values())
    assert verify(pdf).ok  # the two downloads are of one issue
