"""How far a run has come, and the switch that stops it."""

import time

from segaudit.errors import Cancelled
from segaudit.messages import Language


class Progress:
    """Read it, or cancel it, from any thread. Subclasses show it by overriding the two hooks."""

    def __init__(self) -> None:
        self.done = self.total = 0.0
        self.is_compiling = self.cancelled = False
        self._began, self._being_compiled = time.monotonic(), 0

    def changed(self) -> None:
        """Hook: more work is done."""

    def began_compiling(self) -> None:
        """Hook: the first kernel of this run is being compiled."""

    def note_compiling(self, change: int) -> None:
        self._being_compiled += change
        self._began = time.monotonic()  # compiling says nothing about the pace of the run
        if not self.is_compiling:
            self.is_compiling = True
            self.began_compiling()

    def begin(self, total: float) -> None:
        self.done, self.total, self._began = 0.0, total, time.monotonic()

    def advance(self, work: float = 0.0) -> None:
        self.check()
        self.done += work
        self.changed()

    def reach(self, share: float) -> None:
        """For work that knows only roughly how far it has come."""
        if self.total != 1.0:
            self.begin(1.0)
        self.advance(max(0.0, share - self.done))

    def cancel(self) -> None:
        self.cancelled = True

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    @property
    def share(self) -> float:
        return min(1.0, self.done / self.total) if self.total else 0.0

    @property
    def seconds_left(self) -> float | None:
        """None until the run has lasted long enough to tell."""
        elapsed = time.monotonic() - self._began
        can_tell = self.share and elapsed > 1.5 and not self._being_compiled
        return elapsed * (1 / self.share - 1) if can_tell else None

    def describe(self, say: Language) -> str | None:
        if (left := self.seconds_left) is None:
            return None
        minutes, seconds = divmod(round(left), 60)
        return say("progress", share=round(self.share, 2), left=f"{minutes}:{seconds:02}")
