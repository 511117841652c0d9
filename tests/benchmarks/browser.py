"""The dashboard in Chromium: slider steps beside the stock page, several readers, sessions, start and memory.

Each wait is timed in the page, from the key or click to the frame after the one that shows the result.
Our page shows 12x1 with the graph on and steps up from the exam's own rate, so that every edge is drawn.
The stock page, which can only lengthen diastole, steps up to that rate.
"""

import os
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import psutil
from playwright.sync_api import sync_playwright

import lynx
from dashboard.cases import KEPT_CASES
from lynx.cohort.markdown import markdown_table
from lynx.model.loading import load_model
from lynx.probes.edited import Edited
from lynx.review.session import Candidate
from lynx.waves.tracing import Tracing
from tests.browser.driving import LAPTOP, PATIENCE_S, chromium, idle, settled, start_server
from tests.browser.reading import arrive, at, audited, button, store_of
from tests.model.made_up import onnx_model, write_model
from tests.review.helpers import MAKER, large_session

SLOW_PASS_MS = 25
STOCK_START_BPM, STOCK_RANGE_BPM = 55, (40, 130)

TIMER = """
window.part = (selector) =>
  [document, ...[...document.querySelectorAll(".stBidiComponent div")].map((host) => host.shadowRoot)]
    .map((root) => root?.querySelector(selector)).find(Boolean);
window.ourRate = () => Math.round(parseFloat(part(".viewer.simulated #simulated span")?.textContent));
window.stockRate = () => parseInt(document.querySelector(".gtitle")?.textContent);
window.painted = () => part(".viewer[data-state=settled]:not(.stale)");
window.timeUntil = (holds, start) => new Promise((resolve, reject) => {
  const look = () => {
    if (holds()) requestAnimationFrame(() => resolve(performance.now() - start));
    else if (performance.now() - start > 30000) reject(new Error(`waited in vain for ${holds}`));
    else requestAnimationFrame(look);
  };
  look();
});
window.arm = (holds) => {
  window.timing = new Promise((resolve, reject) => {
    const inputs = new AbortController();
    setTimeout(() => reject(new Error("no key and no click came")), 60000);
    const start = ({ timeStamp }) => {
      inputs.abort();
      resolve(timeUntil(holds, timeStamp));
    };
    for (const type of ["keydown", "click"])
      addEventListener(type, start, { capture: true, signal: inputs.signal });
  });
};
"""
# The audit has scored some whole rates already. Asking for 0.4 less leaves no answer cached.
OFF_THE_CACHE = "s => { Object.defineProperty(s, 'valueAsNumber', { get: () => Number(s.value) - 0.4 }); }"
# One process cannot press keys in several pages at once, so each page moves its own slider.
KEEP_STEPPING = """
steps => { window.timing = (async () => {
  const slider = part("#heart_rate"), times = [];
  while (times.length < steps) {
    const start = performance.now();
    slider.stepUp();
    slider.dispatchEvent(new Event("input"));
    times.push(await timeUntil(() => ourRate() === Number(slider.value), start));
  }
  return times;
})(); }
"""


class Counts(NamedTuple):
    steps: int = 20
    steps_during_audit: int = 5
    stock_steps: int = 3
    cold_starts: int = 3
    exams_opened: int = 500
    worklists: tuple[int, ...] = (200, 2000)


FULL = Counts()


def run(records_by_kind, folder_of_exams, counts=FULL):
    """Print the figures for the first WFDB header of each kind. LYNX_BASELINE holds the stock page."""
    records = {kind: paths[0].resolve() for kind, paths in records_by_kind.items()}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium())
        _table(
            ["Exam", "During the audit, ms", "Ours, ms", "Stock, ms", "Ratio"],
            steps(browser, records, counts),
        )
        waits = {f"Step, {len(records)} readers at once": readers_at_once(browser, records.values(), counts)}
        waits |= slow_model(browser, next(iter(records.values())), counts)
        waits |= session(browser, [path for paths in records_by_kind.values() for path in paths])
        starts = [cold_start(browser) for _ in range(counts.cold_starts)]
        waits["Command to first trace"], waits["Command to first scores"] = zip(*starts, strict=True)
        _table(["Wait", "ms"], ([name, _spread(times_ms)] for name, times_ms in waits.items()))
        _table(["Worklist", "Opening, ms", "Server, MB"], worklists(browser, counts))
        _table(
            ["Exams opened", "First, MB", "Last, MB", "Highest, MB"],
            [memory(browser, folder_of_exams, counts)],
        )


def steps(browser, records, counts):
    """A row for each kind of exam, then one for all of them."""
    times_ms = {}
    for kind, record in records.items():
        with _serving(browser, record) as (_, visit):
            page = _with_graph(visit())
            slider = page.locator("#heart_rate")
            own_bpm = int(slider.input_value())
            early = _step_up(page, slider, "ourRate", counts.steps_during_audit)
            audited(page)
            ours = _step_up(page, slider, "ourRate", counts.steps)
        times_ms[kind] = early, ours, _stock_steps(browser, record, own_bpm, counts.stock_steps)
    times_ms["all"] = [np.concatenate(side) for side in zip(*times_ms.values(), strict=True)]
    for kind, (early, ours, stock) in times_ms.items():
        yield [kind, *map(_spread, (early, ours, stock)), f"{np.median(stock) / np.median(ours):.1f}"]


def _stock_steps(browser, record, own_bpm, count):
    command = ["streamlit", "run", str(Path(os.environ["LYNX_BASELINE"]) / "stock_page.py"), "--"]
    low, high = STOCK_RANGE_BPM
    with _serving(browser, record, command=command) as (_, visit):
        page = visit()
        page.wait_for_function(f"stockRate() === {STOCK_START_BPM}")
        # One click on the track: each key would queue a redraw of seconds.
        slider, track = page.get_by_role("slider"), page.get_by_test_id("stSlider").bounding_box()
        share = (np.clip(own_bpm - count, low + 1, high - count - 1) - low) / (high - low)
        thumb = slider.bounding_box()
        page.mouse.click(track["x"] + share * track["width"], thumb["y"] + thumb["height"] / 2)
        page.wait_for_function(f"stockRate() === {slider.input_value()}")
        idle(page)
        return _step_up(page, slider, "stockRate", count)


def readers_at_once(browser, records, counts):
    """One reader for each record, all stepping without a pause, with their browsers on this machine."""
    with _serving(browser, *records) as (_, visit):
        pages = [_with_graph(visit()) for _ in records]
        for index, page in enumerate(pages):
            for _ in range(index):
                _next_exam(page)
        for page in pages:
            audited(page)
        for page in pages:
            page.evaluate(KEEP_STEPPING, counts.steps)
        return [ms for page in pages for ms in page.evaluate("timing")]


def slow_model(browser, record, counts):
    """Steps on the usual sheet, with our own model and with an ONNX file that takes 25 ms a pass."""
    waits, exam = {}, lynx.read(record)
    with tempfile.TemporaryDirectory() as folder:
        rounds = round(10 * SLOW_PASS_MS / np.median(_passes_ms(_slowed(folder, 10), exam)))
        slow = _slowed(folder, max(1, rounds))
        waits["One pass of the slow model"] = _passes_ms(slow, exam)
        for name, args in (("our model", ()), ("the slow model", ("--model", slow))):
            with _serving(browser, record, *args) as (_, visit):
                page = visit()
                audited(page)
                (slider := page.locator("#heart_rate")).evaluate(OFF_THE_CACHE)
                waits[f"Step in 3x4, {name}"] = _step_up(page, slider, "ourRate", counts.steps)
    return waits


def _slowed(folder, rounds):
    """The made-up model behind so many rounds of work."""
    work = """
        t{k} = Transpose<perm = [0, 2, 1]>(x{k})
        m{k} = MatMul(t{k}, x{k})
        s{k} = Softmax(m{k})
        n{k} = MatMul(x{k}, s{k})
        x{next} = Max(x{k}, n{k})
    """
    steps = "".join(work.format(k=k, next=k + 1) for k in range(rounds))
    path = write_model(folder, name=f"slow-{rounds}")
    onnx.save(
        onnx_model(first=f"x0 = Identity(ecg) {steps} x = Identity(x{rounds})"), path.with_suffix(".onnx")
    )
    return path


def _passes_ms(path, exam):
    model, times_ms = load_model(path), []
    for _ in range(10):
        start = time.perf_counter()
        model.logits([Edited(Tracing(exam))])
        times_ms.append(1000 * (time.perf_counter() - start))
    return times_ms


def session(browser, records):
    """A blind session, whose reader signs each exam as soon as its audit is there."""
    reveals, advances = [], []
    with _serving(browser) as (server, visit):
        candidates = [Candidate(record.name, exam=lynx.read(record)) for record in records]
        made = store_of(server).create_session("Timed", MAKER, candidates, blind=True)
        page = visit()
        arrive(page, MAKER.name, f"/sessions?session={made.id}&exam=1")

        def enter_until(number, stage):
            shown = f"part('.form[data-exam=\"{number}\"][data-stage={stage}]') && painted()"
            return _timed(page, lambda: page.keyboard.press("Enter"), shown)

        for number in range(1, len(records)):
            at(page, number, "blind")
            page.wait_for_timeout(1000)  # the least that a first read takes
            reveals.append(enter_until(number, "open"))
            at(page, number, "open")
            _await_any_audit(page)
            advances.append(enter_until(number + 1, "blind"))
    return {"First read to the model's scores": reveals, "Signing to the next exam's trace": advances}


def cold_start(browser):
    start = time.perf_counter()
    with _serving(browser) as (_, visit):
        page = visit()
        page.wait_for_function("painted()")
        trace_ms = 1000 * (time.perf_counter() - start)
        page.wait_for_function("painted() && part('.score')")
        return trace_ms, 1000 * (time.perf_counter() - start)


def worklists(browser, counts):
    """The first and smallest loads the page's code, which the others then do not pay for."""
    with _serving(browser) as (server, visit):
        sessions = {
            n: large_session(store_of(server), load_model().sha256, n) for n in (20, *counts.worklists)
        }
        page = visit()
        arrive(page, MAKER.name)
        for count, made in sessions.items():
            opener = page.locator(f".st-key-open_{made.id} button")
            opener.wait_for()
            idle(page)
            listed = (
                f"document.body.textContent.includes('Showing {count:,} ') && part('.stDataFrame canvas')"
            )
            yield [
                f"{count:,} exams" + ", with the page's code" * (count not in counts.worklists),
                f"{_timed(page, opener.click, listed):.0f}",
                f"{_resident_mb(server):.0f}",
            ]
            button(page, "Sessions").click()


def memory(browser, folder_of_exams, counts):
    """Each exam is opened and probed. Those that the server still holds at the end are audited too."""
    with _serving(browser, Path(folder_of_exams).resolve()) as (server, visit):
        page = _with_graph(visit())
        sizes_mb = [_resident_mb(server)]
        for left in range(counts.exams_opened - 1, 0, -1):
            _next_exam(page)
            if page.locator("#heart_rate").is_enabled():
                page.locator("#heart_rate").press("ArrowLeft")
                settled(page)
            if left <= KEPT_CASES:
                _await_any_audit(page)
            sizes_mb.append(_resident_mb(server))
    return [str(len(sizes_mb)), *(f"{mb:.0f}" for mb in (sizes_mb[0], sizes_mb[-1], max(sizes_mb)))]


@contextmanager
def _serving(browser, *args, command=None):
    """A new server, and a function that opens it in a new tab."""
    pages = []

    def visit():
        pages.append(page := browser.new_page(viewport=LAPTOP, base_url=server.url))
        page.set_default_timeout(1000 * PATIENCE_S / 2)
        page.add_init_script(TIMER)
        page.goto("/")
        return page

    with tempfile.TemporaryDirectory() as folder, start_server(folder, *args, command=command) as server:
        yield server, visit
        for page in pages:
            page.close()


def _with_graph(page):
    settled(page)
    for name in ("12×1", "Graph"):
        page.get_by_role("button", name=name, exact=True).click()
    settled(page)
    page.locator("#heart_rate").evaluate(OFF_THE_CACHE)
    return page


def _timed(page, act, shown):
    page.evaluate("new Promise((go) => requestIdleCallback(go, { timeout: 5000 }))")  # the last step is over
    page.evaluate(f"arm(() => {shown})")
    act()
    return page.evaluate("timing")


def _step_up(page, slider, shown, count):
    slider.focus()
    rates = int(slider.input_value()) + np.arange(1, count + 1)
    return [
        _timed(page, lambda: page.keyboard.press("ArrowRight"), f"{shown}() === {rate}") for rate in rates
    ]


def _next_exam(page):
    page.evaluate("window.before = part('#facts b').textContent")
    page.locator(".st-key-next_exam button:visible").click()
    page.wait_for_function("painted() && part('#facts b').textContent !== before")


def _await_any_audit(page):
    if page.locator("#refusal").is_hidden():
        audited(page)


def _resident_mb(server):
    return psutil.Process(server.process.pid).memory_info().rss / 1e6


def _spread(times_ms):
    return "{:.0f} (p95 {:.0f})".format(*np.percentile(times_ms, [50, 95]))


def _table(header, rows):
    print(markdown_table(header, list(rows)), end="\n\n", flush=True)
