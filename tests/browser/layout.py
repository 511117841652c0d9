"""Find the controls and text of a screen that overlap or are cut off, at each width that it must work at."""

import os
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.driving import idle

WIDTHS_PX = (768, 1024, 1280)
HEIGHT_PX = 800
FIND_FAULTS = Path(__file__).with_name("layout.js").read_text("utf-8")
AT_REST = """async () => {
  const sizes = () => [...document.querySelectorAll(".stElementContainer, .js-plotly-plot svg")]
    .map((element) => JSON.stringify(element.getBoundingClientRect())).join();
  const before = sizes();
  await new Promise((resolve) => setTimeout(resolve, 150));
  await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  return sizes() === before;
}"""


def layout_faults(page, screen):
    """A sentence for each fault. With LYNX_SCREENSHOTS set to a folder, pictures of `screen` go there."""
    faults, size = [], page.viewport_size
    for width in WIDTHS_PX:
        page.set_viewport_size({"width": width, "height": HEIGHT_PX})
        idle(page)
        expect(page.get_by_test_id("stSkeleton")).to_have_count(0)  # a chart that is still loading
        while not page.evaluate(AT_REST):
            pass
        page.locator(".viewer[data-state=busy]").wait_for(state="detached")
        faults += [f"{screen} at {width} px: {fault}" for fault in page.evaluate(FIND_FAULTS)]
        if folder := os.environ.get("LYNX_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{screen}-{width}.png"))
    page.set_viewport_size(size)
    return faults


def assert_fits(page, screen):
    faults = layout_faults(page, screen)
    assert not faults, "\n".join(faults)
