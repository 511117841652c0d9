"""The Model dialog, which sets the models of this tab."""

import streamlit as st

from dashboard import models
from dashboard.views.model_dialog.choosing import chooser
from lynx.model.shipped import DEFAULT_MODEL, SHIPPED_MODELS

__all__ = ["button", "chooser"]


def button(*, with_second: bool = False) -> None:
    if st.button("Model", key="model_button"):
        _dialog(with_second)


@st.dialog("Model", width="medium")
def _dialog(with_second: bool) -> None:
    with st.container(key="model_first"):
        first = chooser("model_first", models.current_path())
    second = models.second_path()
    ready = first is not None
    if with_second and st.toggle("Set a second model beside it", second is not None):
        others = [path for path in models.on_offer() if path != first]
        with st.container(key="model_second"):
            proposed = second or next(iter(others), SHIPPED_MODELS[DEFAULT_MODEL])
            second = chooser("model_second", proposed, "Second model")
        if second and second == first:
            st.info("That is the first model again. Choose another to set beside it.")
        ready = ready and second not in (None, first)
    elif with_second or second == first:
        second = None
    if st.button("Use", type="primary", disabled=not ready):
        models.use(first)
        if with_second or second is None:
            models.use(second, "second")
        st.rerun()
