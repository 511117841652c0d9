"""How soon findings follow the trace, and what the server's short switch interval gains a slider step.

python -m tests.benchmarks.findings [PATH...]
"""

import sys
import tempfile
import time
from itertools import count
from threading import Event, Thread

import numpy as np
from playwright.sync_api import sync_playwright

import lynx
from dashboard.startup import SWITCH_INTERVAL_S
from lynx.simulator import simulate
from tests.browser.driving import LAPTOP, PATIENCE_S, chromium, idle, settled, start_server

MOST_EXAMS = 18
STEPS = 15
NEXT_EXAM = """async () => {
  const viewer = [...document.querySelectorAll(".stBidiComponent div")]
    .map((host) => host.shadowRoot?.querySelector(".viewer")).find(Boolean);
  const name = () => viewer.querySelector("#facts b").textContent;
  const until = (holds) => new Promise((resolve) => {
    const look = () => (holds() ? resolve(performance.now()) : requestAnimationFrame(look));
    look();
  });
  const panel = () => document.querySelector("[class*=st-key-audit-]:has(.findings, .stAlert)")?.className;
  const [lastName, lastPanel] = [name(), panel()];
  document.querySelector(".st-key-next_exam button").click();
  const traced = await until(() => name() !== lastName && viewer.matches("[data-state=settled]:not(.stale)"));
  await until(() => panel() !== lastPanel);
  return (await until(panel)) - traced;
}"""


def findings_after_trace_ms(paths):
    """For each exam of the list but the first, which must all be ones that can be scored."""
    with (
        tempfile.TemporaryDirectory() as folder,
        start_server(folder, *paths) as server,
        sync_playwright() as playwright,
    ):
        page = playwright.chromium.launch(executable_path=chromium()).new_page(viewport=LAPTOP)
        page.set_default_timeout(1000 * PATIENCE_S)
        page.goto(server.url)
        settled(page)
        page.locator(".findings").wait_for()
        times_ms = []
        while len(times_ms) < (MOST_EXAMS if paths else 7):
            idle(page)
            if page.locator(".st-key-next_exam button").first.is_disabled():
                break
            times_ms.append(page.evaluate(NEXT_EXAM))
        return times_ms


def step_beside_other_work_ms(interval_s):
    """The server's part of a step, while another thread runs Python, as a page's script or a PDF does."""
    case, done, times_ms = lynx.analyze(simulate().exam), Event(), []
    case.view(lynx.Probe(heart_rate=59))
    before = sys.getswitchinterval()
    sys.setswitchinterval(interval_s)
    Thread(target=lambda: any(done.is_set() for _ in count())).start()
    for rate in range(60, 60 + STEPS):
        started = time.perf_counter()
        case.view(lynx.Probe(heart_rate=rate))
        times_ms.append(1000 * (time.perf_counter() - started))
    done.set()
    sys.setswitchinterval(before)
    return np.median(times_ms)


if __name__ == "__main__":
    for interval_s in (sys.getswitchinterval(), SWITCH_INTERVAL_S):
        step_ms = step_beside_other_work_ms(interval_s)
        print(f"Switch interval {1000 * interval_s:g} ms: a step takes {step_ms:.0f} ms")
    times_ms = findings_after_trace_ms(sys.argv[1:])
    print(f"Findings after the trace: median {np.median(times_ms):.0f} ms, at most {max(times_ms):.0f} ms")
