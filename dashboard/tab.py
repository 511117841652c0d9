"""What a browser tab remembers through a reload and a restart of the server.

It lies in the tab's own session storage, so the server's disk holds none of it, no other tab or user sees
it, and it ends with the tab. What comes back is the reader's input: a path is checked like a typed one.
"""

from __future__ import annotations

import secrets
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import cache
from typing import Any
from weakref import WeakValueDictionary

import streamlit as st
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from dashboard.access import reader_key
from dashboard.urls import url

Entry = dict[str, Any]  # plain JSON
MOST_BYTES = 10_000_000  # more than a browser stores
LOOK_EVERY_S = 0.5

_JS = """
const KEY = "lynx-ecg tab, version 1";
export default function ({ data: [{ owner, changes, question }] }) {
  const kept = () => JSON.parse(sessionStorage.getItem(KEY));
  // The components' entries go too: the next login must not get study codes or unsent edits.
  if (kept() && kept().owner !== owner)
    for (const key of Object.keys(sessionStorage))
      if (key.startsWith("lynx-")) sessionStorage.removeItem(key);
  const entries = { ...kept()?.entries, ...changes };
  if (question) fetch(question.url, { method: "POST", body: JSON.stringify([question.token, entries]) });
  sessionStorage.setItem(KEY, JSON.stringify({ owner, entries }));
}
"""
_asked: WeakValueDictionary[str, Future[dict[str, Entry]]] = WeakValueDictionary()


def recall() -> None:
    """For the shell to call in each run. In a session's first, it waits for the browser's answer.

    That comes by a request of its own. As a widget's value it would need a second run, and the end of the
    first would take down a page that is still showing after a restart, with what was typed into it.
    """
    slot = st.container(key="tab_memory_recall")
    token, answer = st.session_state.setdefault("tab_memory", (secrets.token_urlsafe(), Future()))
    if not answer.done():
        _asked[token] = answer
        with slot:
            _send("recall", question={"url": url("tab"), "token": token})
            waiting = st.empty()
        while not wait([answer], LOOK_EVERY_S).done:
            waiting.empty()  # here Streamlit ends the run of a tab that has closed


def entry(name: str) -> Entry:
    """Change it in place. It reaches the browser when a run gets to `save(name)`."""
    return st.session_state["tab_memory"][1].result().setdefault(name, {})


def save(name: str) -> None:
    with st.container(key=f"tab_memory_{name}"):
        _send(name, changes={name: entry(name)})


def forget() -> None:
    """For the page that a visitor sees who is not admitted, or no longer."""
    with st.container(key="tab_memory_forget"):
        _send("forget", owner=None)


def route() -> Route:
    async def answer(request: Request) -> Response:
        try:
            if int(request.headers["Content-Length"]) > MOST_BYTES:
                return Response(status_code=413)
            token, entries = await request.json()
            _asked.pop(token).set_result(dict(entries))
        except (ClientDisconnect, KeyError, TypeError, ValueError):
            return Response(status_code=400)
        return Response(status_code=204)

    return Route(url("tab"), answer, methods=["POST"])


def _send(key: str, **message: Any) -> None:
    # In a list, since Streamlit would import pandas to search a bare dict.
    _component()(key=f"tab:{key}", data=[{"owner": reader_key(), **message}])


@cache
def _component() -> Callable[..., Any]:
    return st.components.v2.component("lynx_tab_memory", js=_JS)
