"""The Model dialog."""

import streamlit as st

from dashboard import access, models
from dashboard.text import literal
from lynx.errors import LynxError


def button(*, with_second: bool = False) -> None:
    if st.button("Model"):
        _dialog()


@st.dialog("Model")
def _dialog() -> None:
    try:
        model = models.current()
        st.text(f"In use: {model.name}\nSHA-256 {model.sha256[:16]}…")
    except LynxError as error:
        st.warning(literal(error))
    with st.form("checkpoint", border=False):
        path = st.text_input("Checkpoint file", placeholder="The path of a .safetensors file").strip()
        submitted = st.form_submit_button("Use this checkpoint", type="primary")
    reverted = st.button("Use the default model", disabled=not models.chosen("first"))
    if reverted or (submitted and path):
        try:
            models.use(None if reverted else access.allowed_folder(path))
        except LynxError as error:
            st.error(literal(error))
        else:
            st.rerun()
