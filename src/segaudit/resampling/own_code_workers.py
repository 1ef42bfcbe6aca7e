"""Workers for a user's own code, which must run there as it does in the user's program."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

import sklearn

from segaudit.recipes.foreign import one_thread_per_fit
from segaudit.resampling import tasks
from segaudit.resampling.progress import Progress
from segaudit.resampling.relay import Relay
from segaudit.resampling.workers import Threads, Workers


def _with_output(output: str, function: Callable[..., Any], *arguments: Any) -> Any:
    with sklearn.config_context(transform_output=output):
        return function(*arguments)


class OwnCodeWorkers(Workers):
    def __init__(self, workers: Workers, relay: Relay) -> None:
        self._workers, self._relay = workers, relay
        self.slots, self.stop = workers.slots, workers.stop
        # A pipeline may rely on this setting, which scikit-learn keeps for each thread apart.
        self._output = sklearn.get_config()["transform_output"]

    def share(self, value: Any) -> Any:
        return self._workers.share(value)

    def derive(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._workers.derive(function, *arguments)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        task = partial(_with_output, self._output, function)
        if function is tasks.rebuild and isinstance(self._workers, Threads):
            task = partial(self._relay.run, task)
        return self._workers.submit(task, *arguments)


@contextmanager
def for_own_code(workers: Workers, progress: Progress) -> Iterator[Workers]:
    # Thread limits and warning filters are global, and fits that overlap restore them wrongly.
    with (
        one_thread_per_fit(),
        warnings.catch_warnings(),
        closing(Relay(workers.slots, progress)) as relay,
    ):
        yield OwnCodeWorkers(workers, relay)
