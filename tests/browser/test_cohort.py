import json
import re
import shutil

import numpy as np
import pandas as pd
import psutil
import pytest
from matplotlib.figure import Figure
from playwright.sync_api import expect

from lynx.cohort import results, scoring, summary
from lynx.cohort.audit import record
from lynx.model.loading import load_model
from lynx.simulator import simulate
from tests.browser import reading
from tests.browser.driving import choose, idle, scores, settled, start_server, tracebacks
from tests.browser.layout import assert_fits
from tests.browser.reading import button
from tests.cohort.made_up import made_up, with_faulty_device
from tests.datasets.layouts import one_hot, write_ptbxl, write_record
from tests.model.made_up import write_model
from trainer.cli import main as train


def fill_form(page, path, folds="", model=""):
    page.get_by_role("textbox", name="Labelled folder, manifest or evaluation").fill(str(path))
    page.get_by_role("textbox", name="Folds").fill(folds)
    page.get_by_role("textbox", name="Model, or another").fill(str(model))
    button(page, "Show the results").click()


def visit(page, path, **fields):
    """The form is on the page itself until an evaluation has been saved."""
    page.goto("/cohort")
    another = button(page, "Open another")
    another.or_(button(page, "Show the results")).wait_for()
    if another.is_visible():
        another.click()
    fill_form(page, path, **fields)


def add_model(page, path):
    if not page.get_by_role("dialog").is_visible():
        button(page, "Add a model").click()
    page.get_by_role("textbox", name="Model, table of predictions or evaluation").fill(str(path))
    button(page, "Show the results").click()


def view(page, name):
    page.get_by_role("radio", name=name, exact=True).click()
    page.locator(f".st-key-cohort_{name.replace(' ', '-')}").wait_for()
    idle(page)


def row(page, name):
    return page.get_by_role("row").filter(has_text=name).first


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
    pd.DataFrame(rows).assign(report="Right <b>bundle</b> block").to_csv(
        folder / "[a](b) *c*.csv", index=False
    )
    return folder / "[a](b) *c*.csv"


def test_from_a_labelled_folder_through_a_blind_review_to_the_report(page, site):
    visit(page, site.parent)
    expect(page.get_by_text("is not a labelled data set")).to_be_visible()
    fill_form(page, site, "3")
    expect(page.get_by_text("[a](b) *c*.csv has no exam in fold 3")).to_be_visible()
    fill_form(page, site)
    expect(page.get_by_text("4 exams: 3 scored, 1 refused")).to_be_visible()
    expect(row(page, "RBBB")).to_contain_text("0.667")
    expect(page.get_by_text("armonised")).to_have_count(0)
    add_model(page, "")
    expect(page.get_by_text("give another model's file")).to_be_visible()
    page.keyboard.press("Escape")

    view(page, "Label errors")
    assert_fits(page, "cohort-label-errors")
    button(page, "Open in the viewer").click()
    settled(page, "mislabelled")
    page.reload()
    settled(page, "mislabelled")
    assert scores(page)["RBBB"] < 0.5
    for text in ("sides with the model", "RBBB is present in the reference", "Right <b>bundle</b> block"):
        expect(page.get_by_text(text)).to_be_visible()

    page.get_by_role("link", name="Cohort").click()
    view(page, "Label errors")
    button(page, "Make a blind review session").click()
    page.get_by_role("textbox", name="Your name").fill("Reader A")
    button(page, "Continue").click()
    expect(page.get_by_text("Exams selected on the Cohort page: 3")).to_be_visible()
    button(page, "Create session").click()
    reading.scored(page)
    button(page, "Start reading").click()
    for number in (1, 2, 3):  # every label is left absent
        reading.at(page, number, "blind")
        page.keyboard.press("Enter")
        reading.at(page, number, "open")
        page.locator("#primary").click()
    expect(page.get_by_text("you have signed 3")).to_be_visible()

    page.get_by_role("link", name="Cohort").click()
    expect(page.get_by_text("Blind review of 3 exams changed 2 of their labels, 1 to")).to_be_visible()
    page.get_by_role("radio", name="Before").click()
    view(page, "Audits")
    button(page, "Run the audits").click()
    expect(row(page, "RBBB")).to_contain_text("QRS, as expected, in 1 of 1")
    assert_fits(page, "cohort-audits")
    view(page, "Report")
    page.get_by_label("Sensitivity, at least").fill("80")
    button(page, "Make the report").click()
    content = json.loads(reading.download(page, "Download the JSON"))
    assert content["labels"]["RBBB"]["fn"] == len(content["reasons"]["calls"]) == 1
    assert content["pass_marks"]["by_label"]["AF"] == {"sensitivity": 0.8}
    assert reading.download(page, "Download the PDF").startswith(b"%PDF")
    assert_fits(page, "cohort-report")


def test_slices_failures_thresholds_and_a_second_model_by_touch(new_page, server, tmp_path):
    table = write_ptbxl(tmp_path / "ptbxl", [{"ecg_id": number} for number in range(3000)])
    write_record(tmp_path / "ptbxl" / table[500]["filename_hr"], simulate().exam.signal, 500)
    good = with_faulty_device(3000, dataset=str(tmp_path / "ptbxl"), model_sha256=load_model().sha256)
    good.exams.loc[500, "pr_ms"], good.probabilities[500, 0] = 300, 0.5
    results.save(good, tmp_path / "good")
    results.save(made_up(2000, noise=2.5, model_sha256="1" * 64), tmp_path / "poor")

    page = new_page(has_touch=True)
    visit(page, tmp_path / "good")
    expect(row(page, "Mean of the labels")).to_contain_text(
        summary.describe(summary.estimates(good)["macro"]["f1"])
    )
    expect(page.locator(".js-plotly-plot")).to_have_count(3)
    assert_fits(page, "cohort-metrics")
    view(page, "Subgroups")
    expect(row(page, "Cart C")).to_be_visible()
    assert_fits(page, "cohort-subgroups")
    view(page, "Failures")
    expect(
        page.get_by_role("radio", name="Where device is Cart C, atrial fibrillation is missed")
    ).to_be_attached()
    assert_fits(page, "cohort-failures")
    page.go_back()
    expect(row(page, "Cart C")).to_contain_text("%")

    view(page, "Exams")
    chart_ready(page)
    page.touchscreen.tap(*point_on_chart(page, 300, 0))  # the first tap names the exam, as hovering does
    expect(page.locator(".hovertext")).to_contain_text("500")
    page.wait_for_timeout(700)  # within 500 ms, the two would be a double tap
    page.touchscreen.tap(*point_on_chart(page, 300, 0))
    expect(page.get_by_text("1 exam. Chosen on the chart")).to_be_visible()
    assert_fits(page, "cohort-exams")
    button(page, "Open in the viewer").tap()
    expect(page.get_by_text("500 is not the signal that was scored")).to_be_visible()

    page.get_by_role("link", name="Cohort").click()
    view(page, "Thresholds")
    button(page, "Fit the threshold to it").tap()
    button(page, "Save and use").tap()
    expect(page.get_by_text("Saved as")).to_be_visible()
    (saved,) = server.data_dir.rglob("models/*.toml")
    assert [key for key, x in load_model(saved).labels.thresholds.items() if x != 0.5] == ["1dAVb"]
    assert_fits(page, "cohort-thresholds")

    view(page, "Metrics")
    add_model(page, tmp_path / "poor")
    expect(page.get_by_text("model 111111 on the 2,000 exams (of 3,000) that both")).to_be_visible()
    expect(row(page, "Mean of the labels")).to_contain_text("A is better")
    assert_fits(page, "cohort-two-metrics")
    view(page, "Exams")
    choose(page, "Slice by", "shift")
    choose(page, "Only", "night")
    expect(page).to_have_url(re.compile("only=night"))
    page.reload()
    button(page, "A and B disagree").tap()
    expect(
        page.get_by_text("A and B disagree for first-degree AV block, where shift is night")
    ).to_be_visible()
    assert_fits(page, "cohort-two-exams")
    assert not tracebacks()


def test_a_second_model_gets_the_same_files_and_opens_with_its_own_scores(page, tmp_path):
    (exam,) = write_ptbxl(tmp_path, [{"ecg_id": 1, "strat_fold": 10, "scp_codes": {"CRBBB": 100}}])
    for fs, column, kind in ((100, "filename_lr", {"conduction": "RBBB"}), (500, "filename_hr", {})):
        write_record(tmp_path / exam[column], simulate(fs=fs, **kind).exam.signal, fs)
    assert (
        train(["evaluate", str(tmp_path), "--fs", "100", "--resamples", "0", "-o", str(tmp_path / "out")])
        == 0
    )
    visit(page, tmp_path / "out")
    expect(page.get_by_text("1 scored")).to_be_visible()
    add_model(page, write_model(tmp_path / "second", labels=["LBBB", "RBBB"]))
    expect(page.get_by_text("B: two-labels on")).to_be_visible()
    view(page, "Exams")
    choose(page, "Label", "RBBB")
    expect(button(page, "1 True positive")).to_have_count(2)
    button(page, "1 True positive").last.click()
    button(page, "Open in the viewer").click()
    settled(page, "_lr")
    assert list(scores(page)) == ["LBBB", "RBBB"]


def test_an_audit_is_shown_only_beside_its_own_model_and_exams(page, tmp_path):
    results.save(made_up(), tmp_path / "evaluation")
    table = record.Table(title="Reasons", note="", columns=["", "Ensemble"], rows=[["QRS leads", "97%"]])
    own = {"exams_name": "Made up, fold 9", "model_name": "model", "model_sha256": "0" * 64, "method": ""}
    for name, other in {"own": {}, "model": {"model_sha256": "1"}, "exams": {"exams_name": "Other"}}.items():
        audit = record.CohortAudit(
            **own | other, cautions=[], refused={}, tables=[table], figures=["rates.png"]
        )
        (tmp_path / name).mkdir()
        (tmp_path / name / record.FILE).write_text(audit.model_dump_json())
        Figure().savefig(tmp_path / name / "rates.png")

    page.goto(f"/cohort?evaluation={tmp_path / 'evaluation'}&view=audits")
    page.get_by_text("In depth").click()
    expect(page.locator("code")).to_contain_text("lynx-train audit absent --folds 9")
    for name, shown in {"model": "of another model", "exams": "of other exams", "own": "QRS leads"}.items():
        page.get_by_role("textbox", name="Audit folder").fill(str(tmp_path / name))
        page.keyboard.press("Enter")
        expect(page.get_by_text(shown)).to_be_visible()
    expect(page.get_by_test_id("stImage").locator("img")).to_be_visible()
    shutil.rmtree(tmp_path / "evaluation")
    page.reload()
    expect(page.get_by_text("is gone")).to_be_visible()


def test_scoring_on_several_workers_can_be_stopped_and_keeps_its_place(new_page, tmp_path):
    signal = write_record(tmp_path / "one", simulate().exam.signal, 500)
    write_ptbxl(
        tmp_path, [{"ecg_id": number, "filename_hr": signal.stem, "strat_fold": 10} for number in range(5000)]
    )
    with start_server(tmp_path / "server", env={"LYNX_COHORT_WORKERS": "2"}) as server:
        page = new_page(server.url)
        visit(page, tmp_path)
        expect(page.get_by_text(re.compile(r": [1-9][\d,]* of 5,000"))).to_be_visible(timeout=120_000)
        assert (
            sum("spawn_main" in " ".join(x.cmdline()) for x in psutil.Process(server.process.pid).children())
            == 2
        )
        button(page, "Stop").click()
        expect(page.get_by_text(re.compile("Scoring .* was stopped"))).to_be_visible()
        (journal,) = server.data_dir.rglob(scoring.JOURNAL)
        assert "logits" in json.loads(journal.read_text().splitlines()[0]) and not tracebacks()
