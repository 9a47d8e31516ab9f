"""The Lewis signaling game: its size, its prior, and the success rates that follow from them."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.algebra.entries import Exact, is_symbolic
from analysis.games.gambit import extensive_form
from analysis.games.priors import read_prior
from exactlearn_core.errors import InputError, TooLargeError
from exactlearn_core.files import StrPath, atomic_write
from exactlearn_core.numbers import is_row, whole_number
from exactlearn_core.results import to_json_value
from exactlearn_core.subclasses import require_built_in_behaviour

MOST_STATES = 100_000
_MOST_STATES_IN_A_FORMULA = 6


@dataclass(frozen=True, init=False, repr=False)
class SignalingGame:
    """A sender sees a state and sends a signal; both win if the receiver's action is the state.

    Args:
        states: The number of states, equally likely unless `prior` is given.
        prior: Probabilities, whole weights or formulas, as a list or as text such as
            ``"1,1,8"`` or ``"p, 1 - p"``. It is kept exactly: as Fractions or, if any entry
            has a symbol, as SymPy expressions. Bare symbols are taken to be positive and to
            sum to 1.
        signals: The number of signals; by default, as many as states.

    >>> game = SignalingGame(prior=[0.1, 0.1, 0.8])
    >>> game
    SignalingGame(prior='1/10, 1/10, 4/5', signals=3)
    >>> print(game.threshold)
    19/20
    """

    states: int
    prior: tuple[Exact, ...]
    signals: int

    def __init__(
        self, states: int | None = None, *, prior: Any = None, signals: int | None = None
    ) -> None:
        if is_row(states):
            raise InputError(f"states must be an integer; give probabilities as prior={states!r}")
        if states is not None:
            states = whole_number("states", states, 2, MOST_STATES)
        if prior is not None:
            prior = read_prior(prior)
        elif states is not None:
            prior = (Fraction(1, states),) * states
        else:
            raise InputError("a game needs a number of states or a prior")
        if states not in (None, len(prior)):
            raise InputError(f"states is {states}, but the prior has {len(prior)} entries")
        signals = len(prior) if signals is None else signals
        signals = whole_number("signals", signals, 1, MOST_STATES)
        vars(self).update(states=len(prior), prior=prior, signals=signals)

    def __repr__(self) -> str:
        if self.is_symbolic or len(set(self.prior)) > 1:
            return (
                f"SignalingGame(prior='{', '.join(map(str, self.prior))}', signals={self.signals})"
            )
        return f"SignalingGame({self.states}, signals={self.signals})"

    @cached_property
    def is_symbolic(self) -> bool:
        """Whether the prior has symbols."""
        return is_symbolic(self.prior)

    def require_numeric(self, job: str) -> None:
        """Refuse `job` if the prior has symbols."""
        if self.is_symbolic:
            raise InputError(f"{job} needs a prior of numbers, not of symbols")

    @property
    def float_prior(self) -> NDArray[np.float64]:
        """The prior as a new array of floats."""
        self.require_numeric("floating-point arithmetic")
        return np.array(self.prior, dtype=np.float64)

    @cached_property
    def best_success_rate(self) -> Exact:
        """The highest success rate: the probability of the `signals` likeliest states."""
        if not self.is_symbolic:
            return sum(sorted(self.prior, reverse=True)[: self.signals])
        import sympy

        if self.signals >= self.states:
            return sympy.Integer(1)
        return sympy.Max(*map(sum, self._served_sets(self.signals)))

    @cached_property
    def threshold(self) -> Exact:
        """Halfway between the best success rate and that of the next lower pure equilibrium.

        A run of a learner fails if its success rate is strictly below the threshold.
        """
        if self.signals == 1:
            return self.best_success_rate
        loss = self._symbolic_least_loss() if self.is_symbolic else self._least_loss()
        return self.best_success_rate - loss / 2

    def _least_loss(self) -> Exact:
        """How far the second-best pure equilibrium's success rate lies below the best."""
        # A pure equilibrium succeeds in a likeliest state and in any set of others, which it is
        # said to serve. The second best drops one of those others, or swaps it for a less likely
        # state.
        ranked = sorted(self.prior, reverse=True)
        served, others = ranked[1 : self.signals], [*ranked[self.signals :], 0]
        last, first = served[-1], others[0]
        losses = [last - p for p in others if p < last] + [p - first for p in served if p > first]
        return min(losses)

    def _symbolic_least_loss(self) -> Exact:
        import sympy

        if self.signals >= self.states:
            return sympy.Min(*self.prior)
        best, likeliest = self.best_success_rate, sympy.Max(*self.prior)
        lower = (
            sympy.Piecewise((sum(p), (sum(p) < best) & (sympy.Max(*p) >= likeliest)), (0, True))
            for size in (self.signals - 1, self.signals)
            for p in self._served_sets(size)
        )
        return best - sympy.Max(*lower, evaluate=False)

    def _served_sets(self, size: int) -> list[tuple[Exact, ...]]:
        """The probabilities of each set of `size` states."""
        if self.states > _MOST_STATES_IN_A_FORMULA:
            raise TooLargeError(
                "with fewer signals than states, the best success rate is given as a formula for "
                f"up to {_MOST_STATES_IN_A_FORMULA} states; give a prior of numbers"
            )
        return list(combinations(self.prior, size))

    def to_efg(self, path: StrPath | None = None) -> str:
        """The game in Gambit's extensive-form format, also written to `path` if one is given."""
        require_game(self)
        self.require_numeric("Gambit's file format")
        text = extensive_form(self.prior, self.signals)
        if path is not None:
            with atomic_write(path) as file:
                file.write(text.encode())
        return text

    def to_dict(self) -> dict[str, Any]:
        """The game as JSON values, with exact numbers as strings."""
        return {"states": self.states, "signals": self.signals, "prior": to_json_value(self.prior)}


def require_game(game: object) -> None:
    """Refuse another object in the place of a game, and a subclass that changes the game."""
    if not isinstance(game, SignalingGame):
        raise InputError(f"game must be a SignalingGame, such as SignalingGame(3), not {game!r}")
    require_built_in_behaviour(game)
