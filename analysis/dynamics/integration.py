"""Solving the mean field's differential equation with SciPy, for many starts as one system.

The unknowns are the logarithms of the weights. A path is solved in *segments*, each with its own
solver: an explicit one at first, and an implicit one once forgetting has made the system stiff. A
*memory span* is the time over which forgetting shrinks a weight by a factor of e.
"""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.integrate import BDF, DOP853

from analysis.dynamics.drift import RECEIVER_ROWS, SENDER_ROWS, LogRows, growth, log_rows
from analysis.dynamics.symmetry import representatives
from analysis.games.weights import Floats
from exactlearn_core.errors import TooLargeError

# After this many memory spans an explicit method's steps are limited by stability, not accuracy.
_STIFF_AFTER = 400
_NEGLIGIBLE = 1e-9  # in the Jacobian, which only guides Newton's method
_RELATIVE_TOLERANCE = 1e-13
_DIFFERENCE_STEP = 1e-6
_MOST_SEGMENTS = 100

# A solver, a function from rounds to the solver's clock, and the inverse of that function.
_Segment = tuple[Any, Callable[[float], float], Callable[[float], float]]


def both_rows(log_weights: Floats) -> tuple[LogRows, LogRows]:
    """The sender's and the receiver's `LogRows`."""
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
        """A sparse Jacobian by finite differences, over the weights that still matter.

        Starts do not affect each other, so one evaluation gives a weight's column in all of them.
        """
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
            nudged[cell * starts : (cell + 1) * starts] += _DIFFERENCE_STEP
            slopes = (self._drift(rounds, nudged) - base) / _DIFFERENCE_STEP
            rows = np.flatnonzero(abs(slopes) > _NEGLIGIBLE * self._forgetting * self._prior.min())
            blocks.append((slopes[rows], rows, cell * starts + rows % starts))
        values, rows, columns = map(np.concatenate, zip(*blocks, strict=True))
        return sparse.csc_matrix((values, (rows, columns)), shape=(size, size))

    def follow(self, rounds: Floats, tolerance: float) -> Iterator[Floats]:
        """The log-weights after each of `rounds`, which rise."""
        # SciPy bounds the root mean square of the errors, in which one start's error could hide. So
        # the tolerance shrinks with the number of starts.
        accuracy = {"atol": tolerance / self._shape[-1] ** 0.5, "rtol": _RELATIVE_TOLERANCE}
        loss = self._forgetting * self._prior.max()
        stiff = _STIFF_AFTER / loss if loss else np.inf
        waiting, passed, variables = deque(rounds), 0.0, self._start
        # A nearly empty row can fill up in less time than a float clock resolves. The solver then
        # gives up, and a new segment goes on from there with its clock at 0.
        for _ in range(_MOST_SEGMENTS * self._shape[-1]):
            end = min(stiff, rounds[-1]) if passed < stiff else rounds[-1]
            make = self._explicit_segment if passed < stiff else self._implicit_segment
            solver, clock, elapsed = _ignoring_overflow(make, variables, end - passed, accuracy)
            while waiting:
                between = None
                while waiting and (time := clock(waiting[0] - passed)) <= solver.t:
                    waiting.popleft()
                    if time < solver.t and solver.t_old is not None:
                        between = between or solver.dense_output()
                        yield self._log_weights(between(time))
                    else:
                        yield self._log_weights(solver.y)
                if solver.status != "running" or _ignoring_overflow(solver.step):
                    break
            if not waiting:
                return
            passed = end if solver.status == "finished" else passed + elapsed(solver.t)
            variables = solver.y
        raise TooLargeError(
            f"near round {passed:,.0f} a row of weights changes faster than floats can follow; "
            "ask for fewer rounds, or start from larger weights"
        )

    def _explicit_segment(
        self, start: Floats, length: float, accuracy: dict[str, float]
    ) -> _Segment:
        """An explicit solver whose clock is the logarithm of time.

        Learning slows down as the weights grow, so equal steps on that clock are about equally
        hard.
        """
        least = min(rows.totals.min() for rows in both_rows(self._log_weights(start)))
        unit = max(np.exp(least), 1e-200)

        def drift(time: float, variables: Floats) -> Any:
            return self._drift(time, variables) * (unit * np.exp(time))

        solver = DOP853(drift, 0, start, np.log1p(length / unit), **accuracy)
        return solver, lambda n: np.log1p(max(n, 0) / unit), lambda time: unit * np.expm1(time)

    def _implicit_segment(
        self, start: Floats, length: float, accuracy: dict[str, float]
    ) -> _Segment:
        return BDF(self._drift, 0, start, length, jac=self._jacobian, **accuracy), float, float


def _ignoring_overflow(job: Callable[..., Any], *arguments: Any) -> Any:
    """Run `job` without NumPy's warnings. A trial step may overflow, and is then rejected."""
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        return job(*arguments)
