"""The base of every result: read-only, printable, and convertible to JSON."""

import dataclasses
import html
import math
from collections.abc import Mapping
from enum import Enum
from typing import Any

import numpy as np

_LARGEST_SAFE = 2**53


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Subclass with `@dataclass(frozen=True, eq=False, repr=False)`.

    Fields whose names start with an underscore are neither printed nor converted.
    """

    def __post_init__(self) -> None:
        for value in vars(self).values():
            for part in value if isinstance(value, tuple) else [value]:
                if isinstance(part, np.ndarray):
                    part.flags.writeable = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        Result.__post_init__(self)  # copied and unpickled arrays come back writeable

    def _public_fields(self) -> dict[str, Any]:
        names = (field.name for field in dataclasses.fields(self))
        return {name: getattr(self, name) for name in names if not name.startswith("_")}

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON values, with exact numbers as strings such as ``"2/3"``."""
        return {name: to_json_value(value) for name, value in self._public_fields().items()}

    def __repr__(self) -> str:
        fields = (f"{name}={_brief(value)}" for name, value in self._public_fields().items())
        return f"{type(self).__name__}({', '.join(fields)})"

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><th>{name}</th><td>{html.escape(_brief(value))}</td></tr>"
            for name, value in self._public_fields().items()
        )
        return f"<table><caption>{type(self).__name__}</caption>{rows}</table>"


def to_json_value(value: Any) -> Any:
    """Convert to what any reader of JSON keeps whole.

    Infinities become ``"inf"`` and ``"-inf"``. Integers above 2^53 become text too, since R and
    JavaScript read every number as a float.

    >>> to_json_value([2**53, 2**53 + 1])
    [9007199254740992, '9007199254740993']
    """
    if isinstance(value, Enum):
        return value.value if isinstance(value, str) else value.name.lower()
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, int):
        return value if abs(value) <= _LARGEST_SAFE else str(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(value)
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if isinstance(value, np.ndarray) and _is_safe(value):
        return value.tolist()
    if hasattr(value, "tolist"):  # NumPy's arrays and scalars, and SymPy's matrices
        return to_json_value(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): to_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json_value(item) for item in value]
    return str(value)


def _is_safe(array: np.ndarray) -> bool:
    if array.dtype.kind in "iu":
        return max(-int(array.min(initial=0)), int(array.max(initial=0))) <= _LARGEST_SAFE
    return array.dtype.kind in "bf" and bool(np.isfinite(array).all())


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"<{' x '.join(map(str, value.shape))} array>"
    if isinstance(value, float):
        return f"{value:.12g}"
    return str(to_json_value(value) if isinstance(value, Enum) else value)
