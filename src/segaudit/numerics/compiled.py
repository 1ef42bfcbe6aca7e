"""How kernels are compiled: serial, free of the GIL, and cached wherever a cache can be kept."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _MendingCache(FunctionCache):
    """A cache file that a crash or a full disk has damaged is written anew."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        """numba looks only at a kernel's own file, and not at those of the code that it calls."""
        beside = Path(self._py_func.__code__.co_filename).parent.glob("*.py")
        files = [*beside, *Path(__file__).parent.glob("*.py")]
        return super()._index_key(sig, codegen), max(file.stat().st_mtime for file in files)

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


def _compiled(function: Function, allocates: bool, **options: Any) -> Any:
    # Code that makes no arrays needs none of numba's counting of references to them.
    shared = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": allocates}
    return numba.njit(**shared, **options)(function)


def kernel(function: Function, allocates: bool = False) -> Function:
    """Compile a function that Python calls. Threads come from the caller, never from numba."""
    compiled = _compiled(function, allocates, nogil=True)
    with suppress(RuntimeError):  # no writable cache folder: compile in every process
        compiled._cache = _MendingCache(function)
    return compiled


def allocating_kernel(function: Function) -> Function:
    return kernel(function, allocates=True)


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call; it is cached as a part of them."""
    return _compiled(function, False, no_cpython_wrapper=True)


def allocating(function: Function) -> Function:
    """A subroutine that makes arrays."""
    return _compiled(function, True, no_cpython_wrapper=True)


def step(function: Function) -> Function:
    """A subroutine that is always inlined, so that lanes stay in their registers."""
    return _compiled(function, False, no_cpython_wrapper=True, forceinline=True)


@contextmanager
def on_compile(notify: Callable[[int], None]) -> Iterator[None]:
    """Call `notify` with 1 when a kernel that the cache lacks is being compiled, and -1 after."""

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            notify(1)

        def on_end(self, _: Any) -> None:
            notify(-1)

    with event.install_listener("numba:compile", Listener()):
        yield
