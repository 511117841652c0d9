"""The two buttons of a dialog that asks before a step that affects other people or cannot be undone."""

from collections.abc import Callable

import streamlit as st

from dashboard.text import literal
from lynx.errors import LynxError


def choice(accept: str, step: Callable[[], None], decline: str) -> None:
    """To end a form. Either button closes the dialog, unless `step` fails."""
    with st.container(horizontal=True, horizontal_alignment="right"):
        declined, accepted = st.form_submit_button(decline), st.form_submit_button(accept, type="primary")
    try:
        if accepted:
            step()
    except LynxError as error:
        st.error(literal(error))
    else:
        if declined or accepted:
            st.rerun()
