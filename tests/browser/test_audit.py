"""The findings panel under the sheet, as a reader works it."""

import pytest
from playwright.sync_api import expect

from lynx import Probe, analyze
from lynx.simulator import teaching_cases
from tests.browser.driving import choose, choose_exam, finding, idle, open_test, scores, settled
from tests.browser.layout import assert_fits


def open_case(page, key):
    exam = teaching_cases()[key]
    choose_exam(page, exam.name)
    return analyze(exam)


def test_a_finding_leads_with_its_verdict_and_each_test_opens(page):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto("/")
    settled(page)
    case = open_case(page, "LBBB")
    found, card = case.finding("LBBB"), finding(page, "LBBB")
    expect(card).to_have_attribute("data-verdict", found.verdict)
    for sentence in (found.headline, *found.against, *found.sentences):
        expect(card.get_by_text(sentence)).to_be_visible()
    expect(card.get_by_text(found.details[-1])).to_be_hidden()
    expect(page.locator(".findings")).to_contain_text(found.taught)
    expect(page.locator(".findings .brief li")).to_have_count(
        sum(it.brief for it in case.findings().values())
    )
    idle(page)
    assert not [url for url in requested if "Plotly" in url]  # loading it would freeze the sliders

    test = open_test(page, "Regions", charts=2)
    expect(test.get_by_label("Regions are marked by")).to_have_count(0)
    test.get_by_role("button", name="QRS deleted").click()
    expect(page.locator("#reset")).to_be_enabled()
    assert scores(page) == pytest.approx(case.score(Probe(delete={"QRS"})).probabilities, abs=1e-4)
    expect(page.get_by_test_id("stMain")).to_have_js_property("scrollTop", 0)

    charts = {"Rate and intervals": 4, "Beat sequence": 1, "Attribution": 2, "Gain and noise": 1, "Leads": 3}
    for name, count in charts.items():
        open_test(page, name, count)
    expect(test).not_to_contain_text("Seed 1")
    page.locator("[class*=st-key-audit_advanced]").get_by_text("Advanced").click()
    expect(test.locator(".legend").first).to_contain_text("Seed 1")
    expect(test.locator("figure.result")).to_have_count(3)
    assert_fits(page, "findings")


def test_af_has_no_pr_and_the_next_exam_has_its_own_findings(viewer):
    page = viewer
    case = open_case(page, "AF")
    expect(finding(page, "AF")).to_contain_text(case.finding("AF").headline)
    test = open_test(page, "Regions", charts=2)
    expect(test.get_by_role("button", name="QRS deleted")).to_be_visible()
    expect(test.get_by_role("button", name="PR deleted")).to_have_count(0)
    choose(page, "Label", "First-degree AV block")
    expect(test.locator("article")).to_contain_text(case.finding("1dAVb").sentences[-1])
    open_test(page, "Rate and intervals", charts=4)

    open_case(page, "sinus")
    expect(page.locator(".findings .brief li")).to_have_count(len(case.labels))
    expect(page.locator(".findings article")).to_have_count(0)
