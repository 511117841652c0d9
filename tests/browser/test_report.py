"""What the page is showing goes into the one file that it downloads."""

import json

from playwright.sync_api import expect

from lynx.report import embedded, verify
from lynx.simulator import teaching_cases
from tests.browser.driving import choose_exam, settled, use_model
from tests.model.made_up import write_model
from tests.report.helpers import page_texts


def test_two_models_a_correction_and_a_study_code_reach_a_pdf_that_verifies_alone(viewer, tmp_path):
    page, second = viewer, write_model(tmp_path)
    choose_exam(page, teaching_cases()["LBBB"].name)
    use_model(page, second, "second")
    expect(page.locator(".score[data-label=LARGE]")).to_be_visible()
    settled(page)
    page.keyboard.press("b")
    page.get_by_role("button", name="No P wave", exact=True).click()
    expect(page.locator("#corrected")).to_be_visible()
    page.get_by_role("button", name="Options").click()
    page.get_by_label("Study code").fill("S 7")
    page.keyboard.press("Escape")
    page.get_by_label("Full report").check()
    with page.expect_download() as started:
        page.get_by_role("button", name="Report PDF").click()
    assert started.value.suggested_filename == "S-7.pdf"
    started.value.save_as(pdf := tmp_path / "downloaded.pdf")

    content = json.loads(embedded.open_pdf(pdf.read_bytes()).json)
    assert (content["calls"], content["second"]["calls"]) == (["LBBB"], ["LARGE"])
    assert content["corrections"] == {"boundaries_ms": {"p_onset": None}}
    assert content["measurements"]["pr_ms"] is None and content["uncorrected"]["measurements"]["pr_ms"]
    assert content["full"] and len(page_texts(pdf.read_bytes())) > 2
    assert verify(pdf, second_model=second).ok
