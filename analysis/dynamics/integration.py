"""Following the drift with SciPy, for a batch of starts as one system of log-weights."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.integrate import BDF, DOP853

from analysis.dynamics.drift import RECEIVER_ROWS, SENDER_ROWS, LogRows, growth, log_rows
from analysis.dynamics.symmetry import representatives
from analysis.weights import Floats

# After this many memory spans an explicit method's steps are limited by stability, not accuracy.
_STIFF_AFTER = 400
_NEGLIGIBLE = 1e-9  # in the Jacobian, which only guides Newton's method
_RELATIVE_TOLERANCE = 1e-13
_NUDGE = 1e-6


def both_rows(log_weights: Floats) -> tuple[LogRows, LogRows]:
    return log_rows(log_weights[0], SENDER_ROWS), log_rows(log_weights[1], RECEIVER_ROWS)


class Flow:
    """The drift of log-weights of shape (player, state, signal, start)."""

    def __init__(self, prior: Floats, forgetting: float, start: Floats) -> None:
        self._prior, self._forgetting, self._shape = prior, forgetting, start.shape
        self._zeros = np.flatnonzero(np.isneginf(start))  # they stay zero, outside the system
        self._equal = representatives(prior, start)
        self._all_differ = bool((self._equal == np.arange(start.size)).all())
        self._start = np.nan_to_num(start.ravel(), neginf=0)

    def _log_weights(self, variables: Floats) -> Floats:
        values = variables.copy() if self._all_differ else variables[self._equal]
        values[self._zeros] = -np.inf
        return values.reshape(self._shape)

    def _drift(self, rounds: float, variables: Floats) -> Floats:
        rows = both_rows(self._log_weights(variables))
        rates = np.empty(self._shape)
        for player, (gain, loss) in enumerate(
            growth(self._prior, 1 - self._forgetting, *rows, np.exp)
        ):
            np.subtract(gain, loss, out=rates[player])
        rates.ravel()[self._zeros] = 0
        return rates.ravel()

    def _jacobian(self, rounds: float, variables: Floats) -> Any:
        """By differences, in all starts at once, and only for weights that still matter."""
        sender, receiver = both_rows(self._log_weights(variables))
        influence = np.array(
            [
                sender.probabilities - np.minimum(receiver.totals, 0),
                receiver.probabilities - np.minimum(sender.totals, 0),
            ]
        )
        size, starts = variables.size, self._shape[-1]
        base, blocks = self._drift(rounds, variables), []
        for cell in np.flatnonzero(influence.max(axis=-1) > np.log(_NEGLIGIBLE)):
            nudged = variables.copy()
            nudged[cell * starts : (cell + 1) * starts] += _NUDGE
            slopes = (self._drift(rounds, nudged) - base) / _NUDGE
            rows = np.flatnonzero(abs(slopes) > _NEGLIGIBLE * self._forgetting * self._prior.min())
            blocks.append((slopes[rows], rows, cell * starts + rows % starts))
        values, rows, columns = map(np.concatenate, zip(*blocks, strict=True))
        return sparse.csc_matrix((values, (rows, columns)), shape=(size, size))

    def follow(self, rounds: Floats, tolerance: float) -> Iterator[Floats]:
        """The log-weights after each of `rounds`, which rise."""
        # SciPy bounds the mean square error, in which one start's error could hide.
        accuracy = {"atol": tolerance / self._shape[-1] ** 0.5, "rtol": _RELATIVE_TOLERANCE}
        stiff = (
            _STIFF_AFTER / (self._forgetting * self._prior.max()) if self._forgetting else np.inf
        )
        # Learning slows down as the weights grow, so it is smooth in the logarithm of time.
        totals = (rows.totals.min() for rows in both_rows(self._log_weights(self._start)))
        unit = np.exp(min(totals))

        def in_log_time(time: float, variables: Floats) -> Floats:
            rates: Floats = self._drift(time, variables) * (unit * np.exp(time))
            return rates

        end = np.log1p(min(stiff, rounds[-1]) / unit)
        solver = _quietly(lambda: DOP853(in_log_time, 0, self._start, end, **accuracy))
        yield from self._visit(solver, np.log1p(rounds[rounds <= stiff] / unit).clip(max=end))
        if rounds[-1] > stiff:
            yield from self._visit(solver, np.array([end]), silently=True)
            solver = BDF(self._drift, stiff, solver.y, rounds[-1], jac=self._jacobian, **accuracy)
            yield from self._visit(solver, rounds[rounds > stiff])

    def _visit(self, solver: Any, times: Floats, silently: bool = False) -> Iterator[Floats]:
        between = None
        for time in times:
            while solver.t < time:
                between = None
                if problem := _quietly(solver.step):
                    raise ArithmeticError(f"the mean field could not be followed: {problem}")
            if time < solver.t:
                between = between or solver.dense_output()
            if not silently:
                yield self._log_weights(between(time) if between and time < solver.t else solver.y)


def _quietly(job: Callable[[], Any]) -> Any:
    """A trial step that is far too long overflows, and is then rejected."""
    with np.errstate(over="ignore", invalid="ignore"):
        return job()
