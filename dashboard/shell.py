"""What every page shares: the header, the login, and expected failures shown as sentences."""

from pathlib import Path

import streamlit as st

from dashboard import access, exam_list, navigation, startup, tab
from dashboard.text import literal
from dashboard.viewer import viewer
from lynx.errors import LynxError

HERE = Path(__file__).parent


def main() -> None:
    page = _header()
    if not access.admit():
        tab.forget()
        return
    tab.recall()
    tab.save("models")
    exam_list.hold_upload()
    if not startup.ready.is_set():
        _await_model(page)
    try:
        page.run()
    except LynxError as error:
        st.error(literal(error))


def _header() -> st.Page:
    st.set_page_config("LYNX-ECG", str(HERE / "icon.svg"), layout="wide")
    st.html(HERE / "shell.css")
    st.logo(str(HERE / "logo.svg"), size="large")
    pages = [navigation.page(address) for address in navigation.PAGES]
    if access.reader_name():
        pages.append(st.Page(lambda: st.logout(), title="Log out", url_path="logout"))
    return st.navigation(pages, position="top")


def _await_model(page: st.Page) -> None:
    """The trace needs no model, so a new tab's Exam page shows it meanwhile."""
    if not page.url_path and not tab.entry("exams") and (exam := startup.first_exam.result()):
        viewer(exam, key="first", blind=True, loading=True)
        startup.ready.wait()
        st.rerun()
    with st.spinner("Loading the model…"):
        startup.ready.wait()


if __name__ == "__main__":  # a spawned worker imports this file too
    main()
