"""Only this machine's user, by way of the printed link, may talk to the page."""

import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from segaudit.messages import LANGUAGES, Language

_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; "
    "frame-ancestors 'self'; form-action 'none'; base-uri 'none'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


class Guard:
    """The token travels in the address. A cookie would reach every other server on 127.0.0.1."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token.encode()
        self._hosts = {
            name + ("" if port == 80 else f":{port}") for name in ("127.0.0.1", "localhost")
        }

    def _allows(self, request: HTTPConnection) -> bool:
        host = request.headers.get("host")
        # Scripts import each other by relative address, so theirs holds the token in its path.
        in_path = re.fullmatch(r"/static/([^/]+)/[^/]+", request.scope["path"])
        token = in_path[1] if in_path else request.query_params.get("token", "")
        return (
            host in self._hosts
            and request.headers.get("origin") in (None, f"http://{host}")
            and secrets.compare_digest(token.encode(), self._token)
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if not self._allows(HTTPConnection(scope)):
            in_each_language = (Language(code)("web-forbidden") for code in LANGUAGES)
            app = PlainTextResponse("\n".join(in_each_language), 403)
        await app(scope, receive, send_with_headers)
