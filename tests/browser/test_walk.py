"""The whole path, with the shipped model and with a hospital's own: every screen shows the same numbers."""

import json
import os
from pathlib import Path

import pandas as pd
import pdfplumber
import pytest
from playwright.sync_api import expect

from dashboard.views.cohort.charts import OUTCOMES
from lynx import Probe, analyze, cli, read
from lynx.datasets import open_dataset
from lynx.labels import KNOWN
from lynx.report import embedded, verify
from lynx.report.verification import verify_all
from lynx.simulator import teaching_cases
from tests.browser import reading
from tests.browser.driving import (
    calls,
    drag_slider,
    finding,
    idle,
    marks_saved,
    save_csv,
    scores,
    settled,
    upload,
    use_model,
)
from tests.browser.layout import assert_fits
from tests.browser.reading import button
from tests.model.made_up import LABELS, write_model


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


def download(page, name, path):
    path.write_bytes(reading.download(page, name))
    return path


def data_in(pdf):
    return json.loads(embedded.open_pdf(pdf.read_bytes()).json)


def pin(page):
    page.get_by_role("button", name="Pin", exact=True).click()
    marks_saved(page)
    settled(page)


def test_an_exam_goes_in_is_audited_live_and_comes_out_as_a_report(page, exams, tmp_path, capsys):
    blocked, normal = exams
    page.goto("/")
    upload(page, blocked)
    assert "RBBB" in calls(page)
    intact = scores(page)["RBBB"]
    page.get_by_role("group", name="Delete").get_by_role("button", name="QRS").click()
    assert scores(page)["RBBB"] < intact
    expect(page.locator("#simulated")).to_have_text("SIMULATEDQRS deleted")
    expect(page.locator("[data-label=RBBB] .was")).to_contain_text(KNOWN["RBBB"].percent(intact))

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
    pin(page)

    pdf = download(page, "Report PDF", tmp_path / "report.pdf")
    cli.main(["score", str(normal[0]), "--json"])
    printed, content = json.loads(capsys.readouterr().out), data_in(pdf)
    assert content["probabilities"] == pytest.approx(printed["probabilities"], abs=1e-4)
    assert recorded == pytest.approx(printed["probabilities"], abs=1e-4)
    assert content["pins"][0]["probabilities"] == pytest.approx(probed, abs=1e-4)
    with pdfplumber.open(pdf) as document:
        front = document.pages[0].extract_text()
    assert f"{printed['measurements']['qrs_ms']:.0f} ms" in front
    assert all(KNOWN[label].percent(score) in front for label, score in printed["probabilities"].items())
    assert verify(pdf).ok


def test_a_two_label_onnx_model_goes_through_cohort_viewer_session_and_reports(viewer, tmp_path):
    page, model = viewer, write_model(tmp_path / "model")
    rows = [
        {"id": f"S-{number}", "file": f"{key}.csv", "LARGE": int(key == "LBBB"), "UPV1": int(key == "RBBB")}
        for number, key in enumerate(("sinus", "LBBB", "RBBB"))
    ]
    for row in rows:
        save_csv(teaching_cases()[Path(row["file"]).stem], tmp_path / row["file"])
    pd.DataFrame(rows).to_csv(tmp_path / "site.csv", index=False)
    case = analyze(read(tmp_path / "LBBB.csv"), model)
    recorded = pytest.approx(case.score().probabilities, abs=1e-4)
    assert_fits(page, "walk-first-screen")
    use_model(page, model)

    def view(name):
        idle(page)
        page.get_by_role("radio", name=name, exact=True).click()
        page.locator(f".st-key-cohort_{name}").wait_for()
        idle(page)

    def select_the_right_call():
        view("Exams")
        button(page, f"1 {OUTCOMES['tp'][0]}").click()

    page.get_by_role("link", name="Cohort").click()
    another = button(page, "Open another")
    another.or_(button(page, "Show the results")).wait_for()
    if another.is_visible():
        another.click()
    page.get_by_role("textbox", name="Labelled folder").fill(str(tmp_path / "site.csv"))
    assert_fits(page, "walk-cohort-form")
    button(page, "Show the results").click()
    expect(page.get_by_text("3 exams: 3 scored")).to_contain_text(case.model.name)
    assert_fits(page, "walk-cohort")

    select_the_right_call()
    button(page, "Open in the viewer").click()
    expect(finding(page, "LARGE")).to_contain_text(case.finding("LARGE").headline)
    assert scores(page) == recorded and calls(page) == ["LARGE"]
    page.get_by_role("group", name="Make normal").get_by_role("button", name="QRS").click()
    probed = scores(page)
    assert probed == pytest.approx(case.score(Probe(normal={"QRS"})).probabilities, abs=1e-4)
    pin(page)
    assert_fits(page, "walk-viewer")
    pdf = download(page, "Report PDF", tmp_path / "exam.pdf")
    assert data_in(pdf)["probabilities"] == recorded and data_in(pdf)["exam"]["study_code"] == "S-1"
    assert data_in(pdf)["pins"][0]["probabilities"] == pytest.approx(probed, abs=1e-4)
    assert verify(pdf, model=model).ok

    page.get_by_role("link", name="Cohort").click()
    select_the_right_call()
    button(page, "Make a blind review session").click()
    page.get_by_label("Your name").fill("Reader W")
    button(page, "Continue").click()
    button(page, "Create session").click()
    button(page, "Start reading").click()
    reading.at(page, 1, "blind")
    expect(page.locator("#cards .title")).to_have_text(LABELS)
    expect(page.locator(".score:visible, .findings")).to_have_count(0)
    reading.press(page, "1", "Enter")
    reading.at(page, 1, "open")
    expect(finding(page, "LARGE")).to_contain_text(case.finding("LARGE").headline)
    assert scores(page) == recorded
    assert_fits(page, "walk-session")
    reading.press(page, "Enter")
    reading.tab(page, "Summary and export")
    button(page, "Prepare all reports").click()
    checked = verify_all(download(page, "Session with reports", tmp_path / "session.zip"), model=model)
    assert any(name.startswith("reports/") for name in checked) and all(each.ok for each in checked.values())
    button(page, "Sessions").click()
    button(page, "Open").first.wait_for()
    assert_fits(page, "walk-sessions")

    page.get_by_role("link", name="Cohort").click()
    view("Report")
    button(page, "Make the report").click()
    site = json.loads(reading.download(page, "Download the JSON"))
    assert {label: found["tp"] for label, found in site["labels"].items()} == dict.fromkeys(LABELS, 1)
    download(page, "Download the PDF", tmp_path / "site.pdf")
