"""Checked reading of the switches that users pass in."""

import numpy as np

from exactlearn_core.errors import InputError


def true_or_false(name: str, value: object) -> bool:
    """Return `value` as a bool. Text is refused, since "no" would count as true."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)
