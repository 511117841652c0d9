"""The viewer's requests. Each runs in a worker thread, beside the page's script and any audit."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError
from itertools import islice
from typing import Any
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from dashboard import pacing
from dashboard.viewer.frame import Wanted, attribution_frame, pack, sheet_frame
from dashboard.viewer.open_exam import OpenExam, find
from dashboard.viewer.scripts import STATIC, base_url
from lynx.errors import LynxError
from lynx.probes.probe import Probe
from lynx.sheet import Settings

MAX_REQUEST_BYTES = 1_000_000
MOST_OFFERED = 100
# Compressing a frame would take longer than computing it.
HEADERS = {"Content-Encoding": "identity", "Cache-Control": "no-store"}

Handler = Callable[[OpenExam, dict[str, Any]], Response]


def routes() -> list[BaseRoute]:
    handlers = {"frame": _frame, "attribution": _attribution, "others": _others, "report": _report}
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


def _frame(opened: OpenExam, asked: dict[str, Any]) -> Response:
    stepped, opened.probe = asked["probe"] != opened.probe, asked["probe"]
    if stepped:
        pacing.note_step()
    asked.update(settings=Settings(**asked["settings"]), probe=Probe(**asked["probe"]))
    frame = sheet_frame(opened, Wanted(**asked))
    if stepped:
        pacing.note_step()  # the rest is counted from the end of a slow step too
    return Response(frame, headers=HEADERS)


def _attribution(opened: OpenExam, asked: dict[str, Any]) -> Response:
    on_sheet = opened.probe

    def check() -> None:
        if opened.probe != on_sheet:
            raise CancelledError

    case = opened.cases(asked["corrections"])[asked["model"]]
    try:
        with pacing.auditing(check):
            frame = attribution_frame(case, Probe(**asked["probe"]), asked["label"])
    except CancelledError:
        frame = pack({"dropped": True})
    return Response(frame, headers=HEADERS)


def _others(opened: OpenExam, asked: dict[str, Any]) -> Response:
    text, others = asked["text"].strip().casefold(), opened.others if opened.models else ()
    matching = ({"index": k, "name": it.name} for k, it in enumerate(others) if text in it.name.casefold())
    exams = list(islice(matching, MOST_OFFERED + 1))
    note = "There are more. Type a part of the name." if exams[MOST_OFFERED:] else ""
    answer = {"exams": exams[:MOST_OFFERED], "note": note if exams else "No open exam has that in its name."}
    return JSONResponse(answer, headers=HEADERS)


@pacing.auditing()
def _report(opened: OpenExam, asked: dict[str, Any]) -> Response:
    from lynx import report  # ReportLab is slow to import

    case, *second = opened.cases(asked.pop("corrections"))
    asked.update(settings=Settings(**asked["settings"]), study_code=asked["study_code"].strip() or None)
    made = report.build(case, second=second[0] if second else None, **asked)
    headers = {**HEADERS, "X-File-Name": quote(f"{made.stem}.pdf")}
    return Response(made.pdf, headers=headers, media_type="application/pdf")
