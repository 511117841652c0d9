"""From a bare ONNX file to two models side by side."""

import tomllib

import pytest
from playwright.sync_api import expect

from lynx import analyze
from lynx.simulator import teaching_cases
from tests.browser.driving import choose, choose_exam, finding, idle, name_model, open_test, scores, use_model
from tests.browser.layout import assert_fits
from tests.model.made_up import LABELS, function_model, write_model


def test_the_form_describes_an_onnx_file_which_then_stands_beside_another_model(viewer, tmp_path):
    page, theirs = viewer, write_model(tmp_path)
    written_by_hand = theirs.read_text()
    page.get_by_role("button", name="Model", exact=True).click()
    form, use = (
        name_model(page, theirs.with_suffix(".onnx")),
        page.get_by_role("button", name="Use", exact=True),
    )

    def check():
        idle(page)
        form.get_by_role("button", name="Check and save").click()

    expect(form.get_by_label("Samples in each lead")).to_have_value("1000")
    expect(form.get_by_label("Sampling rate")).to_have_value("")
    form.get_by_role("textbox", name="Labels").fill("LARGE, UPV1, THIRD")
    form.get_by_label("Sampling rate").fill("100")
    choose(form, "Unit", "Microvolts")
    choose(form, "It returns", "A logit")
    form.get_by_text("Steps that its training data").click()
    form.get_by_label("Running median").fill("1")
    check()
    expect(form.get_by_test_id("stAlertContentError")).to_be_visible()
    expect(use).to_be_disabled()
    assert list(tmp_path.glob("*.toml")) == [theirs]

    form.get_by_role("textbox", name="Labels").fill("LARGE\nUPV1 = 0.3")
    check()
    expect(form.get_by_test_id("stAlertContentWarning")).to_contain_text("mV")  # the wrong unit is noticed
    assert_fits(page, "model-form")
    choose(form, "Unit", "Millivolts")
    check()
    expect(form.get_by_test_id("stAlertContentWarning")).to_have_count(0)
    idle(page)
    form.get_by_text("Check on the example exams").click()
    expect(form.locator("figure.result tbody tr")).to_have_count(len(teaching_cases()))
    (ours,) = set(tmp_path.glob("*.toml")) - {theirs}
    assert tomllib.loads(ours.read_text())["thresholds"] == {"UPV1": 0.3}
    assert theirs.read_text() == written_by_hand
    use.click()

    exam = teaching_cases()["LBBB"]
    expect(page.locator(".score")).to_have_count(len(LABELS))
    choose_exam(page, exam.name)
    assert scores(page) == pytest.approx(analyze(exam, function_model()).score().probabilities, abs=1e-4)

    page.get_by_role("button", name="Model", exact=True).click()
    page.get_by_text("Set a second model beside it").click()
    expect(page.locator(".st-key-model_second")).to_contain_text("lynx-ecg scores")
    idle(page)
    use.click()
    expect(finding(page, "LBBB", model=1)).to_have_attribute("data-verdict", "holds")
    expect(finding(page, "LARGE")).to_contain_text(analyze(exam, ours).finding("LARGE").headline)
    test = open_test(page, "Regions", charts=2)
    expect(test.get_by_role("button", name="QRS made normal")).to_be_visible()
    assert_fits(page, "two-models")

    ours.unlink()
    page.reload()
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text(ours.name)
    expect(page.locator(".score:visible")).to_have_count(0)  # and not another model's
    use_model(page, theirs)
    expect(finding(page, "LBBB", model=1)).to_be_visible()
