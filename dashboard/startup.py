"""Load and compile everything while the browser is still opening, so that none of it lands on a drag."""

from __future__ import annotations

import gc
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress

import streamlit as st

from dashboard.launch import arguments, command_line
from dashboard.scratch import removing_leftovers
from lynx.errors import LynxError
from lynx.exam import Exam

# A slider step takes the interpreter's lock back many times, and by default a page's script or a PDF
# keeps it for 5 ms each time. tests/benchmarks/findings.py measures the difference.
SWITCH_INTERVAL_S = 0.0002

first_exam: Future[Exam | None] = Future()  # known seconds before the model is ready
ready = threading.Event()


@asynccontextmanager
async def lifespan(_app: st.App) -> AsyncIterator[None]:
    command_line().parse_args(namespace=arguments)
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    with removing_leftovers():
        threading.Thread(target=warm_up, name="warm-up", daemon=True).start()
        if not st.get_option("server.headless"):
            url = f"http://127.0.0.1:{st.get_option('server.port')}/{st.get_option('server.baseUrlPath')}"
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        yield


def warm_up() -> None:
    """A `LynxError` is passed over, since the page meets the same failure and shows it."""
    try:
        _read_first_exam()
        with suppress(LynxError):
            _rehearse()
        gc.freeze()  # later collections skip the libraries' objects, and so stay short
    finally:
        ready.set()


def _read_first_exam() -> None:
    exam = None
    try:
        from dashboard.examples import initial_exams

        with suppress(LynxError):
            exam = initial_exams()[0].read()
    finally:
        first_exam.set_result(exam)


def _rehearse() -> None:
    """Run each kind of probe once."""
    import torch

    from lynx import Probe, analyze
    from lynx.simulator import simulate

    # A step is too small to gain from every core, and the browser and other readers need the rest.
    torch.set_num_threads(max(1, torch.get_num_threads() // 2))
    analyze(simulate(fs=1000).exam, arguments.model).view()  # a faster recording takes loops of its own
    case = analyze(simulate().exam, arguments.model)
    case.view()
    case.view(Probe(delete={"T"}))
    case.view(Probe(normal={"QRS"}))
    case.view(Probe(heart_rate=55, pr_ms=180, qrs_ms=100, rr_variation=0.5, delete={"T"}))
    case.view(Probe(sequence="template", delete={"T"}, regions="fixed"))
