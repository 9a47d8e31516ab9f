"""The Bayesian two-armed bandit."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dp.beta import Beta
from dp.model import COUNT_A, COUNT_B, Counts, Model, Move, Moves, Words
from dp.state import Arm, BanditState

if TYPE_CHECKING:
    from dp.engine.rows import Terms


class Pulls(NamedTuple):
    """What a bandit says of an array of counts."""

    prior_a: Beta
    prior_b: Beta
    counts: np.ndarray

    def chances(self) -> np.ndarray:
        s_a, f_a, s_b, f_b = self.counts.T
        on_a = self.prior_a.outcome_probabilities(s_a, f_a)
        return np.concatenate([on_a, self.prior_b.outcome_probabilities(s_b, f_b)])

    def reward(self, last: bool) -> np.ndarray:
        return np.zeros(len(self.counts))


@dataclass(frozen=True, init=False, repr=False)
class Bandit(Model):
    """Each step pulls one of two arms of unknown rates, and a success earns 1.

    Where the arms tie, a controller pulls each with probability 1/2, and its `action` says arm a.

    Args:
        prior_a: Beta prior of arm a's rate.
        prior_b: Beta prior of arm b's rate.

    >>> from dp import optimal_value
    >>> optimal_value(Bandit(), 5, exact=True)
    Fraction(26, 9)
    """

    prior_a: Beta
    prior_b: Beta

    state_type = BanditState
    action_type = Arm
    splits_ties = True
    words = Words(
        action_one="pulls arm b",
        on_a="pulls arm a",
        on_b="pulls arm b",
        bits_a="pulls of arm a",
        bits_b="pulls of arm b",
        choice="Its choice of arm",
    )

    def __init__(
        self,
        prior_a: Sequence[float | Fraction | str] = (1, 1),
        prior_b: Sequence[float | Fraction | str] = (1, 1),
    ) -> None:
        vars(self).update(
            prior_a=Beta.checked("prior_a", prior_a), prior_b=Beta.checked("prior_b", prior_b)
        )

    @property
    def start(self) -> BanditState:
        """No arm pulled yet."""
        return BanditState(0, 0, 0, 0)

    @property
    def moves(self) -> Moves:
        return ((Move(0, COUNT_A), Move(0, COUNT_B)),)

    def cells(self, counts: np.ndarray) -> Pulls:
        return Pulls(self.prior_a.in_floats(), self.prior_b.in_floats(), counts)

    def gain(self, actions: np.ndarray, successes: np.ndarray) -> np.ndarray:
        return successes.astype(float)

    def mirrors(self, root: Counts) -> bool:
        return False

    def terms(self, roots: np.ndarray, horizon: int, exact: bool) -> "Terms":
        from dp.bandit_terms import bandit_terms

        return bandit_terms(self, roots, horizon, exact)
