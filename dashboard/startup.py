"""Load and compile everything while the browser is still opening, so that none of it lands on a drag."""

from __future__ import annotations

import gc
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import streamlit as st

from dashboard.launch import arguments, command_line
from lynx.errors import LynxError

ready = threading.Event()


@asynccontextmanager
async def lifespan(_app: st.App) -> AsyncIterator[None]:
    command_line().parse_args(namespace=arguments)
    threading.Thread(target=_warm_up, name="warm-up", daemon=True).start()
    if not st.get_option("server.headless"):
        url = f"http://127.0.0.1:{st.get_option('server.port')}/{st.get_option('server.baseUrlPath')}"
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    yield


def _warm_up() -> None:
    try:
        with suppress(LynxError):  # the page meets the same failure and shows it
            _run_each_kind_of_probe()
        gc.freeze()  # later collections skip the libraries' million objects, and so stay short
    finally:
        ready.set()


def _run_each_kind_of_probe() -> None:
    from lynx import Probe, analyze
    from lynx.simulator import simulate

    case = analyze(simulate().exam, arguments.model)
    case.view()
    case.view(Probe(heart_rate=55, pr_ms=180, qrs_ms=100, rr_variation=0.5, delete={"T"}))
    case.view(Probe(sequence="template"))
