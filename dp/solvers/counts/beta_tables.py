"""Tables over (n, s) of a Beta prior, from which models write their terms."""

from fractions import Fraction
from typing import Any

import numpy as np

from dp.models.beta import Beta
from dp.solvers.counts.terms import LANES, aligned_zeros, width
from exactlearn_core.numbers import to_flint

# The evidence of one sequence is MANTISSA x 2**EXPONENT, since a float would underflow.
P_FAILURE, P_SUCCESS, MANTISSA, EXPONENT, LOG_MANTISSA = range(5)
COLUMNS = 5


def number(value: Fraction | int, exact: bool) -> Any:
    """A number as the solver computes with it."""
    return to_flint(value) if exact else float(value)


def priors_after(prior: Beta, counts: np.ndarray, exact: bool) -> np.ndarray:
    """A row (alpha, beta) for each row of successes and failures."""
    kind = object if exact else float
    return np.asarray(np.array([number(x, exact) for x in prior], kind) + counts.astype(kind))


def beta_tables(priors: np.ndarray, horizon: int) -> np.ndarray:
    """`tables[prior, n, column, s]` for s successes in n bits, in the priors' kind of number.

    Padding has probability 0 and evidence 1.
    """
    exact = priors.dtype == object
    shape = len(priors), horizon + 1, COLUMNS, width(horizon) + LANES
    tables = aligned_zeros(shape, object if exact else float)
    tables[:, :, MANTISSA] = number(1, exact)
    n, s = np.nonzero(np.tri(horizon + 1, dtype=bool))
    rising = _rising(np.array([*priors.T, priors.sum(axis=1)]), horizon)
    up, down, total = (rising[:, i].take(at, axis=-1) for i, at in enumerate((s, n - s, n)))
    tables[:, n, P_FAILURE, s] = down[0] / total[0]
    tables[:, n, P_SUCCESS, s] = up[0] / total[0]
    tables[:, n, MANTISSA, s] = mantissas = up[1] * down[1] / total[1]
    tables[:, n, EXPONENT, s] = up[2] + down[2] - total[2]
    if not exact:
        tables[:, n, LOG_MANTISSA, s] = np.log(mantissas)
    return tables


def _rising(x: np.ndarray, horizon: int) -> np.ndarray:
    """For n = 0..horizon: x + n, and the mantissa and exponent of x (x + 1) ... (x + n - 1)."""
    found = np.zeros((3, *x.shape, horizon + 1), x.dtype)
    sums, mantissas, exponents = found
    sums[:] = x[..., None] + np.arange(horizon + 1).astype(x.dtype)
    mantissas[..., 0], mantissas[..., 1:] = x / x, sums[..., :-1]
    if x.dtype != object:  # any exponents near the true ones will do: scaling by them is exact
        exponents[:] = np.ceil(np.log2(mantissas).cumsum(axis=-1))
        mantissas[..., 1:] = np.ldexp(mantissas[..., 1:], -np.diff(exponents).astype(np.intc))
    mantissas[:] = mantissas.cumprod(axis=-1)
    return found
