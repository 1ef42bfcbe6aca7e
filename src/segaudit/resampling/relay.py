"""Hands the resamples of a user's own code from threads to processes, once that pays.

Python lets one thread at a time run such code. Processes use every core, but take seconds to
start, and may lack what the code needs: a module that was changed in memory, say. So they take
over only after they have repeated a thread's resample with the very same answer.
"""

import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import loky
import numpy as np

from segaudit.resampling.progress import Progress
from segaudit.resampling.tasks import DATA, Rebuilt

LEAST_SECONDS_LEFT = 6.0


def _start_process(filters: list[Any]) -> None:
    import sklearn.pipeline  # noqa: F401  (now, while the threads still do the work)

    warnings.resetwarnings()
    warnings.filters.extend(filters)  # type: ignore[attr-defined]


def _same(ours: list[Rebuilt], theirs: list[Rebuilt]) -> bool:
    return all(
        np.array_equal(table, other_tables[k])
        for (tables, _), (other_tables, _) in zip(ours, theirs, strict=True)
        for k, table in tables.items()
    )


class Relay:
    def __init__(self, count: int, progress: Progress) -> None:
        self._count, self._progress = min(count, loky.cpu_count()), progress
        self._lock, self._is_closed = threading.Lock(), False
        self._filters = list(warnings.filters)
        self._pool: Any = None
        # The data and the references each get a trial: clear groups can hide a difference.
        self._tried: set[bool] = set()
        self._passed: set[bool] = set()

    def run(self, rebuild: Callable[..., list[Rebuilt]], *arguments: Any) -> list[Rebuilt]:
        """Called on a thread, with the arguments of `tasks.rebuild`."""
        _, _, _, dataset, *_ = arguments
        is_data = dataset == DATA
        if is_data in self._passed:
            with suppress(Exception):  # repeated below, so that the user gets their own error
                return self._pool.submit(rebuild, *arguments).result()
        answer = [] if self._is_closed else rebuild(*arguments)
        with self._lock, suppress(Exception):  # without processes, the threads simply go on
            if is_data not in self._tried and self._pays():
                self._tried.add(is_data)
                trial = self._processes().submit(rebuild, *arguments)
                trial.add_done_callback(partial(self._judge, is_data, answer))
        return answer

    def _pays(self) -> bool:
        is_long = (self._progress.seconds_left or 0) >= LEAST_SECONDS_LEFT
        return self._count > 1 and not self._is_closed and (is_long or self._pool is not None)

    def _processes(self) -> Any:
        self._pool = self._pool or loky.ProcessPoolExecutor(
            self._count, initializer=_start_process, initargs=(self._filters,)
        )
        return self._pool

    def _judge(self, is_data: bool, answer: list[Rebuilt], trial: Any) -> None:
        with suppress(Exception):
            if _same(answer, trial.result()):
                self._passed.add(is_data)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        if self._pool:
            self._pool.shutdown(kill_workers=True)
