"""The dashboard. Start it with `streamlit run dashboard/app.py`, or with `lynx-dashboard`."""

from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from dashboard import downloads, tab
from dashboard.privacy import SameOriginOnly
from dashboard.startup import lifespan
from dashboard.text import literal
from dashboard.viewer.routes import routes
from lynx.errors import LynxError


def explain(error: Exception) -> bool:
    """In place of a traceback, which goes to the server's log only. Fragments and callbacks end here too."""
    if isinstance(error, LynxError):
        st.error(literal(error))
    else:
        st.error("This failed unexpectedly. The server's log has the details.")
    return True


app = st.App(
    Path(__file__).with_name("shell.py"),
    lifespan=lifespan,
    routes=[*routes(), tab.route(), downloads.route()],
    middleware=[Middleware(SameOriginOnly)],
    on_script_error=explain,
)
