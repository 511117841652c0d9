"""The main path in a second browser. Playwright cannot drive an ordinary Firefox, so Selenium does."""

import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from lynx import Probe, analyze
from lynx.readers import example_exam
from tests.browser.driving import PATIENCE_S

# `all` also looks into the components' shadow trees.
PRELUDE = """
const roots = [...document.querySelectorAll(".stBidiComponent div")].map((host) => host.shadowRoot);
const all = (css) => [document, ...roots.filter(Boolean)].flatMap((root) => [...root.querySelectorAll(css)]);
const settled = all(".viewer[data-state=settled]:not(.stale, .loading)").length;
const scores = Object.fromEntries(all(".score").map(({ dataset }) => [dataset.label, +dataset.probability]));
"""


@pytest.fixture
def firefox():
    if not (shutil.which("firefox") and shutil.which("geckodriver")):
        pytest.skip("needs firefox and geckodriver on PATH")
    options = webdriver.FirefoxOptions()
    options.add_argument("--headless")
    # Given a driver's path, Selenium downloads nothing.
    with webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver"))) as driver:
        yield driver


def test_an_exam_is_drawn_probed_audited_and_found_again_after_a_reload(firefox, server):
    def wait_for(expression):
        return WebDriverWait(firefox, PATIENCE_S, 0.1).until(
            lambda _: firefox.execute_script(f"{PRELUDE} return {expression};"), expression
        )

    case = analyze(example_exam())
    firefox.get(server.url)
    assert wait_for("settled && scores") == pytest.approx(case.score().probabilities, abs=1e-4)

    slider = wait_for("all('#heart_rate')[0]")
    slider.send_keys(webdriver.Keys.HOME)
    slowest = Probe(heart_rate=float(slider.get_property("value")))
    slowed = wait_for("settled && all('.viewer.simulated').length && scores")
    assert slowed == pytest.approx(case.score(slowest).probabilities, abs=1e-4)

    wait_for("all('.st-key-next_exam button')[0]").click()
    shown = "settled && all('#facts b')[0].textContent.startsWith('Synthetic')"
    wait_for(f"{shown} && all('.findings').length")
    firefox.refresh()
    wait_for(shown)
