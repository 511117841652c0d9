"""The dashboard in Chromium: a slider step to its repaint, beside the stock page; several readers; memory.

    python -m tests.benchmarks.slider RECORD.hea... [--readers 5] [--memory FOLDER]

The stock page is looked for in the folder that LYNX_BASELINE names. Both pages are stepped by the arrow
key from the exam's own rate upwards, and ours shows 12x1 with the graph on, so every edge is drawn. A
step is timed in the page, from the key to the frame after the one that shows it.
"""

import argparse
import json
import os
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from tests.browser.driving import LAPTOP, PATIENCE_S, chromium, settled, start_server

EARLY_STEPS = 5
STOCK_START_BPM, STOCK_RANGE_BPM = 55, (40, 130)

# `shown` reads the rate that the page's drawing belongs to.
TIMER = """
window.timeStep = (shown, wanted, start) => new Promise((resolve, reject) => {
  setTimeout(() => reject(new Error(`waited for ${wanted}, and the page shows ${shown()}`)), 20000);
  const look = () => {
    if (shown() !== wanted) requestAnimationFrame(look);
    else requestAnimationFrame(() => resolve(performance.now() - start));
  };
  look();
});
window.ourRate = () => Math.round(parseFloat(ours.querySelector("#simulated span").textContent));
window.stockRate = () => parseInt(document.querySelector(".gtitle")?.textContent);
window.arm = (shown, wanted) => {
  window.step = new Promise((resolve) => {
    const start = (key) => resolve(timeStep(shown, wanted, key.timeStamp));
    addEventListener("keydown", start, { once: true, capture: true });
  });
};
"""
# The audit has scored some whole rates already. Asking for 0.4 less leaves no answer cached.
OFF_THE_CACHE = """
root => {
  window.ours = root;
  const slider = root.querySelector("#heart_rate");
  Object.defineProperty(slider, "valueAsNumber", { get: () => Number(slider.value) - 0.4 });
}
"""
# One process cannot press keys in several pages at once, so each page moves its own slider.
KEEP_STEPPING = """
steps => { window.stepping = (async () => {
  const slider = ours.querySelector("#heart_rate"), times = [];
  while (times.length < steps) {
    const start = performance.now();
    slider.stepUp();
    slider.dispatchEvent(new Event("input"));
    times.push(await timeStep(ourRate, Number(slider.value), start));
  }
  return times;
})(); }
"""


@contextmanager
def _chromium():
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        yield playwright.chromium.launch(executable_path=chromium()), Path(folder)


def _visit(browser, server):
    page = browser.new_page(viewport=LAPTOP)
    page.set_default_timeout(1000 * PATIENCE_S)
    page.add_init_script(TIMER)
    page.goto(server.url)
    return page


def _our_page(browser, server):
    page = _visit(browser, server)
    settled(page)
    page.get_by_role("button", name="12×1").click()
    page.get_by_role("button", name="Graph", exact=True).click()
    settled(page)
    page.locator(".viewer").evaluate(OFF_THE_CACHE)
    return page


def _await_audit(page):
    page.locator("[class*=st-key-audit_test-]").wait_for()  # the last thing that it draws
    page.locator("[data-test-script-state=notRunning]").wait_for()


def _step_through(page, slider, shown, rates):
    slider.focus()
    times_ms = []
    for rate in rates:
        page.evaluate(f"rate => arm({shown}, rate)", rate)
        page.keyboard.press("ArrowRight")
        times_ms.append(page.evaluate("window.step"))
    return times_ms


def _summary(times_ms):
    return {"median_ms": float(np.median(times_ms)), "p95_ms": float(np.percentile(times_ms, 95))}


def _stock_steps(browser, folder, record, start_bpm, steps):
    command = ["streamlit", "run", str(Path(os.environ["LYNX_BASELINE"]) / "stock_page.py"), "--"]
    start_bpm = int(np.clip(start_bpm, STOCK_RANGE_BPM[0], STOCK_RANGE_BPM[1] - steps))
    with start_server(folder, record, command=command) as server, _visit(browser, server) as page:
        page.wait_for_function(f"stockRate() === {STOCK_START_BPM}")
        slider = page.get_by_role("slider")
        for _ in range(abs(start_bpm - STOCK_START_BPM)):
            slider.press("ArrowRight" if start_bpm > STOCK_START_BPM else "ArrowLeft")
        page.wait_for_function(f"stockRate() === {start_bpm}")
        return _step_through(page, slider, "stockRate", range(start_bpm + 1, start_bpm + 1 + steps))


def slider_steps(records, steps=20, stock_steps=5):
    """Median and 95th percentile over all `records` (WFDB headers), for "ours" and, if found, "stock".

    "ours_during_audit" has the first steps, taken while the audit below the sheet is still being made.
    """
    times_ms = {"ours": [], "ours_during_audit": [], "stock": []}
    with _chromium() as (browser, folder):
        for record in (Path(record).resolve() for record in records):
            with start_server(folder, record) as server, _our_page(browser, server) as page:
                slider = page.locator("#heart_rate")
                start_bpm, top_bpm = int(slider.input_value()), int(slider.get_attribute("max"))
                rates = range(start_bpm + 1, top_bpm + 1)
                page.locator("[class*=st-key-audit]").first.wait_for(state="attached")
                times_ms["ours_during_audit"] += _step_through(page, slider, "ourRate", rates[:EARLY_STEPS])
                _await_audit(page)
                times_ms["ours"] += _step_through(page, slider, "ourRate", rates[EARLY_STEPS:][:steps])
            if stock_steps and os.environ.get("LYNX_BASELINE"):
                times_ms["stock"] += _stock_steps(browser, folder, record, start_bpm, stock_steps)
    return {name: _summary(times) for name, times in times_ms.items() if times}


def readers_at_once(records, steps=20):
    """One reader for each of `records`, all stepping without a pause, with their browsers on this machine."""
    with (
        _chromium() as (browser, folder),
        start_server(folder, *(Path(r).resolve() for r in records)) as server,
    ):
        pages = [_our_page(browser, server) for _ in records]
        for index, page in enumerate(pages):
            for _ in range(index):
                _next_exam(page)
        for page in pages:
            _await_audit(page)
        for page in pages:
            page.evaluate(KEEP_STEPPING, steps)
        return _summary([ms for page in pages for ms in page.evaluate("window.stepping")])


def memory_after(folder_of_exams, exams=500):
    """The server's resident memory in MB, after the first exam and after each has been opened and probed."""
    with _chromium() as (browser, folder), start_server(folder, Path(folder_of_exams).resolve()) as server:
        page, process = _our_page(browser, server), psutil.Process(server.process.pid)
        resident_mb = [process.memory_info().rss / 1e6]
        for _ in range(exams - 1):
            _next_exam(page)
            if page.locator("#heart_rate").is_enabled():
                page.locator("#heart_rate").press("ArrowLeft")
                settled(page)
            resident_mb.append(process.memory_info().rss / 1e6)
        return {"first_mb": resident_mb[0], "last_mb": resident_mb[-1], "highest_mb": max(resident_mb)}


def cold_start_s():
    """From the command to the first painted trace."""
    with _chromium() as (browser, folder):
        start = time.perf_counter()
        with start_server(folder) as server:
            settled(_visit(browser, server))
            return time.perf_counter() - start


def _next_exam(page):
    name = page.locator("#facts b").text_content()
    page.locator(".st-key-next_exam button:visible").click()
    page.wait_for_function("name => ours.querySelector('#facts b').textContent !== name", arg=name)
    settled(page)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("records", nargs="+", type=Path)
    parser.add_argument("--readers", type=int, help="also step this many of the records at once")
    parser.add_argument("--memory", type=Path, metavar="FOLDER", help="also open 500 exams of this folder")
    args = parser.parse_args()
    results = {"slider": slider_steps(args.records), "cold_start_s": cold_start_s()}
    if args.readers:
        results["readers"] = readers_at_once(args.records[: args.readers])
    if args.memory:
        results["memory"] = memory_after(args.memory)
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
