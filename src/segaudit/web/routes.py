"""The page's addresses. Slow work runs on threads, so that the server always answers."""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import (
    FileResponse,
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    Response,
)
from starlette.routing import Route

from segaudit import limits
from segaudit.errors import Refusal, refusal
from segaudit.messages import LANGUAGES, Language, printable
from segaudit.reading.source import NamedFile
from segaudit.web import downloads, views
from segaudit.web.desk import Desk

STATIC = Path(__file__).with_name("static")
# Named here, because Python asks the Windows registry, which may call a script plain text.
CONTENT_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".html": "text/html",
    ".csv": "text/csv",
}
Body = dict[str, Any]


def _say(request: Request) -> Language:
    code = request.query_params.get("lang")
    return Language(code if code in LANGUAGES and code else "en", on_page=True)


def _refused(request: Request, refused: Refusal, status: int) -> Response:
    problems = [views.problem(each, _say(request)) for each in refused.problems]
    return JSONResponse({"problems": problems}, status)


def _file(path: Path, name: str | None = None) -> Response:
    kind = CONTENT_TYPES.get(path.suffix, "application/octet-stream")
    return FileResponse(path, media_type=kind, filename=name)


def _actions(desk: Desk) -> dict[str, Callable[[Body, str], None]]:
    def enter(body: Body, lang: str) -> None:
        desk.enter(str(body.get("name", "")), body.get("value"), lang, body.get("column"))

    def cure(body: Body, lang: str) -> None:
        was_read = bool(desk.upload and desk.upload.preview)
        enter(body, lang)
        if was_read:  # otherwise the user has yet to see the columns
            desk.go_on()

    return {
        "demo": lambda _, lang: desk.open_demo(lang),
        "enter": enter,
        "cure": cure,
        "clear": lambda _, lang: desk.enter("variables", None, lang),
        "detach": lambda *_: desk.attach_later(None),
        "not-a-log": lambda *_: desk.take_as_customers(),
        "go-on": lambda *_: desk.go_on(),
        "go": lambda body, _: desk.go(str(body.get("step"))),
        "start": lambda *_: desk.start(views.commands(desk)),
        "cancel": lambda *_: desk.cancel(),
    }


def application(desk: Desk, token: str) -> Starlette:
    actions, assets = _actions(desk), {path.name: path for path in STATIC.iterdir()}

    def act(request: Request, action: Callable[[], None]) -> Response:
        with desk.lock:
            if request.query_params.get("revision") != str(desk.revision):
                stale = {"notice": _say(request)("web-stale"), "stale": True}
                return JSONResponse(views.state(desk, _say(request)) | stale, 409)
            desk.revision, desk.problems, desk.notice = desk.revision + 1, (), None
            try:
                action()
            except Refusal as refused:
                desk.problems = refused.problems
            return state(request)

    def state(request: Request) -> Response:
        with desk.lock:
            return JSONResponse(views.state(desk, _say(request)))

    def page(request: Request) -> Response:
        return HTMLResponse(assets["index.html"].read_text("utf-8").replace("TOKEN", token))

    def asset(request: Request) -> Response:
        path = assets.get(request.path_params["name"])
        return _file(path) if path else Response(status_code=404)

    def fixtures(request: Request) -> Response:
        return JSONResponse(views.fixtures(_say(request)))

    async def command(request: Request) -> Response:
        size = request.headers.get("content-length", "")
        action = actions.get(request.path_params["action"])
        if not action or not size.isdigit() or int(size) > limits.DECLARATION_BYTES:
            return _refused(request, refusal("web-bad-request"), 400)
        try:
            body = dict(await request.json())
        except (ValueError, TypeError, RecursionError):
            return _refused(request, refusal("web-bad-request"), 400)
        return await run_in_threadpool(act, request, lambda: action(body, _say(request).code))

    async def upload(request: Request) -> Response:
        # The name is only ever shown; the file is kept under a name of our own.
        name = request.query_params.get("name", "").replace("\\", "/").rsplit("/", 1)[-1]
        name, size = printable(name)[:200] or "upload", request.headers.get("content-length", "")
        too_large = refusal("file-too-large", file=name, megabytes=limits.UPLOAD_BYTES // 10**6)
        if size.isdigit() and int(size) > limits.UPLOAD_BYTES:
            return _refused(request, too_large, 413)
        draft = desk.folder / f"{secrets.token_hex(8)}.part"
        take = desk.attach_later if request.query_params.get("as") == "later" else desk.open

        def keep() -> None:
            take(NamedFile(draft.replace(draft.with_suffix("")), name))

        try:
            with draft.open("xb") as file:
                async for chunk in request.stream():
                    if file.write(chunk) and file.tell() > limits.UPLOAD_BYTES:
                        return _refused(request, too_large, 413)
            return await run_in_threadpool(act, request, keep)
        except (OSError, ClientDisconnect) as error:
            return _refused(request, refusal("cannot-write", file=name, detail=str(error)), 400)
        finally:
            draft.unlink(missing_ok=True)

    def download(request: Request) -> Response:
        name, say = request.path_params["name"], _say(request)
        with desk.lock:
            if downloads.offered(desk).get(name, "") != (request.query_params.get("key") or None):
                return PlainTextResponse(say("web-stale-download"), 410)
            try:
                return _file(downloads.written(desk, name, say), name)
            except Refusal as refused:
                return PlainTextResponse("\n".join(map(say, refused.problems)), 422)

    return Starlette(
        routes=[
            Route("/", page),
            Route("/static/{token}/{name}", asset),
            Route("/api/state", state),
            Route("/api/fixtures", fixtures),
            Route("/api/upload", upload, methods=["POST"]),
            Route("/api/{action}", command, methods=["POST"]),
            Route("/download/{name}", download),
        ]
    )
