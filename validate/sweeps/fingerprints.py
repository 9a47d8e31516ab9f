"""Digests of parameters and functions that are the same in every process.

A pickle will not do: it differs with what an object has cached, and names a function without
saying what it computes.
"""

import dataclasses
import dis
import hashlib
import inspect
import sys
from collections.abc import Iterator, Mapping, Set
from enum import Enum
from fractions import Fraction
from functools import cached_property, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import joblib
import numpy as np

_GLOBAL_READS = ("LOAD_GLOBAL", "LOAD_NAME")
_DEEPEST_UNPICKLABLE = 12  # a connection leads to everything


def fingerprint(value: object, *, code: bool) -> str:
    """A digest of `value`. Without `code`, functions and classes count by their names alone.

    With it, a function's digest covers its code, its defaults and the variables that it reads.
    Functions and classes of its own module are followed; for any other module, the file counts.
    """
    return hashlib.sha256(repr(_Describer(code).describe(value, None)).encode()).hexdigest()


class _Describer:
    def __init__(self, code: bool) -> None:
        self._code = code
        self._open: list[int] = []
        self._code_seen: dict[object, int] = {}

    def describe(self, value: Any, home: str | None) -> Any:
        """Nested lists of literals. `home` is the module of the function that reads `value`."""
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, int | float | complex | str | bytes | Fraction | range | Enum | None):
            return repr(value)
        if id(value) in self._open:
            return ["cycle", self._open.index(id(value))]
        self._open.append(id(value))
        parts = [self.describe(part, home) for part in self._parts(value, home)]
        self._open.pop()
        return [type(value).__qualname__, parts]

    def _parts(self, value: Any, home: str | None) -> list[Any]:
        if isinstance(value, list | tuple):
            return list(value)
        if isinstance(value, Mapping):
            return list(value.items())
        if isinstance(value, Set):
            return sorted(repr(self.describe(item, home)) for item in value)
        if isinstance(value, partial):
            return [value.func, value.args, sorted(value.keywords.items())]
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, property):
            return [value.fget, value.fset]
        if isinstance(value, cached_property):
            return [value.func]
        if isinstance(value, CodeType):
            return [value.co_code, value.co_consts, value.co_names, value.co_varnames]
        if isinstance(value, ModuleType):
            return [value.__name__, self._code and _digest_of_file(value)]
        if isinstance(value, FunctionType | type):
            return [value.__qualname__, self._code and repr(self._definition(value, home))]
        if hasattr(value, "__wrapped__"):  # such as a cached or compiled function
            return [value.__wrapped__]
        if dataclasses.is_dataclass(value):
            fields = (field.name for field in dataclasses.fields(value))
            return [type(value), *(getattr(value, name, None) for name in fields)]
        try:
            return [type(value), joblib.hash(value)]
        except Exception:  # it holds a lambda, a lock or a connection, or its class is local
            shallow = len(self._open) < _DEEPEST_UNPICKLABLE
            return [type(value), getattr(value, "__dict__", None) if shallow else None]

    def _definition(self, value: Any, home: str | None) -> Any:
        if value in self._code_seen:
            return self._code_seen[value]
        self._code_seen[value] = len(self._code_seen)
        module = value.__module__
        if isinstance(value, type):
            if module not in (home, "__main__"):
                return self.describe(sys.modules.get(module), home)
            members = {name: v for name, v in vars(value).items() if _is_member(name, v)}
            return self.describe([members, value.__bases__], module)
        own = [value.__code__, value.__defaults__, value.__kwdefaults__, vars(value)]
        own += [cell.cell_contents for cell in value.__closure__ or ()]
        if home not in (None, module):
            return self.describe([own, sys.modules.get(module)], home)
        names = sorted({*_names(value.__code__)} & value.__globals__.keys())
        return self.describe([own, [value.__globals__[name] for name in names]], module)


def _is_member(name: str, value: object) -> bool:
    """Whether the class's author wrote it, not Python."""
    return not name.startswith("__") or inspect.isroutine(value)


def _names(code: CodeType) -> Iterator[str]:
    yield from (op.argval for op in dis.get_instructions(code) if op.opname in _GLOBAL_READS)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _digest_of_file(module: ModuleType) -> str | None:
    path = Path(getattr(module, "__file__", None) or "")
    readable = path.suffix == ".py" and path.is_file()
    return hashlib.sha256(path.read_bytes()).hexdigest() if readable else None
