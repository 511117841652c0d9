"""Start the dashboard and work its viewer, for the browser tests, the benchmark and the screenshots."""

import os
import random
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import numpy as np
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

from lynx import LEADS

ROOT = Path(__file__).resolve().parents[2]
LAPTOP = {"width": 1366, "height": 768}
PATIENCE_S = 120  # a first start compiles kernels
LOGS = {}  # of every server that has been started: how many bytes of each have been dealt with


@dataclass
class Server:
    url: str
    data_dir: Path
    log: Path
    process: subprocess.Popen


def chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


def free_port():
    """Below the ports of outgoing connections, any of which could take it before the server does."""
    for port in random.SystemRandom().sample(range(20_000, 30_000), 100):
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port
    raise RuntimeError("No port is free.")


@contextmanager
def start_server(folder, *args, env=None, port=None, command=None):
    """`lynx-dashboard ARGS` (or a Streamlit `command`) on loopback, working and saving in `folder`."""
    port = port or free_port()
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    environment = {
        **os.environ,
        "STREAMLIT_LOGGER_ENABLE_RICH": "false",
        "PYTHONPATH": str(ROOT),
        "LYNX_DATA_DIR": "",
        "XDG_DATA_HOME": str(folder / "data"),
        "XDG_CACHE_HOME": str(folder / "cache"),
        "STREAMLIT_SERVER_ADDRESS": "127.0.0.1",
        "STREAMLIT_SERVER_PORT": str(port),
        "STREAMLIT_SERVER_HEADLESS": "true",
        "STREAMLIT_BROWSER_GATHER_USAGE_STATS": "false",
        **(env or {}),
    }
    line = [sys.executable, "-m", *(command or ["dashboard.launch"]), *map(str, args)]
    log = folder / "server.log"
    LOGS.setdefault(log, 0)
    with log.open("ab") as output:
        process = subprocess.Popen(line, cwd=folder, env=environment, stdout=output, stderr=output)
    server = Server(f"http://127.0.0.1:{port}", folder / "data", log, process)
    try:
        _await_health(server)
        yield server
    finally:
        process.kill()
        process.wait()


def _await_health(server):
    deadline = time.monotonic() + PATIENCE_S
    while server.process.poll() is None and time.monotonic() < deadline:
        try:
            httpx.get(f"{server.url}/_stcore/health", trust_env=False)
        except httpx.TransportError:
            time.sleep(0.1)
        else:
            return
    raise RuntimeError(f"The dashboard did not start:\n{server.log.read_text()}")


def tracebacks():
    """What each server has logged since `forget_logs`, from the line before its first traceback."""
    texts = (log.read_bytes()[read:].decode(errors="replace") for log, read in LOGS.items() if log.exists())
    found = (re.search(r"^(.*\n)?.*Traceback(?s:.*)", text, re.MULTILINE) for text in texts)
    return "".join(f"\nThe server logged:\n{match[0]}" for match in found if match)


def forget_logs():
    LOGS.update({log: log.stat().st_size for log in LOGS if log.exists()})


def idle(page):
    """Wait for the end of the script's run, after which nothing moves. Wait for a sign of that run first."""
    page.locator("[data-test-script-state=notRunning]").wait_for()


def settled(page, name=None):
    """Wait until the viewer has painted its last request, of an exam with `name` in its name."""
    if name:
        page.locator("#facts b", has_text=name).wait_for()
    page.locator(".viewer[data-state=settled]:not(.stale, .loading)").wait_for()


def marks_saved(page):
    page.locator("html:not([data-unsaved-marks])").wait_for(state="attached")


def scores(page):
    """The probabilities beside the trace, by label; None where a score is withheld."""
    settled(page)
    script = "rows => rows.map(row => [row.dataset.label, JSON.parse(row.dataset.probability)])"
    return dict(page.locator(".score").evaluate_all(script))


def calls(page):
    settled(page)
    return page.locator(".score.called").evaluate_all("rows => rows.map(row => row.dataset.label)")


def choose_exam(page, name):
    """Pick from the header's list the first exam with `name` in its name."""
    page.get_by_role("combobox", name="Exam").click()
    page.get_by_role("combobox", name="Exam").fill(name)
    page.get_by_role("option").filter(has_text=name).first.click()
    settled(page, name)


def choose(within, name, option):
    """Pick from one of Streamlit's lists, on a page or in a dialog."""
    box = within.get_by_role("combobox", name=name, exact=True)
    idle(box.page)
    wanted = box.page.get_by_role("option").filter(has_text=option).first
    box.click()
    for _ in range(PATIENCE_S):
        with suppress(PlaywrightTimeout):
            return wanted.click(timeout=1000)
        box.press("ArrowDown")  # the scroll that brought the list into view has closed it again
    raise AssertionError(f"{name} does not offer {option}")


def finding(page, label, model=0):
    return page.locator(f".st-key-audit_findings_{model} [data-finding='{label}']")


def open_test(page, name, charts):
    """One of the tests under the findings, once its charts are drawn."""
    idle(page)
    page.locator("[class*=st-key-audit_test-]").get_by_text(name).click()
    test = page.locator(".st-key-audit_test")
    expect(test.locator(".js-plotly-plot")).to_have_count(charts)
    idle(page)
    return test


def drag_slider(page, name, value, steps=8):
    """Drag the thumb with the mouse, then nudge it with the keys: a pixel may span several values."""
    slider = page.locator(f"#{name}")
    box = slider.bounding_box()
    low, high, step, now = slider.evaluate("s => [s.min, s.max, s.step, s.value].map(Number)")
    thumb_px = 16

    def x(at):
        return box["x"] + thumb_px / 2 + (box["width"] - thumb_px) * (at - low) / (high - low)

    y = box["y"] + box["height"] / 2
    page.mouse.move(x(now), y)
    page.mouse.down()
    page.mouse.move(x(value), y, steps=steps)
    page.mouse.up()
    off = round((value - float(slider.input_value())) / step)
    for _ in range(abs(off)):
        slider.press("ArrowRight" if off > 0 else "ArrowLeft")
    settled(page)


def open_dialog(page):
    page.get_by_role("button", name="Open exams").click()
    return page.get_by_role("dialog")


def open_path(page, path):
    box = open_dialog(page).get_by_label("Or open a folder or a file")
    box.fill(str(path))
    box.press("Enter")


def name_model(page, path, role="first"):
    """In the open Model dialog."""
    part = page.locator(f".st-key-model_{role}")
    choose(part, "Model" if role == "first" else "Second model", "Another file")
    part.get_by_role("textbox", name="The model's file").fill(str(path))
    page.keyboard.press("Enter")
    return part


def use_model(page, path, role="first"):
    page.get_by_role("button", name="Model", exact=True).click()
    if role == "second":
        page.get_by_text("Set a second model beside it").click()
    expect(name_model(page, path, role)).to_contain_text(f"{Path(path).stem} scores")
    idle(page)
    page.get_by_role("button", name="Use", exact=True).click()
    page.get_by_role("dialog").wait_for(state="hidden")
    idle(page)


def upload(page, files, shown=None):
    """`shown` is in the name of the exam that then opens; by default that is the first file."""
    dialog = open_dialog(page)
    dialog.locator("input[type=file]").set_input_files(files)
    dialog.wait_for(state="hidden")
    settled(page, shown or Path(files[0]).stem)


def save_csv(exam, path):
    header = ",".join(["time (s)", *(f"{lead} (mV)" for lead in LEADS)])
    rows = np.column_stack([np.arange(exam.signal.shape[1]) / exam.fs, exam.signal.T])
    np.savetxt(path, rows, "%.4f", ",", header=header, comments="")
    return path
