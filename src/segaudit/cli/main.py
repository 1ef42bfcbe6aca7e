"""The process around the commands: signals, broken outputs and a prompt exit."""

import gc
import os
import signal
import socket
import sys
import threading
from contextlib import suppress
from types import FrameType

from segaudit.cli.streams import tolerate_any_character


def _leave_now(number: int, _: FrameType | None) -> None:
    """No unwinding: a compiler or a foreign fit on another thread would keep the user waiting."""
    files = sys.modules.get("segaudit.files")
    for path in list(getattr(files, "unfinished", ())):
        path.unlink(missing_ok=True)
    with suppress(OSError):
        os.write(2, b"\n")
    os._exit(128 + number)


def _leave_on_signals() -> None:
    """Python runs a handler only between steps of the main thread, and sorting ten million rows
    is one step. So a thread of its own listens too."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK"):
        number = getattr(signal, name, None)
        # `nohup` asks that a hang-up be ignored.
        if number and (name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN):
            signal.signal(number, _leave_now)
    ends = socket.socketpair()
    ends[1].setblocking(False)
    signal.set_wakeup_fd(ends[1].fileno())

    def listen() -> None:
        for number in iter(lambda: ends[0].recv(1)[0], None):
            if signal.getsignal(number) is _leave_now:  # `serve` has handlers of its own
                _leave_now(number, None)

    threading.Thread(target=listen, daemon=True).start()


def run() -> None:
    _leave_on_signals()
    tolerate_any_character()
    # Imports make many objects and no garbage; searching them for it is wasted time.
    gc.set_threshold(200_000)
    from segaudit.cli.commands import main
    from segaudit.messages import Language

    try:
        main(prog_name="segaudit")
    except (OSError, MemoryError) as error:
        code = "out-of-memory" if isinstance(error, MemoryError) else "system-error"
        with suppress(OSError):
            print(Language()(code, detail=str(error)), file=sys.stderr, flush=True)
        os._exit(2)  # a normal exit would try the failed output once more
    finally:
        gc.freeze()
