import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from playwright.sync_api import expect

from lynx.cohort import results, summary
from lynx.cohort.audit import record as cohort
from lynx.simulator import simulate
from tests.browser.driving import idle, scores, settled
from tests.browser.reading import audited
from tests.cohort.made_up import made_up
from tests.datasets.layouts import one_hot, write_ptbxl, write_record

PTBXL_EXAMS = 21_799


def fill_form(page, path, folds=""):
    page.get_by_role("textbox", name="Labelled folder, manifest or evaluation").fill(str(path))
    page.get_by_role("textbox", name="Folds").fill(folds)
    page.get_by_role("button", name="Show the results").click()


def visit(page, path):
    """The form is on the page itself until an evaluation has been saved."""
    page.goto("/cohort")
    button = page.get_by_role("button", name="Open another")
    button.or_(page.get_by_role("button", name="Show the results")).wait_for()
    if button.is_visible():
        button.click()
    fill_form(page, path)


def row(page, name):
    return page.get_by_role("row").filter(has_text=name)


def chart_ready(page, dragmode=None):
    """The last view's charts are gone, and this one has its size and its tool."""
    expect(page.get_by_text("criterion 200")).to_be_visible()
    idle(page)
    expect(page.locator(".js-plotly-plot")).to_have_count(1)
    script = """dragmode => {
      const chart = document.querySelector(".js-plotly-plot"), layout = chart._fullLayout;
      const box = chart.closest("[data-testid=stPlotlyChart]").getBoundingClientRect();
      return Math.abs(layout.width - box.width) < 2 &&
        (dragmode ? layout.dragmode === dragmode : layout.clickmode.includes("select"));
    }"""
    page.wait_for_function(script, arg=dragmode)


def point_on_chart(page, x, y):
    script = """(chart, [x, y]) => {
      const box = chart.getBoundingClientRect(), {xaxis, yaxis} = chart._fullLayout;
      return [box.x + xaxis._offset + xaxis.l2p(x), box.y + yaxis._offset + yaxis.l2p(y)];
    }"""
    return page.locator(".js-plotly-plot").evaluate(script, [x, y])


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Four exams, of which one is mislabelled and one flat, in a manifest named like Markdown."""
    folder = tmp_path_factory.mktemp("site")
    exams = {
        "right": (simulate(conduction="RBBB").exam.signal, ["RBBB"]),
        "sinus": (simulate(seed=1).exam.signal, []),
        "mislabelled": (simulate(seed=2).exam.signal, ["RBBB"]),
        "flat": (np.zeros((12, 5000)), ["RBBB"]),
    }
    rows = [{"file": write_record(folder / x, mv, 500).name} | one_hot(*y) for x, (mv, y) in exams.items()]
    pd.DataFrame(rows).to_csv(folder / "[a](b) *c*.csv", index=False)
    return folder / "[a](b) *c*.csv"


def test_a_labelled_folder_is_scored_and_a_cell_leads_to_its_exams(page, site):
    visit(page, site.parent)
    expect(page.get_by_text("is not a labelled data set")).to_be_visible()
    fill_form(page, site, "3")
    expect(page.get_by_text("[a](b) *c*.csv has no exam in fold 3")).to_be_visible()
    fill_form(page, site)
    expect(page.get_by_text("4 exams: 3 scored, 1 refused")).to_be_visible()
    expect(row(page, "Complete right bundle-branch block")).to_contain_text("0.667")

    page.get_by_role("radio", name="Exams").click()
    page.get_by_role("radio", name=re.compile("Right bundle|RBBB", re.I)).click()
    expect(page.get_by_role("button", name="1 Refused")).to_be_visible()
    page.get_by_role("button", name="1 False negative").click()
    page.get_by_role("button", name="Open in the viewer").click()
    settled(page, "mislabelled")
    assert scores(page)["RBBB"] < 0.5
    audited(page)

    page.get_by_role("link", name="Cohort").click()
    page.get_by_role("button", name="1 True positive").click()
    expect(page.get_by_text("True positive: 1 exam")).to_be_visible()
    page.get_by_role("button", name="Make a review session").click()
    page.get_by_role("textbox", name="Your name").fill("Reader A")
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_text("Exams selected on the Cohort page: 1")).to_be_visible()


def test_an_evaluation_the_size_of_ptbxl_and_a_second_beside_it(page, tmp_path):
    table = write_ptbxl(tmp_path / "ptbxl", [{"ecg_id": number} for number in range(PTBXL_EXAMS)])
    write_record(tmp_path / "ptbxl" / table[5000]["filename_hr"], simulate().exam.signal, 500)
    good = made_up(
        PTBXL_EXAMS, dataset=str(tmp_path / "ptbxl"), model_name="good", cautions=["It has seen them."]
    )
    good.exams.loc[5000, "pr_ms"], good.probabilities[5000, 0] = 300, 0.5
    results.save(good, tmp_path / "good")
    results.save(made_up(3000, noise=1.3, model_name="poor", model_sha256="1" * 64), tmp_path / "poor")

    visit(page, tmp_path / "good")
    expect(page.get_by_text("It has seen them.")).to_be_visible()
    expected = summary.estimates(good, "harmonised")["macro"]["f1"]
    expect(row(page, "Mean of the labels")).to_contain_text(summary.describe(expected))
    expect(page.locator(".js-plotly-plot")).to_have_count(3)

    page.get_by_role("radio", name="Exams").click()
    chart_ready(page)
    page.mouse.move(*point_on_chart(page, 300, 0))
    expect(page.locator(".hovertext")).to_contain_text("5000")
    page.mouse.click(*point_on_chart(page, 300, 0))
    expect(page.get_by_text("On the chart: 1 exam")).to_be_visible()
    expect(page.get_by_text("The viewer uses another model")).to_be_visible()
    page.get_by_role("button", name="Open in the viewer").click()
    settled(page, "05000_hr")
    audited(page)

    page.get_by_role("link", name="Cohort").click()
    chart_ready(page)
    page.get_by_role("button", name="Box Select").click()
    chart_ready(page, "select")
    page.mouse.move(*point_on_chart(page, 150, 1))
    page.mouse.down()
    page.mouse.move(*point_on_chart(page, 160, -1), steps=2)
    page.mouse.up()
    expect(page.get_by_text(re.compile(r"On the chart: \d{3} exams"))).to_be_visible()

    page.get_by_role("radio", name="Metrics").click()
    page.get_by_role("button", name="Add a model").click()
    fill_form(page, tmp_path / "poor")
    expect(page.get_by_text("the 3,000 exams (of 21,799) that both")).to_be_visible()
    expect(row(page, "Mean of the labels")).to_contain_text("A is better")
    page.get_by_role("radio", name="Exams").click()
    page.get_by_role("button", name="A and B disagree").click()
    expect(page.get_by_text(re.compile(r"A and B disagree: [\d,]+ exams"))).to_be_visible()


def test_an_audit_is_shown_only_beside_its_own_model(page, tmp_path):
    results.save(made_up(), tmp_path / "evaluation")
    table = cohort.Table(title="Reasons", note="", columns=["", "Ensemble"], rows=[["QRS leads", "97%"]])
    for name, sha256 in {"own": "0" * 64, "other": "1" * 64}.items():
        about = {"exams_name": "Made up", "model_name": name, "model_sha256": sha256, "method": ""}
        audit = cohort.CohortAudit(**about, cautions=[], refused={}, tables=[table], figures=["rates.png"])
        (tmp_path / name).mkdir()
        (tmp_path / name / cohort.FILE).write_text(audit.model_dump_json())
        Figure().savefig(tmp_path / name / "rates.png")

    visit(page, tmp_path / "evaluation")
    expect(page.get_by_text("600 exams: 590 scored")).to_be_visible()
    page.get_by_role("radio", name="Subgroups").click()
    expect(row(page, "Sex female")).to_contain_text(" to ")
    page.get_by_role("radio", name="Audits").click()
    expect(page.locator("code")).to_contain_text("lynx-train audit absent --folds 9")
    folder = page.get_by_role("textbox", name="Audit folder")
    folder.fill(str(tmp_path / "other"))
    folder.press("Enter")
    expect(page.get_by_text("That audit is of another model")).to_be_visible()
    folder.fill(str(tmp_path / "own"))
    folder.press("Enter")
    expect(page.get_by_role("heading", name="Reasons")).to_be_visible()
    expect(page.get_by_test_id("stImage").locator("img")).to_be_visible()


def test_scoring_can_be_stopped(page, tmp_path):
    signal = write_record(tmp_path / "one", simulate().exam.signal, 500)
    write_ptbxl(tmp_path, [{"ecg_id": number, "filename_hr": signal.stem} for number in range(5000)])
    visit(page, tmp_path)
    expect(page.get_by_text("of 5,000")).to_be_visible()
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_text(re.compile("Scoring .* was stopped"))).to_be_visible()
