"""Numba kernels with the project's settings. Importing this module imports Numba."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from exactlearn_core.interrupts import interrupt_held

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
    # Numba notices edits to the kernel's own file only. Its cache is filed by qualified name, so
    # a digest of the package there keeps a changed callee from being served stale.
    function.__qualname__ += "_" + _digest_of_package(function.__module__.partition(".")[0])
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no cache folder is writable
        compiled = numba.njit(**options)(function)
    compiled.compile = partial(_compile_or_load, compiled.compile)
    return cast("Function", compiled)


def inlined(function: Function) -> Function:
    """Let kernels call `function` at no cost. Called from Python, it stays plain Python."""
    return cast("Function", register_jitable(forceinline=True, error_model="numpy")(function))


@cache
def _digest_of_package(name: str) -> str:
    sources = sorted(Path(sys.modules[name].__path__[0]).rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:12]


@cache
def _announce_compiling() -> None:
    print("exactlearn: compiling kernels for this machine; this takes seconds.", file=sys.stderr)


def _compile_or_load(compile_: Callable[[Any], Any], signature: Any) -> Any:
    """LLVM's callbacks would swallow Ctrl-C, or crash on it, so it waits for the end of a pass."""
    with (
        interrupt_held() as deliver_interrupt,
        event.install_listener("numba:run_pass", _BetweenPasses(deliver_interrupt)),
    ):
        return compile_(signature)


class _BetweenPasses(event.Listener):  # type: ignore[misc]
    def __init__(self, deliver_interrupt: Callable[[], None]) -> None:
        self._deliver_interrupt = deliver_interrupt

    def on_start(self, started: Any) -> None:
        _announce_compiling()
        self._deliver_interrupt()

    def on_end(self, ended: Any) -> None:
        """The next pass starts at once."""
