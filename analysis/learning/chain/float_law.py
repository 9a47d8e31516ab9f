"""The law of the chain at discount 0 after any number of rounds, in floats.

The chain is stepped round by round, without subtraction. Soon the *conditional law*, that of the
runs with no convention yet, stops changing: it has become quasi-stationary, or *settled*. From then
on the same share of those runs finds a convention in every round, so all later rounds follow from a
geometric series. If a very rare state delays this too long, later rounds are extrapolated by
`krylov`.
"""

import math
from typing import NamedTuple

import numpy as np

from analysis.games.game import SignalingGame
from analysis.learning.chain.costs import MOST_TO_ELIMINATE, affordable_steps, steps_to_settle
from analysis.learning.chain.elimination import Elimination
from analysis.learning.chain.krylov import KRYLOV_ERROR, krylov_modes
from analysis.learning.chain.transitions import float_chain
from analysis.rules.roth_erev import RothErev
from exactlearn_core.errors import TooLargeError
from exactlearn_core.progress import progress

_STEPS_BEFORE_EXTRAPOLATING = 20_000
_STEPS_AT_ONCE = 50
_SETTLED = 5e-14  # the relative change of every position's share over those steps
_REACH = 2000  # an extrapolation ends at up to this many times the round where it began


class Measures(NamedTuple):
    """What is known of one round."""

    survival: float  # the chance of no convention yet
    loss: float  # the mean of 1 minus the success rate
    square_loss: float
    failure: float
    absorbed_next: float  # the chance of a first convention in the next round
    absorbed: float  # 1 - survival, summed separately so that it is accurate when tiny


class _Extrapolation(NamedTuple):
    """From round `first` to round `last`, the law is a sum of geometric series."""

    first: int
    last: float
    log_ratios: np.ndarray
    terms: np.ndarray  # by series and measure


class FloatLaw:
    """Gives the measures of any round, and computes no further than it has been asked."""

    def __init__(self, game: SignalingGame, rule: RothErev, size: float) -> None:
        self._chain = chain = float_chain(game, rule, size)
        self.positions = len(chain.exits)
        self._forward = chain.transitions.T
        ones = np.ones(self.positions)
        self._measures = np.array([ones, chain.losses, chain.losses**2, chain.fails, chain.exits])
        self._conditional = np.eye(1, self.positions)[0]  # of the runs with no convention yet
        self._survival = float(self.positions > 0)
        self._history = [np.append(self._measures @ self._conditional, 1 - self._survival)]
        self._settled = self.positions == 0
        self._extrapolations: list[_Extrapolation] = []
        self._expected_steps = steps_to_settle(game)
        can_extrapolate = self.positions <= MOST_TO_ELIMINATE
        self._most_steps = (
            _STEPS_BEFORE_EXTRAPOLATING if can_extrapolate else 3 * affordable_steps(size)
        )

    def at(self, rounds: int) -> Measures:
        """The measures after `rounds` rounds."""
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
            while not self._extrapolations or self._extrapolations[-1].last < rounds:
                self._extrapolate()
            first, _, log_ratios, terms = next(x for x in self._extrapolations if x.last >= rounds)
            values = (np.exp(float(rounds - first) * log_ratios) @ terms).real
            values = np.append(values, 1 - values[0])
        return Measures(*values.clip(0, 1).tolist())

    def moments(self) -> tuple[float, float]:
        """The mean and the standard deviation of the rounds to convention."""
        self._step_to(math.inf)
        if self._settled:
            # The mean is the sum over n of the chance of no convention after n rounds, and the mean
            # square weights that chance by 2n + 1. After the last step the wait is geometric.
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
        return float(self._chain.exits @ self._conditional)

    def _step_to(self, rounds: float) -> None:
        last = min(rounds, self._most_steps)
        if self._settled or len(self._history) > last:
            return
        with progress("Learning", min(last, self._expected_steps)) as show:
            while not self._settled and len(self._history) <= last:
                self._step_a_while()
                show(len(self._history))

    def _step_a_while(self) -> None:
        """Step a fixed number of rounds, and see whether the conditional law has settled."""
        conditional, rows = self._conditional, self._history[-1:]
        for _ in range(_STEPS_AT_ONCE):
            conditional = self._forward @ conditional
            measured = self._survival * np.einsum("ki,i->k", self._measures, conditional)
            rows.append(np.append(measured, rows[-1][-1] + rows[-1][-2]))
        if (left := conditional.sum()) > 0:
            conditional /= left
        # A position that no run returns to shrinks for ever. The tiny constant lets it count as
        # settled once it is about to underflow.
        self._settled = bool(
            (abs(conditional - self._conditional) <= _SETTLED * conditional + 1e-290).all()
        )
        self._conditional, self._survival = conditional, self._survival * left
        self._history += rows[1:]

    def _elimination(self, extra_exit: float) -> Elimination:
        if self.positions > MOST_TO_ELIMINATE:
            raise _unsettled(len(self._history) - 1)
        return Elimination(self._chain.transitions, self._chain.exits + extra_exit)

    def _extrapolate(self) -> None:
        """Extend the law from the last round known to as late a round as can be trusted."""
        first = (
            int(self._extrapolations[-1].last) if self._extrapolations else len(self._history) - 1
        )
        norm = np.linalg.norm(self._conditional)
        # So few runs lack a convention that they are taken to be none from here on.
        if self._survival * norm < KRYLOV_ERROR**2:
            self._extrapolations.append(
                _Extrapolation(first, math.inf, np.zeros(0), np.zeros((0, 5)))
            )
            return
        spans = np.geomspace(1, float(_REACH * first), 60).round()
        # An extra chance of leaving, 1 / (4 first), tunes the resolvent to time spans of about that
        # many rounds.
        basis, log_ratios, modes, trusted = krylov_modes(
            self._elimination(1 / (4 * first)), 4 * first, self._conditional / norm, spans
        )
        if trusted < first:
            raise _unsettled(first)
        terms = self._survival * norm * modes.T @ (basis @ self._measures.T)
        self._conditional = norm * (modes @ np.exp(trusted * log_ratios)).real @ basis
        self._extrapolations.append(_Extrapolation(first, first + int(trusted), log_ratios, terms))


def _unsettled(rounds: int) -> TooLargeError:
    return TooLargeError(
        f"the law at discount 0 has not settled after {rounds:,} rounds, because a state is very "
        "rare; ask for at most that many, or simulate it (validate.simulate_learning)"
    )
