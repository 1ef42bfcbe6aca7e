"""The same tasks on a dask.distributed cluster."""

import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from distributed import Client, KilledWorker

from segaudit.errors import refusal, refuse_any
from segaudit.messages import message
from segaudit.resampling.progress import Progress
from segaudit.resampling.workers import Workers, result_of
from segaudit.version import VERSION

CONNECT_SECONDS, WORKER_SECONDS, LEAST_SLOTS = 3, 120, 8


def _itself(value: Any) -> Any:
    return value


class _Future:
    """A Dask future that does not wait for ever on a cluster that has lost all its workers."""

    def __init__(self, future: Any) -> None:
        self._future, self._staffed = future, time.monotonic()

    def result(self, timeout: float) -> Any:
        try:
            # A time-out given to `result` itself would also cut short a slow transfer.
            self._future.exception(timeout)
        except TimeoutError:
            if self._future.client.nthreads():
                self._staffed = time.monotonic()
            elif time.monotonic() - self._staffed > WORKER_SECONDS:
                raise refusal("no-workers") from None
            raise
        return self._future.result()


class DaskWorkers(Workers):
    def __init__(self, client: Client) -> None:
        self._client = client
        # An adaptive cluster grows only as far as tasks are waiting.
        self.slots = max(LEAST_SLOTS, sum(client.nthreads().values()))
        self.stop = np.zeros(1, np.bool_)  # never set: a cancel drops the tasks not yet begun

    def share(self, value: Any) -> Any:
        # As a task, not by `scatter`: the scheduler then keeps a copy, and can restore the value
        # when the only worker that held it dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.derive(_itself, value)

    def derive(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._client.submit(function, *arguments, pure=False)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return _Future(self.derive(function, *arguments))


def _first_worker(client: Client, progress: Progress) -> None:
    """An adaptive cluster starts one only when there is work, so it is given some."""
    result_of(_Future(client.submit(int, pure=False)), progress)


def _check_versions(client: Client) -> None:
    def installed() -> str:  # local, so that it travels by value to a worker without segaudit
        try:
            from segaudit.version import VERSION
        except ImportError:
            return "–"
        return VERSION

    refuse_any(
        message("worker-version", worker=worker, found=found, wanted=VERSION)
        for worker, found in client.run(installed, on_error="ignore").items()
        if found != VERSION
    )


@contextmanager
def dask_workers(scheduler: Any, progress: Progress) -> Iterator[Workers]:
    """Workers behind an address, or behind a client, which stays the caller's to close."""
    with ExitStack() as stack:
        client = scheduler
        if isinstance(scheduler, str):
            try:
                client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError, TypeError) as error:
                raise refusal("no-scheduler", address=scheduler, detail=str(error)) from None
            stack.callback(client.close, CONNECT_SECONDS)
        elif not isinstance(scheduler, Client):
            raise refusal("setting-kind", setting="scheduler", value=repr(scheduler))
        try:
            _first_worker(client, progress)
            _check_versions(client)
            yield DaskWorkers(client)
        except (KilledWorker, CancelledError, OSError) as error:
            raise refusal("cluster-lost", detail=str(error)) from None
