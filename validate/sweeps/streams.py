"""Numbering a cell's random stream by its parameters.

The number is a digest of the values written out as text. It uses no pickle and no code, so it is
the same on every Python and NumPy version, and after any edit. To change the text would change
every seeded result.
"""

import dataclasses
import hashlib
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Set
from enum import Enum
from fractions import Fraction
from functools import cached_property, partial
from pathlib import PurePath
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_PLAIN = int | float | complex | str | bytes | Fraction | range | Enum | None
_ADDRESS = re.compile(r" at 0x\w+")
_DEEPEST = 40


def stream_number(cell: dict[str, Any]) -> int:
    text = repr(_describe(sorted(cell.items()), (), set()))
    return int(hashlib.sha256(text.encode()).hexdigest()[:32], 16)


def counted_off(digests: Iterable[Hashable]) -> Iterator[tuple[Any, ...]]:
    """Each cell's digest with its count so far, from 1: equal cells are replicates."""
    repeats: Counter[Hashable] = Counter()
    for digest in digests:
        repeats[digest] += 1
        yield digest, repeats[digest]


def _describe(value: Any, outer: tuple[int, ...], opened: set[int]) -> Any:
    """Nested lists of text. `outer` has the ids of the objects that hold `value`, and `opened` of
    all whose attributes have been listed: in a network, very many routes lead to each.
    """
    if isinstance(value, np.generic):
        value = float(value) if isinstance(value, np.floating) else value.item()
    if isinstance(value, _PLAIN):
        return _ADDRESS.sub("", repr(value)) if isinstance(value, Enum) else repr(value)
    if id(value) in outer or len(outer) > _DEEPEST:
        return "cycle"
    if isinstance(value, PurePath):
        return ["Path", value.as_posix()]
    outer = *outer, id(value)
    return [
        type(value).__qualname__,
        [_describe(part, outer, opened) for part in _parts(value, outer, opened)],
    ]


def _parts(value: Any, outer: tuple[int, ...], opened: set[int]) -> list[Any]:
    kind = type(value)
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, Set):
        return sorted(repr(_describe(item, outer, set(opened))) for item in value)
    if isinstance(value, partial):
        return [value.func, value.args, sorted(value.keywords.items())]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, FunctionType | type | ModuleType):
        return [getattr(value, "__qualname__", value.__name__), False]
    if hasattr(value, "__wrapped__"):  # such as a cached or compiled function
        return [value.__wrapped__]
    if dataclasses.is_dataclass(value):
        # A field that we mark as optional counts only when set, so adding one changes no stream.
        fields = ((field, getattr(value, field.name, None)) for field in dataclasses.fields(value))
        return [
            kind,
            *(x for field, x in fields if not (x is None and "optional" in field.metadata)),
        ]
    if hasattr(kind, "__array__"):
        try:
            array = np.asarray(value)
        except (TypeError, RuntimeError):  # such as a tensor on a GPU
            return [repr(value)]
        if array.dtype.kind in "biuf":
            return [array.shape, hashlib.sha256(array.astype("<f8").tobytes()).hexdigest()]
        return [array.shape, array.tolist()]
    if kind.__module__.startswith("scipy.") and hasattr(value, "dist"):  # such as beta(1, 2)
        return [value.dist.name, value.args, sorted(value.kwds.items())]
    is_formula = hasattr(kind, "free_symbols")
    if isinstance(value, np.ufunc) or is_formula or not hasattr(value, "__dict__"):
        is_unwritten = repr(value) == object.__repr__(value)
        slots = getattr(kind, "__slots__", ()) if is_unwritten else ()
        text = "" if slots else _ADDRESS.sub("", repr(value))
        return [text, *(getattr(value, name, None) for name in sorted(slots))]
    if id(value) in opened:
        return []
    opened.add(id(value))
    return [
        (name, attribute)
        for name, attribute in sorted(vars(value).items())
        if not isinstance(getattr(kind, name, None), cached_property)
    ]
