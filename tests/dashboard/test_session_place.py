import pytest
from streamlit.testing.v1 import AppTest

EXAM_1, EXAM_2 = ({"session": "s", "exam": number} for number in "12")


def script():
    import streamlit as st

    from dashboard.views.session import place

    st.button("Go", on_click=place.go, args=("s", 2))
    st.text(place.enter())


@pytest.mark.parametrize(
    ("left", "then", "shown"),
    [
        pytest.param(
            EXAM_1, [EXAM_1, EXAM_1], ("s", 2), id="reruns that were on their way do not undo a move"
        ),
        pytest.param(EXAM_1, [EXAM_2, EXAM_1], ("s", 1), id="a browser that has arrived can go back"),
        pytest.param({}, [{}], (None, None), id="the link to the list still works"),
    ],
)
def test_the_address_that_was_just_left_comes_again(left, then, shown):
    app = AppTest.from_function(script, default_timeout=60)
    app.query_params = dict(left)
    app.run().button[0].click().run()
    assert app.text[0].value == str(("s", 2))
    for address in then:
        app.query_params = dict(address)
        app.run()
    assert app.text[0].value == str(shown)
