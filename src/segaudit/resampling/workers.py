"""Where tasks run: the contract, and this machine's threads."""

import os
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np

from segaudit.resampling.progress import Progress

PATIENCE = 0.1


class Workers(ABC):
    slots: int
    stop: np.ndarray  # an array, so that a running kernel sees it when the run ends early

    @abstractmethod
    def share(self, value: Any) -> Any:
        """A handle that tasks can be given in place of a large value."""

    @abstractmethod
    def derive(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """A handle to a large value that is computed where the tasks run."""

    @abstractmethod
    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """A future. Handles among the arguments arrive as their values."""


def result_of(future: Any, progress: Progress) -> Any:
    while True:
        try:
            return future.result(PATIENCE)
        except TimeoutError:
            pass
        finally:
            progress.advance()  # after a cancel, neither a result nor an error means anything


def in_order(
    workers: Workers, tasks: Iterable[tuple[Any, ...]], progress: Progress
) -> Iterator[Any]:
    """Each task's result, in the tasks' order, so that the same failure is always the first.

    Only a few tasks are ahead of the reader, so memory does not grow with their number.
    """
    running: deque[Any] = deque()
    for task in tasks:
        running.append(workers.submit(*task))
        if len(running) > 4 * workers.slots:
            yield result_of(running.popleft(), progress)
    while running:
        yield result_of(running.popleft(), progress)


class Threads(Workers):
    def __init__(self, pool: ThreadPoolExecutor, slots: int) -> None:
        self._pool, self.slots = pool, slots
        self.stop = np.zeros(1, np.bool_)

    def share(self, value: Any) -> Any:
        return value

    def derive(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self.submit(function, *arguments)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        # The pool starts tasks in order, so a handle's own task is never behind one that waits.
        return self._pool.submit(
            lambda: function(*(a.result() if isinstance(a, Future) else a for a in arguments))
        )


@contextmanager
def threads(count: int | None) -> Iterator[Workers]:
    usable = getattr(os, "sched_getaffinity", None)
    count = count or (len(usable(0)) if usable else os.cpu_count() or 1)
    pool = ThreadPoolExecutor(count, thread_name_prefix="segaudit")
    workers = Threads(pool, count)
    try:
        yield workers
    finally:
        workers.stop[0] = True
        pool.shutdown(wait=False, cancel_futures=True)
