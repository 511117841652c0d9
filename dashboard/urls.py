"""The addresses of the dashboard's own routes."""

from pathlib import PurePosixPath

import streamlit as st


def url(*parts: str) -> str:
    """From the server's root, under the path at which a proxy may serve the dashboard."""
    return str(PurePosixPath("/", st.get_option("server.baseUrlPath"), *parts))
