from streamlit.testing.v1 import AppTest


def choose_then_hear_of_an_old_list():
    import streamlit as st

    from dashboard import exam_list
    from dashboard.examples import examples

    st.session_state.update(exams=examples(), tab_memory={})
    for option in (2, "1/1  an exam of the list before.xml"):
        exam_list.choose(option)
        st.text(str(exam_list.index()))


def test_a_choice_from_a_list_that_was_replaced_keeps_the_place():
    app = AppTest.from_function(choose_then_hear_of_an_old_list, default_timeout=60).run()
    assert not app.exception and [text.value for text in app.text] == ["2", "2"]
