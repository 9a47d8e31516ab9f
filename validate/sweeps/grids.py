"""Reading a grid of parameters into its cells."""

import math
from collections.abc import Iterable, Mapping, Set
from itertools import islice, product
from typing import Any

from exactlearn_core.errors import InputError, TooLargeError

MOST_CELLS = 10**6


def read_grid(grid: Any) -> list[dict[str, Any]]:
    """All combinations of a mapping's values, the last varying fastest; or the cells as listed."""
    if isinstance(grid, Mapping):
        axes = [_axis(name, values) for name, values in grid.items()]
        _require_few(math.prod(map(len, axes)))
        return [dict(zip(grid, values, strict=True)) for values in product(*axes)]
    cells = list(islice(grid, MOST_CELLS + 1)) if isinstance(grid, Iterable) else [grid]
    _require_few(len(cells))
    for cell in cells:
        if not isinstance(cell, Mapping):
            raise InputError(
                "grid must map names to lists of values, or list a mapping for each cell; "
                f"it has {cell!r}"
            )
    return [dict(cell) for cell in cells]


def _axis(name: str, values: Any) -> list[Any]:
    if isinstance(values, Set):
        raise InputError(f"the values of {name} must have an order: give a list, not a set")
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        return [values]
    axis = list(islice(values, MOST_CELLS + 1))
    if not axis:
        raise InputError(f"grid has no values for {name}")
    return axis


def _require_few(cells: int) -> None:
    if cells > MOST_CELLS:
        raise TooLargeError(f"a sweep may have up to {MOST_CELLS:,} cells; let each cell do more")
