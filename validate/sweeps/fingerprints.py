"""Digests that change whenever a value changes, or any of the user's code that it leads to.

An object is taken apart as pickle would do it, so every kind of object is followed. Unlike a
pickle, a digest looks inside the user's functions, classes and modules, as they are in memory now,
and is the same in every process.
"""

import copyreg
import hashlib
import os
import pickle
import random
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from fractions import Fraction
from functools import cache, cached_property
from pathlib import Path
from types import (
    CodeType,
    FunctionType,
    MappingProxyType,
    MethodType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from validate.sweeps.user_code import globals_of, is_users, used_by, without_dunders

GENERATORS = random.Random, np.random.RandomState, np.random.Generator

_PLAIN = {type(None), bool, int, float, complex, str, bytes, Fraction}
# For the types that pickle cannot take apart, the attributes that say what they do.
_ATTRIBUTES = {
    CodeType: "co_code co_consts co_names co_varnames co_argcount co_flags co_exceptiontable",
    MethodType: "__func__ __self__",
    property: "fget fset",
    cached_property: "func",
    Enum: "__class__ _name_ _value_",
    WeakKeyDictionary: "",  # a library's cache
}


def fingerprint(
    value: object, definitions: dict[int, Any] | None = None, *, ignored: tuple[type, ...] = ()
) -> bytes:
    """A digest of `value`, less any objects of the `ignored` types.

    The user's code that it leads to is added to `definitions`, by id.
    """
    try:
        return _Walk({} if definitions is None else definitions, ignored).digest(value)
    except RecursionError:  # too deep to know, so it equals nothing
        return os.urandom(32)


def fingerprints_of_cells(
    cells: list[dict[str, Any]], definitions: dict[int, Any] | None = None
) -> list[bytes]:
    """A digest of each cell's parameters. A value that many cells share is read once."""
    values = {id(value): value for cell in cells for value in cell.values()}
    digests = {key: fingerprint(value, definitions) for key, value in values.items()}
    return [
        b"".join(f"{name}=".encode() + digests[id(cell[name])] for name in sorted(cell))
        for cell in cells
    ]


class _Walk:
    def __init__(self, definitions: dict[int, Any], ignored: tuple[type, ...]) -> None:
        self._definitions, self._ignored = definitions, ignored
        self._seen: dict[int, tuple[bytes, Any]] = {}  # holds each object, lest its id be reused

    def digest(self, value: Any, depth: int = 0, is_inside_code: bool = False) -> bytes:
        if type(value) in _PLAIN:
            return hashlib.sha256(pickle.dumps(value, 4)).digest()
        if isinstance(value, self._ignored):
            return b""
        if id(value) in self._seen:
            return self._seen[id(value)][0]
        self._seen[id(value)] = self.digest(f"cycle to depth {depth}"), value
        is_code = _is_users_code(value)
        # A function inside other code needs no entry: it goes wherever that code goes.
        if is_code and (not is_inside_code or isinstance(value, type | ModuleType)):
            self._definitions[id(value)] = value
        digests = []
        for part in _parts(value, is_code):
            digests.append(self.digest(part, depth + 1, is_inside_code or is_code))
        if isinstance(value, set | frozenset):
            digests.sort()
        digest = hashlib.sha256(b"".join([type(value).__name__.encode(), *digests])).digest()
        self._seen[id(value)] = digest, value
        return digest


def _is_users_code(value: Any) -> bool:
    if isinstance(value, ModuleType):
        return is_users(vars(value))
    if isinstance(value, FunctionType) and is_users(value.__globals__):
        return True
    if isinstance(value, type) and _is_written_in_c(value):  # its module may not exist
        return False
    is_code = isinstance(value, FunctionType | type) or _is_librarys_wrapper(value)
    return is_code and is_users(globals_of(getattr(value, "__module__", "builtins")))


def _is_written_in_c(kind: type) -> bool:
    has_own_slot = any(
        isinstance(member, WrapperDescriptorType) and member.__objclass__ is kind
        for member in vars(kind).values()
    )
    return has_own_slot or not isinstance(vars(kind).get("__module__"), str)


def _is_librarys_wrapper(value: Any) -> bool:
    """Whether it is a function under a decorator such as `functools.cache` or `numba.njit`."""
    if isinstance(value, staticmethod | classmethod):
        return True
    return callable(value) and "__wrapped__" in _vars(value) and not _is_users_code(type(value))


def _parts(value: Any, is_users_code: bool) -> list[Any]:
    if type(value) in (list, tuple):
        return list(value)
    if type(value) in (dict, MappingProxyType):
        return [*value.keys(), *value.values()]
    if isinstance(value, set | frozenset):
        return [type(value), _vars(value), *value]
    if isinstance(value, ModuleType):
        contents = without_dunders(vars(value)) if is_users_code else _release(value.__name__)
        return [value.__name__, contents]
    if isinstance(value, FunctionType | type):
        name = value.__qualname__
        if not is_users_code and "<locals>" not in name:
            return [name, str(value.__module__), _release(str(value.__module__))]
        if isinstance(value, type):
            members = sorted(without_dunders(vars(value)).items())
            return [name, type(value), value.__bases__, members]
        own = [name, value.__code__, value.__defaults__, value.__kwdefaults__, vars(value)]
        return [*own, *_closure(value), used_by(value) if is_users(value.__globals__) else None]
    if _is_librarys_wrapper(value):
        return [value.__wrapped__]
    for kind, names in _ATTRIBUTES.items():
        if isinstance(value, kind):
            return [getattr(value, name) for name in names.split()]
    return [type(value), *_pickled_parts(value)]


def _pickled_parts(value: Any) -> list[Any]:
    try:
        reduce = copyreg.dispatch_table.get(type(value))
        recipe = reduce(value) if reduce else value.__reduce_ex__(4)
    except Exception:  # a lock, an open file or a connection
        return [_vars(value)] if _is_users_code(type(value)) else []
    if isinstance(recipe, str):
        return [recipe, _vars(value)]
    # How to create it, with what arguments, its state, and iterators over its items.
    parts = [*recipe[:3], *(items and list(items) for items in recipe[3:5])]
    if len(parts) > 2 and type(state := parts[2]) is dict:
        parts[2] = {k: v for k, v in state.items() if not _is_librarys_memo(type(value), k)}
    return parts


def _is_librarys_memo(kind: type, name: Any) -> bool:
    """Whether the attribute only remembers what follows from the others, as a game's threshold."""
    member = getattr(kind, str(name), None)
    return isinstance(member, cached_property) and not _is_users_code(member.func)


def _closure(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # the variable has no value yet
            yield cell.cell_contents


def _vars(value: Any) -> dict[str, Any]:
    try:
        return dict(object.__getattribute__(value, "__dict__"))
    except AttributeError:
        return {}


def _release(module_name: str) -> tuple[str, bytes | None]:
    """What tells one release of a library from another: its version, and the module's file."""
    version = str(globals_of(str(module_name).partition(".")[0]).get("__version__"))
    file = globals_of(module_name).get("__file__")
    try:
        return version, _digest_of_file(file, Path(file).stat().st_mtime_ns) if file else None
    except OSError:  # it is in an archive, or was removed
        return version, None


@cache
def _digest_of_file(file: str, modified: int) -> bytes:
    return hashlib.sha256(Path(file).read_bytes()).digest()
