"""The decorators that compile a function to machine code with Numba, which makes it a *kernel*.

All kernels share these settings, the cache on disk, and the handling of Ctrl-C. Importing this
module imports Numba.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable

from exactlearn_core.interrupts import interrupt_held
from exactlearn_core.kernel_cache import KernelCache
from exactlearn_core.sources import is_ours

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` on first use, without the GIL, and keep the machine code on disk.

    It may return one array, or numbers. While Numba builds a named tuple or a tuple of arrays, a
    pending Ctrl-C becomes a crash or a SystemError.
    """
    return _compile(function)


def bare_kernel(function: Function) -> Function:
    """A `kernel` that creates no arrays, and so need not count references to them."""
    return _compile(function, _nrt=False)


def _compile(function: Function, **options: object) -> Function:
    if numba.config.DISABLE_JIT:
        # Kernels rely on machine arithmetic, which overflows and divides by zero without a word.
        plain = np.errstate(all="ignore")(function)
        vars(plain)["py_func"] = function  # as Numba names the source of a compiled function
        return plain
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    if is_ours(function.__code__.co_filename):
        with suppress(RuntimeError, OSError):  # no cache folder is writable
            compiled._cache = KernelCache(function)
    compiled.compile = partial(_compile_or_load, compiled.compile)
    return cast("Function", compiled)


def inlined(function: Function) -> Function:
    """Let kernels call `function` at no cost. Called from Python, it stays plain Python."""
    return cast("Function", register_jitable(forceinline=True, error_model="numpy")(function))


@cache
def _announce_compiling() -> None:
    print("exactlearn: compiling kernels for this machine; this takes seconds.", file=sys.stderr)


def _compile_or_load(compile_: Callable[[Any], Any], signature: Any) -> Any:
    """Compile, and let Ctrl-C through only between the compiler's passes.

    During a pass, LLVM's callbacks would swallow the interrupt, or crash on it.
    """
    with (
        interrupt_held() as deliver_interrupt,
        event.install_listener("numba:run_pass", _BetweenPasses(deliver_interrupt)),
    ):
        return compile_(signature)


class _BetweenPasses(event.Listener):  # type: ignore[misc]
    """Numba calls this at each pass of its compiler, which is where it is safe to stop."""

    def __init__(self, deliver_interrupt: Callable[[], None]) -> None:
        self._deliver_interrupt = deliver_interrupt

    def on_start(self, started: Any) -> None:
        _announce_compiling()
        self._deliver_interrupt()

    def on_end(self, ended: Any) -> None:
        """The next pass starts at once."""
