"""The sheet and its controls, as a reader works them."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from lynx import Exam, Probe, analyze
from lynx.model.checkpoint import SHIPPED
from lynx.sheet import caliper_reading
from lynx.simulator import simulate, teaching_cases
from tests.browser.driving import (
    PATIENCE_S,
    calls,
    choose_exam,
    drag_slider,
    idle,
    marks_saved,
    save_csv,
    scores,
    settled,
    upload,
    use_model,
)
from tests.browser.layout import assert_fits
from tests.model.made_up import write_model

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
  const canvas = root.querySelector("#sheet"), { bottom } = root.getBoundingClientRect();
  return Math.abs(height - 8 - bottom) < 2 && Math.abs(canvas.height - canvas.clientHeight) < 2;
}"""


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def pixels_per_mm(page):
    settled(page)
    across, down = page.locator("#sheet").evaluate(GRID_PITCH)
    assert across == pytest.approx(down, rel=0.02)
    return across / 5


def tile(page, name):
    settled(page)
    return page.locator(f"[data-measurement='{name}'] b")


def on_strip(page, seconds):
    """A point on the baseline of a fitted sheet's rhythm strip."""
    box = page.locator("#sheet").bounding_box()
    mm = pixels_per_mm(page)
    return box["x"] + box["width"] / 2 + (10 + 25 * seconds - 130) * mm, box["y"] + 0.87 * box["height"]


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
    page, canvas = viewer, viewer.locator("#sheet")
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


def test_calipers_give_a_rate_only_for_a_cycle_and_stay_with_their_probe_and_lead(viewer):
    page, sheet = viewer, viewer.locator("#sheet")
    exam = teaching_cases()["1dAVb"]
    choose_exam(page, exam.name)
    first, second = analyze(exam).waves["II"][2:4]
    page.keyboard.press("c")
    for start_s, end_s in ((first.p_onset, first.qrs_onset), (second.r, 2 * second.r - first.r)):
        start, end = on_strip(page, start_s), on_strip(page, end_s)
        drag(page, start, (end[0] - start[0], 0))
    _, pr, rr = sheet.get_attribute("aria-label").split(". ")
    assert "/min" not in pr and "/min" in rr

    # The keys work after a click on a slider, and on a layout without Latin letters.
    drag_slider(page, "heart_rate", 50, steps=2)
    assert "Caliper" not in sheet.get_attribute("aria-label")
    drag(page, on_strip(page, 1), (60, 0))
    expect(button(page, "Pin")).to_have_attribute("aria-pressed", "true")
    page.locator("#heart_rate").dispatch_event("keydown", {"key": "к", "code": "KeyR"})
    expect(page.locator("#simulated")).to_be_hidden()
    button(page, "12×1").click()
    settled(page)
    drag(
        page,
        (on_strip(page, 8)[0], sheet.bounding_box()["y"] + 0.53 * sheet.bounding_box()["height"]),
        (20, 0),
    )
    button(page, "3×4").click()
    marks_saved(page)

    page.reload()
    settled(page, exam.name)
    for entry, shown in (("V1: ", "Caliper on V1"), ("simulated", "Caliper on II")):
        button(page, "4 calipers").click()
        page.locator("#caliper-list li", has_text=entry).get_by_role("button").first.click()
        settled(page)
        expect(page.get_by_label("Rhythm strip")).to_have_value("V1")
        assert shown in sheet.get_attribute("aria-label")
    expect(page.locator("#simulated")).to_contain_text("50 beats/min")


def test_a_reader_corrects_a_boundary_and_a_beat_undoes_it_and_compares_two_exams(viewer):
    page, exam, other = viewer, teaching_cases()["1dAVb"], teaching_cases()["LBBB"]
    choose_exam(page, exam.name)
    measured, recorded = analyze(exam).measurements, scores(page)
    page.keyboard.press("b")
    settled(page)
    p_onset, qrs_onset = (
        page.get_by_role("slider", name=name).bounding_box() for name in ("P onset", "QRS onset")
    )
    drag(page, (p_onset["x"] + 12, p_onset["y"] + 150), ((qrs_onset["x"] - p_onset["x"]) / 2, 0))
    assert int(tile(page, "PR").inner_text()) == pytest.approx(measured.pr_ms / 2, abs=4)
    expect(page.locator("[data-label='1dAVb'] .remark")).to_be_visible()
    expect(page.locator("#corrected")).to_contain_text("P onset")

    page.get_by_role("button", name="Beat 5").click()
    page.get_by_role("button", name="Remove: not a beat").click()
    assert int(tile(page, "Rate").inner_text()) < measured.heart_rate_bpm - 3 and scores(page) != recorded
    page.keyboard.press("z")
    expect(tile(page, "Rate")).to_have_text(f"{measured.heart_rate_bpm:.0f}")
    marks_saved(page)
    page.reload()
    settled(page, exam.name)
    expect(page.locator("[data-measurement=PR]")).to_have_class("corrected")

    page.get_by_role("button", name="Median beats").click()
    page.get_by_role("button", name="Compare with").click()
    page.get_by_label("Part of the exam's name").fill("left bundle")
    page.locator("#others").get_by_role("button", name=other.name).click()
    expect(page.locator("[data-measurement=QRS]")).to_contain_text(
        f"other {analyze(other).measurements.qrs_ms:.0f}"
    )
    expect(page.locator(".score.called")).to_have_count(2)
    assert_fits(page, "median-beats")
    button(page, "Remove all corrections").click()
    expect(tile(page, "PR")).to_have_text(f"{measured.pr_ms:.0f}")


def test_an_alert_stands_first_and_the_sheet_works_by_touch_in_a_narrow_window(new_page, tmp_path):
    page = new_page(has_touch=True)
    page.goto("/")
    settled(page)
    upload(
        page, [save_csv(simulate(rhythm="complete_block", heart_rate_bpm=38).exam, tmp_path / "block.csv")]
    )
    alert = page.locator("[data-alert=av_block]")
    assert alert.bounding_box()["y"] < page.locator(".toolbar").bounding_box()["y"]
    assert calls(page) == []
    assert_fits(page, "alert")

    page.set_viewport_size({"width": 768, "height": 1024})
    for part in ("#alerts", "#sheet", "#scores", "#heart_rate"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    page.set_viewport_size({"width": 390, "height": 1400})
    for slider in page.locator(".slider input").all():
        expect(slider).to_be_in_viewport(ratio=1)
    settled(page)
    box, touch = page.locator("#sheet").bounding_box(), page.context.new_cdp_session(page)
    for kind, apart in (("touchStart", 20), ("touchMove", 50), ("touchMove", 80), ("touchEnd", 0)):
        fingers = [{"x": 195 + side * apart, "y": box["y"] + 100} for side in (-1, 1) if apart]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    expect(button(page, "Zoom out")).to_be_enabled()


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

    button(page, "Advanced").click()
    page.get_by_label("Rate mode").select_option("preserve")
    page.keyboard.press("Escape")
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


def test_a_waveform_model_gets_a_map_and_a_normal_wave_and_moves_beside_a_second_model(viewer, tmp_path):
    page, exam = viewer, teaching_cases()["LBBB"]
    choose_exam(page, exam.name)
    use_model(page, path := write_model(tmp_path))
    expect(page.locator("#columns")).to_contain_text("two-labels")
    expect(button(page, "Graph")).to_be_hidden()
    page.locator("[data-label=LARGE]").click()
    expect(page.locator("#attribution-note")).to_contain_text("logits")
    assert_fits(page, "waveform-model")

    use_model(page, SHIPPED, "second")
    page.get_by_role("group", name="Make normal").get_by_role("button", name="QRS").click()
    expected = [analyze(exam, model).score(Probe(normal={"QRS"})).probabilities for model in (path, SHIPPED)]
    assert scores(page) == pytest.approx(expected[0] | expected[1], abs=1e-4)
    page.locator("[data-label=LBBB]").click()
    expect(page.locator("#attribution-note")).to_contain_text("nodes")
    assert_fits(page, "two-models")


def test_failures_are_said_plainly_and_leave_no_score(viewer, tmp_path):
    page = viewer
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
