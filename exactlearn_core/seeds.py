"""Checked reading of the `rng` that users pass in."""

from typing import Any

import numpy as np

from exactlearn_core.errors import InputError


def generator_from(rng: Any) -> np.random.Generator:
    """`numpy.random.default_rng`, with an error that names the argument.

    >>> generator_from(1).random() == generator_from(np.int64(1)).random()
    True
    """
    try:
        if not isinstance(rng, bool):
            return np.random.default_rng(rng)
    except (TypeError, ValueError):
        pass
    raise InputError(f"rng must be a seed of at least 0 or a Generator, not {rng!r}")
