"""The sheet and its controls, as a reader works them."""

import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from lynx import Exam, Probe, analyze
from lynx.model.checkpoint import SHIPPED
from lynx.report.words import caliper_reading
from lynx.simulator import teaching_cases
from tests.browser.driving import (
    PATIENCE_S,
    choose_exam,
    drag_slider,
    idle,
    marks_saved,
    save_csv,
    scores,
    settled,
    upload,
)

# The distance between the heavy grid lines, across and down, as the canvas has them.
GRID_PITCH = """canvas => {
  const { width, height } = canvas, { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
  const columns = Array(width).fill(0), rows = Array(height).fill(0);
  for (let k = 0; k < width * height; k++) {
    if (data[4 * k] < 190 || data[4 * k + 1] > data[4 * k] - 18 || data[4 * k + 1] > 190) continue;
    columns[k % width] += 1 / height;
    rows[Math.floor(k / width)] += 1 / width;
  }
  return [columns, rows].map((shares) => {
    const lines = [...shares.keys()].filter((k) => shares[k] > 0.35);
    const gaps = lines.slice(1).map((k, before) => k - lines[before]), least = Math.min(...gaps);
    const single = gaps.filter((gap) => gap < 1.5 * least);  // a trace can hide a line
    return single.reduce((sum, gap) => sum + gap) / single.length;
  });
}"""

# Whether the viewer has taken the window's new height, and has painted its canvas at that size.
FILLED = """([root, height]) => {
  const canvas = root.querySelector("canvas"), { bottom } = root.getBoundingClientRect();
  return Math.abs(height - 8 - bottom) < 2 && Math.abs(canvas.height - canvas.clientHeight) < 2;
}"""


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def pixels_per_mm(page):
    settled(page)
    across, down = page.locator(".stage canvas").evaluate(GRID_PITCH)
    assert across == pytest.approx(down, rel=0.02)
    return across / 5


def first_of(held, page):
    """The first request that a route has put aside. Routes run only while Playwright is waiting."""
    for _ in range(50 * PATIENCE_S):
        if not held:
            page.wait_for_timeout(20)
    return held[0]


def drag(page, start, by):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(start[0] + by[0], start[1] + by[1], steps=2)
    page.mouse.up()
    settled(page)


def test_the_sheet_fits_the_window_and_calipers_read_its_grid(viewer):
    page, canvas = viewer, viewer.locator(".stage canvas")
    for width, height in ((1920, 1080), (1280, 560), (1366, 768)):
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function(FILLED, arg=[page.locator(".viewer").element_handle(), height])
        settled(page)
        for part in (".toolbar", ".stage", ".probes", "[data-label=ST]", "#report"):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
        assert page.locator(".toolbar").bounding_box()["height"] < 40  # one row
    assert canvas.bounding_box()["width"] > 1000

    mm = pixels_per_mm(page)
    page.keyboard.press("c")
    drag(page, (300, 580), (25 * mm, -10 * mm))
    page.keyboard.press("m")
    settled(page)
    expect(page.locator("#caliper-tools")).to_be_visible()
    reading = re.search(
        r"Caliper on II: (\d+) ms +· +(\d+)/min +· +([\d.]+) mV", canvas.get_attribute("aria-label")
    )
    assert [float(number) for number in reading.groups()] == pytest.approx([1000, 60, 1], rel=0.02)
    expect(button(page, "March")).to_have_attribute("aria-pressed", "true")
    marks_saved(page)
    with page.expect_request("**/viewer/report") as asked:
        page.route("**/viewer/report", lambda route: route.abort())
        button(page, "Report PDF").click()
    expect(page.locator("#problem")).to_contain_text("No report was made")
    (caliper,) = asked.value.post_data_json["calipers"]
    assert reading[0].endswith("  ·  ".join(caliper_reading(caliper, calibrated=True)))

    for name in ("6×2", "Cabrera", "50", "20"):
        button(page, name).click()
    expect(page.locator("#caption")).to_have_text(re.compile("50 mm/s.*20 mm/mV.*0-5 s of 10 s.*Cabrera"))
    button(page, "Later part of the strip").click()
    expect(page.locator("#caption")).to_contain_text("5-10 s of 10 s")

    choose_exam(page, "Atrial fibrillation")
    expect(page.locator("#synthetic")).to_be_visible()
    assert "Caliper" not in canvas.get_attribute("aria-label")
    choose_exam(page, "a real ECG")
    expect(canvas).to_have_attribute("aria-label", re.compile(re.escape(reading[0])))


def test_a_drag_keeps_the_zoom_drops_stale_steps_and_ends_on_its_last_position(viewer):
    page, exam = viewer, teaching_cases()["RBBB"]
    choose_exam(page, exam.name)
    fitted = pixels_per_mm(page)
    page.keyboard.press("+")
    page.keyboard.press("g")
    expect(page.locator("#caption")).to_contain_text("0.5-40 Hz")
    zoomed, recorded = pixels_per_mm(page), scores(page)
    assert zoomed == pytest.approx(1.5 * fitted, rel=0.02)

    held, sent = [], []
    page.on("request", lambda request: request.url.endswith("/frame") and sent.append(request.post_data_json))
    page.route("**/viewer/frame", lambda route: held.append(route), times=1)
    page.locator("#heart_rate").evaluate(
        "s => { for (let k = 41; k <= 60; k++) { s.value = k; s.dispatchEvent(new Event('input')); } }"
    )
    first_of(held, page)
    expect(page.locator("#simulated")).to_be_hidden()  # the recording and its scores stay until the answer
    held[0].continue_()
    assert scores(page) == pytest.approx(analyze(exam).score(Probe(heart_rate=60)).probabilities, abs=1e-4)
    assert [request["probe"]["heart_rate"] for request in sent] == [41, 60]
    assert pixels_per_mm(page) == pytest.approx(zoomed, rel=0.02)

    page.get_by_label("Rate mode").select_option("preserve")
    drag_slider(page, "heart_rate", 180, steps=2)
    expect(page.locator("#problem")).to_contain_text("Not possible")
    assert set(scores(page).values()) == {None}
    page.keyboard.press("r")
    assert scores(page) == recorded
    expect(page.locator("#problem")).to_be_hidden()

    # A slow request of another kind holds nothing up, and its answer is not drawn on another graph.
    holding = True
    page.route("**/viewer/attribution", lambda route: held.append(route) if holding else route.continue_())
    with page.expect_request("**/viewer/attribution"):
        page.locator("[data-label=RBBB]").click()
    drag_slider(page, "qrs_ms", 100, steps=2)
    expect(page.locator("#simulated")).to_contain_text("QRS 100 ms")
    with page.expect_request("**/viewer/attribution"):
        held[1].continue_()
    expect(page.locator("#attribution-note")).to_have_text("computing…")
    holding = False
    for route in held[2:]:
        route.continue_()
    expect(page.locator("#attribution-note")).to_contain_text("not explained by nodes")

    page.mouse.click(600, 400)
    inspector = page.get_by_role("dialog")
    expect(inspector).to_contain_text("SIMULATED: QRS 100 ms")
    for part in (re.compile(r"\d+ edges"), re.compile(r"\d+ nodes"), "for the label", "Integrated Gradients"):
        expect(inspector).to_contain_text(part)


def test_failures_are_said_plainly_and_leave_no_score(viewer, tmp_path):
    page = viewer
    button(page, "Model").click()
    (tmp_path / "broken.safetensors").write_bytes(b"not weights")
    checkpoint = page.get_by_label("Checkpoint file")
    checkpoint.fill(str(tmp_path / "broken.safetensors"))
    checkpoint.press("Enter")
    expect(page.get_by_role("dialog").get_by_test_id("stAlert")).to_contain_text("broken.safetensors")
    idle(page)
    checkpoint.fill(str(shutil.copy(SHIPPED, tmp_path / "ward.safetensors")))
    checkpoint.press("Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()
    button(page, "Logits and seeds").click()
    expect(page.locator("#logits")).to_contain_text("Model ward")
    page.keyboard.press("Escape")

    page.route("**/viewer/frame", lambda route: route.abort())
    page.locator("#heart_rate").press("ArrowLeft")
    expect(page.locator("#problem")).to_have_text("The server cannot be reached.")
    page.unroute("**/viewer/frame")
    expect(page.locator("#simulated")).to_be_visible()  # asked again, unprompted

    noise = Exam(np.random.default_rng(0).normal(0, 0.2, (12, 2500)), 250)
    upload(page, [save_csv(noise, tmp_path / "noise.csv")])
    expect(page.locator("#refusal")).to_contain_text("This is not a negative result.")
    assert scores(page) == {}
    expect(page.locator("#heart_rate")).to_be_disabled()


def test_an_exam_that_arrives_while_the_viewer_is_loading_can_be_probed(page):
    """Streamlit then runs the first mount's clean-up, although the viewer stays on the page."""
    held = []
    page.route("**/viewer/static/main.js", lambda route: held.append(route))
    page.goto("/")
    first_of(held, page)
    page.locator(".st-key-next_exam button:visible").click()
    expect(page.get_by_role("combobox", name="Exam")).to_have_value(re.compile("^2/"))
    idle(page)
    first_of(held, page).continue_()
    settled(page, teaching_cases()["sinus"].name)
    intact = scores(page)
    page.get_by_role("group", name="Delete").get_by_role("button", name="QRS").click()
    assert scores(page) != intact
