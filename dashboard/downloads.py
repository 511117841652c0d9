"""Downloads of any size. Streamlit's own button holds the whole file in memory."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO
from weakref import WeakValueDictionary

import streamlit as st
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from dashboard.urls import url
from lynx.errors import LynxError
from lynx.support.files import writing

CHUNK_BYTES = 2**20


@dataclass(eq=False)
class _Offer:
    """Only a page that has admitted the reader makes one, and its token is the key to the file."""

    name: str
    write: Callable[[IO[bytes]], None]
    folder: Path
    token: str = field(default_factory=secrets.token_urlsafe)


# The tab's session holds the only strong reference, so a link ends with it.
_offers: WeakValueDictionary[str, _Offer] = WeakValueDictionary()


def zip_button(label: str, name: str, write: Callable[[IO[bytes]], None], folder: Path, key: str) -> None:
    """Each click calls `write` with a nameless file in `folder`, and sends that file."""
    offer = st.session_state.setdefault(f"download:{key}:{name}", _Offer(name, write, folder))
    offer.write, _offers[offer.token] = write, offer
    st.link_button(label, url("download", offer.token), icon=":material/download:")


def route() -> Route:
    return Route(url("download", "{token}"), _send)


def _send(request: Request) -> Response:
    if not (offer := _offers.get(request.path_params["token"])):
        return PlainTextResponse("This link has expired. Reload the page that offered it.", 404)
    content = _content(offer)
    try:
        size = next(content)
    except LynxError as error:
        return PlainTextResponse(str(error), 422)
    headers = {
        "Content-Disposition": f'attachment; filename="{offer.name}"',
        "Content-Length": size.decode(),
        "Content-Encoding": "identity",  # or the server would compress it again
        "Cache-Control": "no-store",
    }
    return StreamingResponse(content, headers=headers, media_type="application/zip")


def _content(offer: _Offer) -> Iterator[bytes]:
    """First its size, by when the file is whole, and then its chunks."""
    with writing(offer.folder / offer.name), TemporaryFile(dir=offer.folder) as file:
        offer.write(file)
        yield str(file.tell()).encode()
        file.seek(0)
        while chunk := file.read(CHUNK_BYTES):
            yield chunk
