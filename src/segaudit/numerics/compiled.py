"""How kernels are compiled: serial, free of the GIL, and cached wherever a cache can be kept."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _MendingCache(FunctionCache):
    """A cache file that a crash or a full disk has damaged is written anew."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling damaged bytes can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # the kernel is compiled; only the next run would be slower
            super().save_overload(sig, data)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. Threads come from the caller, never from numba."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # no writable cache folder: compile in every process
        compiled._cache = _MendingCache(function)
    return compiled


def step(function: Function) -> Function:
    """Compile a function that only kernels call; it is cached as a part of them."""
    return numba.njit(
        error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True
    )(function)


@contextmanager
def on_compile(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` whenever a kernel is compiled because the cache does not hold it."""

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            notify()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
