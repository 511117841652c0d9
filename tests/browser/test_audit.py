"""The audit panel under the sheet, as a reader works it."""

import pytest
from playwright.sync_api import expect

from lynx import Probe, analyze
from lynx.audit.words import NOT_ASSESSED
from lynx.simulator import teaching_cases
from tests.browser.driving import choose_exam, idle, scores, settled


def open_case(page, key):
    exam = teaching_cases()[key]
    page.goto("/")
    settled(page)
    choose_exam(page, exam.name)
    return analyze(exam)


def pick(page, group, name):
    idle(page)
    page.locator(f"[class*=st-key-audit_{group}-]").get_by_text(name).click()


def expect_on_sheet(page, case, probe):
    expected = case.score(probe).probabilities
    expect(page.locator("#reset")).to_be_enabled()
    assert scores(page) == pytest.approx(expected, abs=1e-4)
    expect(page.get_by_test_id("stMain")).to_have_js_property("scrollTop", 0)


def test_findings_come_first_and_each_test_opens(page):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    case = open_case(page, "LBBB")
    findings, test = page.locator(".st-key-audit_findings"), page.locator(".st-key-audit_test")
    finding = case.finding("LBBB")
    for sentence in (finding.headline, *finding.sentences):
        expect(findings).to_contain_text(sentence)
    expect(page.get_by_text(NOT_ASSESSED)).to_be_visible()

    expect(page.locator("[class*=st-key-audit_test-]")).to_be_visible()
    assert not [url for url in requested if "Plotly" in url]  # loading it would freeze the sliders

    with page.expect_request("**/Plotly*"):
        pick(page, "test", "Regions")
    expect(test.locator(".js-plotly-plot .bars")).to_have_count(3)
    idle(page)
    test.get_by_role("button", name="QRS deleted").click()
    expect_on_sheet(page, case, Probe(delete={"QRS"}))

    captions = {
        "Rate and intervals": "Infeasible with PR, QRS and QT kept",
        "Beat sequence": "After rearranging the beats",
        "Attribution": case.attribution("LBBB").caption,
        "Leads": "Each lead left out",
    }
    for name, caption in captions.items():
        pick(page, "test", name)
        expect(test).to_contain_text(caption)
    idle(page)
    expect(test).not_to_contain_text("Seed 1")
    page.locator("[class*=st-key-audit_deep]").get_by_text("Logits and seeds").click()
    expect(test.locator(".legend").first).to_contain_text("Seed 1")


def test_af_has_no_pr_and_the_next_exam_has_its_own_findings(page):
    case = open_case(page, "AF")
    expect(page.locator(".st-key-audit_findings")).to_contain_text(case.finding("AF").headline)
    test = page.locator(".st-key-audit_test")
    pick(page, "test", "Regions")
    expect(test).to_contain_text("PR in 0%")
    expect(test.get_by_role("button", name="QRS deleted")).to_be_visible()
    idle(page)
    expect(test.get_by_role("button", name="PR deleted")).to_have_count(0)
    pick(page, "label", "First-degree AV block")
    expect(page.locator(".st-key-audit_other")).to_contain_text("PR not measurable")
    pick(page, "test", "Rate and intervals")
    expect(test).to_contain_text("PR cannot be set")

    choose_exam(page, teaching_cases()["sinus"].name)
    panel = page.locator("[class*=st-key-audit-]")
    expect(panel).to_contain_text("The model calls none of its six labels")
    expect(panel).not_to_contain_text("normal")
    expect(panel).not_to_contain_text("PR not measurable")
