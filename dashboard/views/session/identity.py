"""Who is reading: the login's name, or one that the reader types and the browser tab remembers."""

from __future__ import annotations

import streamlit as st

from dashboard.access import reader_name
from dashboard.text import literal
from lynx.review.names import MAX_NAME_CHARS, Reader, Refused

# The tab's storage outlasts a refresh. A cookie would be shared by two readers' tabs, and the
# address would hand one reader's name to whoever is sent the link.
_MEMORY_JS = """
export default function ({ parentElement, data, setStateValue }) {
  const name = data.name ?? sessionStorage.getItem("lynx-reader") ?? "";
  sessionStorage.setItem("lynx-reader", name);
  // A restarted server learns the name from this state, so it must follow every change.
  if (data.name === null || name !== parentElement.reported) setStateValue("name", name);
  parentElement.reported = name;
}
"""
_memory = st.components.v2.component("lynx_reader_memory", js=_MEMORY_JS)


def current_reader() -> Reader | None:
    """The reader, or None while the page asks for their name."""
    if (vouched := reader_name()) is not None:
        return Reader(vouched, verified=True)
    state = st.session_state
    with st.container(key="reader_memory_holder"):
        st.html("<style>div:has(> .st-key-reader_memory_holder) { display: none }</style>")
        memory = _memory(key="reader_memory", data={"name": state.get("reader")}, on_name_change=lambda: None)
    # A restarted server has this in its first run, so the page comes back without being taken down first.
    if memory.get("name") is not None:
        state.setdefault("reader", memory["name"])
    if state.get("reader"):
        return Reader(state["reader"])
    if "reader" in state:
        _ask()
    return None


def badge(reader: Reader, adjudicating: bool = False) -> None:
    role = "Adjudicating" if adjudicating else "Reading"
    st.markdown(f"{role} as **{literal(reader.name)}**", width="content")
    if not reader.verified:
        st.button("Change reader", type="tertiary", on_click=lambda: st.session_state.update(reader=""))


def _ask() -> None:
    with st.container(horizontal_alignment="center"), st.form("reader_name", width=460):
        st.subheader("Who is reading?", anchor=False)
        name = st.text_input("Your name", max_chars=MAX_NAME_CHARS, autocomplete="name")
        st.caption(
            "Your reads are kept and signed under this name, so use the same one each time. "
            "Reports say that it is self-declared."
        )
        if st.form_submit_button("Continue", type="primary"):
            try:
                st.session_state["reader"] = Reader(name).name
            except Refused as error:
                st.error(literal(error))
            else:
                st.rerun()
