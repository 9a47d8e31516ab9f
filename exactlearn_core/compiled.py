"""Numba kernels with the project's settings. Importing this module imports Numba."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_KERNELS: set[object] = set()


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
    _KERNELS.add(compiled)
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


class _CompileNotice(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"] in _KERNELS:
            _announce_compiling()

    def on_end(self, ended: Any) -> None:
        """Nothing to say: the job's own output follows."""


event.register("numba:compile", _CompileNotice())
