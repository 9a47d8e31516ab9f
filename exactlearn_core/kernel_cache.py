"""Keeping compiled kernels on disk, so that a later process need not compile them again.

Numba's own cache raises on a damaged file, sees edits to the kernel's own file only, and numbers
its files through an index on which two processes can race. Here each signature has one file, in
the folder that Numba chose, behind a checksum that also covers our source. So a damaged or
outdated file costs one recompile and no more.
"""

import hashlib
import io
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core import caching, serialize

from exactlearn_core.errors import InputError
from exactlearn_core.files import read_checked, write_checked
from exactlearn_core.sources import PACKAGES, digest_of_package, is_ours

# The packages whose code a package's kernels can call.
_CALLABLE_FROM = {"dp": ("dp", "exactlearn_core"), "analysis": ("analysis", "exactlearn_core")}
_LIBRARIES = "builtins", "copyreg", "numba", "numpy"


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        packages = _CALLABLE_FROM.get(function.__module__.partition(".")[0], PACKAGES)
        self._sources = "".join(map(digest_of_package, packages))

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        path = self._path(signature, context.codegen())
        content = path and read_checked(path, self._sources + path.name)
        return self._impl.rebuild(context, pickle.loads(content)) if content else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if (path := self._path(signature, compiled.codegen)) and self._impl.check_cachable(
            compiled
        ):
            content = serialize.dumps(self._impl.reduce(compiled))
            with suppress(OSError, InputError):
                path.parent.mkdir(parents=True, exist_ok=True)
                write_checked(path, self._sources + path.name, content)

    def _path(self, signature: Any, codegen: Any) -> Path | None:
        """The file for these argument types, or None if one of them comes from the user's code."""
        try:
            (finder := _CodeFinder()).dump(signature)
        except (pickle.PicklingError, TypeError, AttributeError):
            return None
        ours = sorted(finder.ours)  # a type's text names a class, but not its module
        key = str(signature), ours, codegen.magic_tuple(), numba.__version__, np.__version__
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        return Path(self.cache_path, f"{self._impl.filename_base}.{digest}.nbc")


class _CodeFinder(pickle.Pickler):
    """Lists our classes and functions in what it pickles, and fails on anyone else's."""

    def __init__(self) -> None:
        super().__init__(io.BytesIO())
        self.ours: set[str] = set()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, numba.core.dispatcher.Dispatcher):
            raise pickle.PicklingError  # a kernel passed as an argument has no lasting type
        if isinstance(value, type | FunctionType):
            module = value.__module__
            if is_ours(getattr(sys.modules.get(module), "__file__", None) or ""):
                self.ours.add(f"{module}.{value.__qualname__}")
            elif module.partition(".")[0] not in _LIBRARIES:
                raise pickle.PicklingError
        return NotImplemented
