"""What every page shares: the header, the login, and expected failures shown as sentences."""

from pathlib import Path

import streamlit as st

from dashboard import access, navigation, startup
from dashboard.text import literal
from lynx.errors import LynxError

HERE = Path(__file__).parent

st.set_page_config("LYNX-ECG", str(HERE / "icon.svg"), layout="wide")
st.html(HERE / "shell.css")
st.logo(str(HERE / "logo.svg"), size="large")
page = st.navigation([navigation.page(address) for address in navigation.PAGES], position="top")

if access.admit():
    if name := access.reader_name():
        with st.container(key="account"), st.popover("Account", type="tertiary"):
            st.text(name)
            st.button("Log out", on_click=st.logout)
    if not startup.ready.is_set():
        with st.spinner("Loading the model…"):
            startup.ready.wait()
    try:
        page.run()
    except LynxError as error:
        st.error(literal(error))
