"""The law of the chain at discount 0 after any number of rounds.

It is stepped round by round, without subtraction, until the law of the runs that have no
convention yet stops changing. From then on the same share of them finds one in every round, so
the rest is a geometric series. A very rare state delays that too long; then it leaps ahead in a
Krylov space of the chain's resolvent.
"""

import math
from typing import NamedTuple

import numpy as np

from analysis.game import SignalingGame
from analysis.learning.chain import float_chain
from analysis.learning.chain_sizes import MOST_TO_ELIMINATE, affordable_steps, steps_to_settle
from analysis.learning.elimination import Elimination
from analysis.rule import RothErev
from analysis.weights import Floats
from exactlearn_core.errors import TooLargeError
from exactlearn_core.progress import progress

_STEPS_BEFORE_LEAPING = 20_000
_STEPS_AT_ONCE = 50
_SETTLED = 5e-14  # the relative change of every position's share over those steps
_LEAP = 2000  # each leap multiplies the round by up to this
_LEAP_ERROR = 1e-11
_LARGEST_BASIS = 200


class Snapshot(NamedTuple):
    searching: float  # the chance of no convention yet
    loss: float  # the mean of 1 minus the success rate
    square_loss: float
    failure: float
    arriving: float  # the chance of a first convention in the next round
    arrived: float  # 1 - searching, with its own digits


class _Leap(NamedTuple):
    """From round `first` to round `last`, the law is a sum of geometric series."""

    first: int
    last: float
    log_ratios: np.ndarray
    terms: np.ndarray  # by series and measure


class Course:
    """Answers for any round, and computes no further than it has been asked."""

    def __init__(self, game: SignalingGame, rule: RothErev, size: float) -> None:
        self._chain = chain = float_chain(game, rule, size)
        self.positions = len(chain.exits)
        self._forward = chain.moves.T
        ones = np.ones(self.positions)
        self._measures = np.array([ones, chain.losses, chain.losses**2, chain.fails, chain.exits])
        self._shares = np.eye(1, self.positions)[0]  # of the runs with no convention yet
        self._searching = float(self.positions > 0)
        self._history = [np.append(self._measures @ self._shares, 1 - self._searching)]
        self._settled = self.positions == 0
        self._leaps: list[_Leap] = []
        self._expected_steps = steps_to_settle(game)
        can_leap = self.positions <= MOST_TO_ELIMINATE
        self._most_steps = _STEPS_BEFORE_LEAPING if can_leap else 3 * affordable_steps(size)

    def at(self, rounds: int) -> Snapshot:
        self._step_to(rounds)
        if rounds < len(self._history):
            values = self._history[rounds]
        elif self._settled:
            last = self._history[-1]
            log_left = (rounds - len(self._history) + 1) * math.log1p(-self._exit_chance())
            values = np.append(
                last[:-1] * math.exp(log_left), last[-1] - last[0] * math.expm1(log_left)
            )
        else:
            while not self._leaps or self._leaps[-1].last < rounds:
                self._leap()
            leap = next(leap for leap in self._leaps if leap.last >= rounds)
            values = (np.exp(float(rounds - leap.first) * leap.log_ratios) @ leap.terms).real
            values = np.append(values, 1 - values[0])
        return Snapshot(*values.clip(0, 1).tolist())

    def moments(self) -> tuple[float, float]:
        """The mean and the standard deviation of the rounds to convention."""
        self._step_to(math.inf)
        if self._settled:
            *early, left = (values[0] for values in self._history)
            wait = 1 / self._exit_chance() if left else 0.0
            mean = math.fsum(early) + left * wait
            square = math.fsum((2 * n + 1) * chance for n, chance in enumerate(early))
            square += left * wait * (2 * len(early) + 2 * wait - 1)
        else:
            elimination = self._elimination(0)
            visits = elimination.visits(np.eye(1, self.positions)[0])
            mean = visits.sum()
            square = 2 * elimination.visits(visits).sum() - mean
        return float(mean), math.sqrt(max(square - mean * mean, 0))

    def _exit_chance(self) -> float:
        return float(self._chain.exits @ self._shares)

    def _step_to(self, rounds: float) -> None:
        last = min(rounds, self._most_steps)
        if self._settled or len(self._history) > last:
            return
        with progress("Learning", min(last, self._expected_steps)) as show:
            while not self._settled and len(self._history) <= last:
                self._step_a_while()
                show(len(self._history))

    def _step_a_while(self) -> None:
        shares, rows = self._shares, self._history[-1:]
        for _ in range(_STEPS_AT_ONCE):
            shares = self._forward @ shares
            measured = self._searching * np.einsum("ki,i->k", self._measures, shares)
            rows.append(np.append(measured, rows[-1][-1] + rows[-1][-2]))
        if (left := shares.sum()) > 0:
            shares /= left
        # Positions that no run returns to fade until they underflow.
        self._settled = bool((abs(shares - self._shares) <= _SETTLED * shares + 1e-290).all())
        self._shares, self._searching = shares, self._searching * left
        self._history += rows[1:]

    def _elimination(self, extra_exit: float) -> Elimination:
        if self.positions > MOST_TO_ELIMINATE:
            raise _unsettled(len(self._history) - 1)
        return Elimination(self._chain.moves, self._chain.exits + extra_exit)

    def _leap(self) -> None:
        first = int(self._leaps[-1].last) if self._leaps else len(self._history) - 1
        norm = np.linalg.norm(self._shares)
        if self._searching * norm < _LEAP_ERROR**2:
            self._leaps.append(_Leap(first, math.inf, np.zeros(0), np.zeros((0, 5))))
            return
        spans = np.geomspace(1, float(_LEAP * first), 60).round()
        basis, log_ratios, modes, trusted = _krylov(
            self._elimination(1 / (4 * first)), 4 * first, self._shares / norm, spans
        )
        if trusted < first:
            raise _unsettled(first)
        terms = self._searching * norm * modes.T @ (basis @ self._measures.T)
        self._shares = norm * (modes @ np.exp(trusted * log_ratios)).real @ basis
        self._leaps.append(_Leap(first, first + int(trusted), log_ratios, terms))


def _unsettled(rounds: int) -> TooLargeError:
    return TooLargeError(
        f"the law at discount 0 has not settled after {rounds:,} rounds, because a state is very "
        "rare; ask for at most that many, or simulate it (validate.simulate_learning)"
    )


def _krylov(
    resolvent: Elimination, scale: int, start: Floats, spans: Floats
) -> tuple[Floats, np.ndarray, np.ndarray, float]:
    """Arnoldi's basis, the chain's modes in it, and the longest span that they are right for."""
    basis = np.zeros((_LARGEST_BASIS + 1, len(start)))
    basis[0] = start
    hessenberg = np.zeros((_LARGEST_BASIS + 1, _LARGEST_BASIS))
    previous = np.zeros((0, len(spans)))
    for size in range(1, _LARGEST_BASIS + 1):
        image = resolvent.visits(basis[size - 1]) / scale
        for _ in range(2):  # once leaves rounding errors that grow
            overlaps = basis[:size] @ image
            image -= overlaps @ basis[:size]
            hessenberg[:size, size - 1] += overlaps
        hessenberg[size, size - 1] = length = np.linalg.norm(image)
        complete = length < 1e-15
        if complete or size % 4 == 0:
            values, vectors = np.linalg.eig(hessenberg[:size, :size])
            modes = vectors * np.linalg.solve(vectors, np.eye(1, size)[0])
            log_ratios = _log_one_minus((1 / values.astype(complex) - 1) / scale)
            paths = (modes @ np.exp(np.outer(log_ratios, spans))).real
            change = paths - np.pad(previous, ((0, size - len(previous)), (0, 0)))
            agree = complete | (abs(basis[:size].T @ change).sum(axis=0) < _LEAP_ERROR)
            if agree.all():
                break
            previous = paths
        basis[size] = image / length
    return basis[:size], log_ratios, modes, spans[np.logical_and.accumulate(agree)].max(initial=0)


def _log_one_minus(small: np.ndarray) -> np.ndarray:
    """No mode may grow. NumPy's complex log1p would lose the digits of one that barely fades."""
    size = 0.5 * np.log1p((abs(small) ** 2 - 2 * small.real).clip(-1 + 1e-16, 0))
    return np.asarray(size + 1j * np.angle(1 - small))
