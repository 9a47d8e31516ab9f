"""Telling a built-in game, rule or model from a subclass that behaves differently.

The solvers and simulators have the built-in definitions compiled in, and never call an object's
own methods. For a subclass that overrides one, they would give the parent's numbers.
"""

import dataclasses
import inspect
from functools import cached_property
from typing import Any

from exactlearn_core.errors import InputError

_PACKAGES = "analysis", "dp", "validate"


def built_in_class(value: object) -> type[Any]:
    """The nearest of our own classes that `value` is an instance of, or else `object`."""
    ours = (cls for cls in type(value).__mro__ if cls.__module__.partition(".")[0] in _PACKAGES)
    return next(ours, object)


def overridden_names(value: object) -> list[str]:
    """The members of its built-in class that `value`, or its class, replaces.

    New members do not count, nor does an `__init__` that only chooses the arguments.
    """
    parent = built_in_class(value)
    if type(value) is parent:
        return []
    fields = (
        {f.name for f in dataclasses.fields(parent)} if dataclasses.is_dataclass(parent) else ()
    )

    def is_replaced(name: str) -> bool:
        original = inspect.getattr_static(parent, name, None)
        is_stored = name in fields or isinstance(original, cached_property)
        found = inspect.getattr_static(type(value) if is_stored else value, name, None)
        return found is not original

    names = {name for name in (*dir(parent), *fields) if not name.startswith(("__", "_abc_"))}
    return sorted(filter(is_replaced, names | {"__getattribute__"}))


def require_built_in_behaviour(value: object) -> None:
    """Refuse an instance of a subclass that overrides anything."""
    if names := overridden_names(value):
        own, parent = type(value).__name__, built_in_class(value).__name__
        raise InputError(
            f"{own} overrides {', '.join(names)} of {parent}, which exactlearn's engines would "
            "ignore; they take the built-in classes only, as their arguments define them"
        )
