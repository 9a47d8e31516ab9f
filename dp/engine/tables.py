"""Tables over (n, s) of a Beta prior, from which models write their terms."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from dp.beta import Beta
from dp.engine.rows import LANES, aligned_zeros, width

# The evidence of one sequence is MANTISSA x 2**EXPONENT, since a float would underflow.
P_FAILURE, P_SUCCESS, MANTISSA, EXPONENT, LOG_MANTISSA = range(5)
COLUMNS = 5


def number(value: Fraction | int, exact: bool) -> Any:
    """A number as the solver computes with it. FLINT's rationals are ten times Fraction's speed."""
    if not exact:
        return float(value)
    from flint import fmpq

    return fmpq(*value.as_integer_ratio())


def beta_table(prior: Beta, horizon: int, exact: bool) -> np.ndarray:
    """`table[n, column, s]` for s successes in n bits. Padding has probability 0, evidence 1."""
    alpha, beta = (number(x, exact) for x in prior)
    table = aligned_zeros(
        (horizon + 1, COLUMNS, width(horizon) + LANES), object if exact else float
    )
    table[:, MANTISSA] = number(1, exact)
    n, s = np.nonzero(np.tri(horizon + 1, dtype=bool))
    up = _rising(alpha, horizon, exact).take(s, axis=1)
    down = _rising(beta, horizon, exact).take(n - s, axis=1)
    total = _rising(alpha + beta, horizon, exact).take(n, axis=1)
    table[n, P_FAILURE, s] = down[0] / total[0]
    table[n, P_SUCCESS, s] = up[0] / total[0]
    table[n, MANTISSA, s] = up[1] * down[1] / total[1]
    table[n, EXPONENT, s] = up[2] + down[2] - total[2]
    if not exact:
        table[:, LOG_MANTISSA] = np.log(table[:, MANTISSA])
    return table


def _rising(x: Any, horizon: int, exact: bool) -> np.ndarray:
    """For n = 0..horizon: x + n, and the mantissa and exponent of x (x + 1) ... (x + n - 1)."""
    columns, mantissa, exponent = [], number(1, exact), 0
    for n in range(horizon + 1):
        columns.append((x + n, mantissa, exponent))
        mantissa, shift = (mantissa * (x + n), 0) if exact else math.frexp(mantissa * (x + n))
        exponent += shift
    return np.array(columns, object if exact else float).T
