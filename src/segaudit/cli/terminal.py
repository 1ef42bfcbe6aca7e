"""Progress on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from segaudit.messages import Language
from segaudit.resampling.progress import Progress

LOG_SECONDS = 10.0


class _Shown(Progress):
    """A bar in a terminal, a line now and then in a log, and nothing for a quick run."""

    def __init__(self, say: Language) -> None:
        super().__init__()
        self._say, self._due = say, 0.0
        self._bar: Any = None

    def began_compiling(self) -> None:
        click.echo(self._say("compiling"), err=True)

    def changed(self) -> None:
        if time.monotonic() < self._due or not (text := self.describe(self._say)):
            return
        if sys.stderr.isatty():
            self._draw(text)
        else:
            click.echo(text, err=True)
            self._due = time.monotonic() + LOG_SECONDS

    def _draw(self, text: str) -> None:
        if self._bar is None:
            from rich import console, progress

            self._bar = progress.Progress(
                progress.BarColumn(),
                "{task.description}",
                console=console.Console(stderr=True),
                transient=True,
            )
            self._bar.add_task(text, total=1.0)
            self._bar.start()
            self._bar.console.show_cursor()  # Ctrl-C leaves no time to bring it back
        self._bar.update(self._bar.task_ids[0], completed=self.share, description=text)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()


@contextmanager
def shown_progress(say: Language) -> Iterator[Progress]:
    progress = _Shown(say)
    try:
        yield progress
    finally:
        progress.close()
