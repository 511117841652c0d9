import pytest
from streamlit.testing.v1 import AppTest


def script():
    import streamlit as st

    from dashboard.views import session_place

    st.button("Go", on_click=session_place.go, args=("s", 2))
    st.text(session_place.current())


@pytest.mark.parametrize(
    ("left", "shown"),
    [({"session": "s", "exam": "1"}, ("s", 2)), ({}, (None, None))],
    ids=["a rerun that was on its way does not undo a move", "the link to the list still works"],
)
def test_the_address_that_was_just_left_comes_again(left, shown):
    app = AppTest.from_function(script, default_timeout=60)
    app.query_params = dict(left)
    app.run().button[0].click().run()
    assert app.text[0].value == str(("s", 2))
    app.query_params = dict(left)
    assert app.run().text[0].value == str(shown)
