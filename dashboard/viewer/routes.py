"""The viewer's requests. Each runs in a worker thread, beside the page's script and any audit."""

from __future__ import annotations

import json
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError
from typing import Any
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from dashboard import pacing
from dashboard.viewer.frame import attribution_frame, pack, sheet_frame
from dashboard.viewer.scripts import STATIC, base_url
from dashboard.viewer.station import Station, find
from lynx.errors import LynxError
from lynx.probes.probe import Probe
from lynx.sheet import Settings

MAX_REQUEST_BYTES = 1_000_000
# Compressing a frame would take longer than computing it.
HEADERS = {"Content-Encoding": "identity", "Cache-Control": "no-store"}

Handler = Callable[[Station, dict[str, Any]], Response]


def routes() -> list[BaseRoute]:
    handlers = {"frame": _frame, "attribution": _attribution, "report": _report}
    posts = [Route(f"/{name}", _endpoint(handler), methods=["POST"]) for name, handler in handlers.items()]
    return [Mount(base_url(), routes=[*posts, Mount("/static", StaticFiles(directory=STATIC))])]


def _endpoint(handler: Handler) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            if int(request.headers["Content-Length"]) > MAX_REQUEST_BYTES:
                raise ValueError("too long")
            asked = await request.json()
            token = str(asked.pop("token"))
        except (AttributeError, ClientDisconnect, KeyError, TypeError, ValueError):
            return PlainTextResponse("This is not a request of the viewer.", 400)
        try:
            return await run_in_threadpool(handler, find(token), asked)
        except LynxError as error:
            return PlainTextResponse(str(error), 422)

    return endpoint


def _frame(station: Station, asked: dict[str, Any]) -> Response:
    pacing.note_step()
    station.probe = asked["probe"]
    frame = sheet_frame(
        station,
        Settings(**asked["settings"]),
        Probe(**asked["probe"]),
        page=asked["page"],
        aspect=asked["aspect"],
        nodes=asked["nodes"],
        pins=asked["pins"],
    )
    pacing.note_step()  # the rest is counted from the end of a slow step too
    return Response(frame, headers=HEADERS)


def _attribution(station: Station, asked: dict[str, Any]) -> Response:
    on_sheet = station.probe

    def check() -> None:
        if station.probe != on_sheet:
            raise CancelledError

    try:
        with pacing.auditing(check):
            frame = attribution_frame(station.revealed(), Probe(**asked["probe"]), asked["label"])
    except CancelledError:
        frame = pack({"dropped": True})
    return Response(frame, headers=HEADERS)


@pacing.auditing()
def _report(station: Station, asked: dict[str, Any]) -> Response:
    from lynx import report  # ReportLab is slow to import

    case, kind = station.revealed(), "json" if asked.pop("kind") == "json" else "pdf"
    order = json.dumps(asked, sort_keys=True)
    if not station.report or station.report[0] != order:
        settings = Settings(**asked["settings"])
        made = report.build(
            case, pins=asked["pins"], calipers=asked["calipers"], paper=asked["paper"], settings=settings
        )
        station.report = order, made
    name = quote(f"{report.file_stem(case.exam.name)}.{kind}")
    content = getattr(station.report[1], kind)
    return Response(content, headers={**HEADERS, "X-File-Name": name}, media_type=f"application/{kind}")
