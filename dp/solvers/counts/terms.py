"""What a model must tell the recursion: the weights and rewards of each cell of counts.

A *cell* is the four counts. A *row* is the cells s_a = 0..n_a that share n_a, n_b and s_b. A model
may keep each cell's values in a unit of that cell's own, chosen so that they never underflow. The
*weight* of an outcome is then its probability times the ratio of the two cells' units.
"""

import math
from typing import Any, Protocol

import numpy as np

LANES = 8

# The weights of the four bits that can be observed next.
FAILURE_A, SUCCESS_A, FAILURE_B, SUCCESS_B = range(4)
PRICE = 4  # of a restart that observes nothing
REWARD = 5  # for reaching the cell before the last step
LAST_REWARD = 6  # for reaching it at the last step
UNIT = 7  # true value = kept value x UNIT / scale
TERMS = 8


class Terms(Protocol):
    """A model's tables for some roots, as a NamedTuple whose `write` compiles."""

    @property
    def discount(self) -> Any: ...

    @property
    def payoff(self) -> Any:
        """What each success earns, in kept units, or None."""

    @property
    def scale(self) -> Any:
        """A common factor of all kept values."""

    def write(self, rows: np.ndarray, root: int, n_a: int, n_b: int, s_b: int) -> None:
        """Fill `rows` by `store_term`, for counts on top of those of the root with this number.

        Calls for one (n_b, s_b) come together, n_a falling.
        """


def width(n_a: Any) -> Any:
    """The length of a row, padded to whole lanes; for a number or an array."""
    return (n_a // LANES + 1) * LANES


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros that start on a cache line, so that no load of a padded row straddles two."""
    size = math.prod(shape)
    spare: np.ndarray = np.zeros(size + LANES, dtype)
    start = int(-spare.ctypes.data // 8 % LANES)
    return np.asarray(spare[start : start + size]).reshape(shape)
