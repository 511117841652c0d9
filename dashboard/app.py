"""The dashboard. Start it with `streamlit run dashboard/app.py`, or with `lynx-dashboard`."""

from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from dashboard.privacy import SameOriginOnly
from dashboard.startup import lifespan
from dashboard.viewer.routes import routes

app = st.App(
    Path(__file__).with_name("shell.py"),
    lifespan=lifespan,
    routes=routes(),
    middleware=[Middleware(SameOriginOnly)],
)
