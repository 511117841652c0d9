"""Keep the page to its own server, and other sites' pages away from it."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

HEADERS = {
    # The browser itself then refuses any request to another host, whatever text reaches the page.
    "Content-Security-Policy": "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "frame-ancestors 'self'",
    "Referrer-Policy": "same-origin",
}


class SameOriginOnly:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                headers.setdefault("Cache-Control", "no-cache")  # or an upgrade would meet stale scripts
            await send(message)

        if scope["type"] == "websocket" and _is_foreign(Headers(scope=scope)):
            # Streamlit would admit any page on localhost, and ask an outside service about the others.
            await WebSocketClose()(scope, receive, send)
        else:
            await self.app(scope, receive, send_with_headers)


def _is_foreign(headers: Headers) -> bool:
    return "origin" in headers and urlsplit(headers["origin"]).netloc != headers.get("host")
