"""Turning a user's `rng` into random streams that give the same results with any workers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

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


def root_seed(rng: Any) -> np.random.SeedSequence:
    """The root of a job's random streams. A Generator advances; None draws from the system.

    Its `entropy` is an integer that gives the same root when passed as `rng`.
    """
    generator = generator_from(rng)
    # Any reader of JSON keeps a drawn seed exact.
    seed = rng if isinstance(rng, int | np.integer) else generator.integers(2**53)
    return np.random.SeedSequence(int(seed))


def stream_seeds(root: np.random.SeedSequence, start: int, stop: int) -> NDArray[np.uint64]:
    """Four random words for each run or chunk from `start` to `stop`, to seed its generator.

    A row depends on the root and its own number alone, so not on how the work is split.

    >>> root = root_seed(1)
    >>> np.array_equal(stream_seeds(root, 0, 10)[7:], stream_seeds(root, 7, 10))
    True
    """
    words = np.random.PCG64DXSM(root).advance(4 * start).random_raw(4 * (stop - start))
    return words.reshape(-1, 4)
