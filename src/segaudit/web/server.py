"""`segaudit serve`: the socket, the private folder, and their end."""

import secrets
import signal
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn

from segaudit.errors import refusal
from segaudit.messages import Language
from segaudit.web.desk import Desk
from segaudit.web.guard import Guard
from segaudit.web.routes import application


def serve(port: int, say: Language, open_browser: bool, announce: Callable[[str], None]) -> None:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise refusal("port-taken", port=port, detail=error.strerror) from None
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    link = f"http://127.0.0.1:{port}/?token={token}"
    if say.code != "en":
        link += f"&lang={say.code}"
    # Every way of stopping must unwind, or uploads would stay behind.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    with (
        listener,
        tempfile.TemporaryDirectory(prefix="segaudit-") as folder,
        suppress(KeyboardInterrupt),
    ):
        desk = Desk(Path(folder))
        app = Guard(application(desk, token), token, port)
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=1,
        )
        announce(f"{link}\n{say('serving')}")
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        try:
            uvicorn.Server(config).run([listener])
        finally:
            desk.cancel()
