"""The Bayesian two-armed bandit."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from dp.models.beta import Beta
from dp.models.model import (
    COUNT_A,
    COUNT_B,
    Counts,
    Distribution,
    Measure,
    Model,
    Move,
    Moves,
    Words,
)


class BanditState(NamedTuple):
    """Successes and failures of each arm."""

    s_a: int
    f_a: int
    s_b: int
    f_b: int


class Arm(IntEnum):
    """Which arm is pulled."""

    A = 0
    B = 1


class Pulls(NamedTuple):
    """What the next pull of each arm would give, after each row of counts."""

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
    action_total = "pulls_b"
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

    def predictions(self, counts: np.ndarray) -> Pulls:
        return Pulls(self.prior_a.in_floats(), self.prior_b.in_floats(), counts)

    def gain(self, actions: np.ndarray, successes: np.ndarray) -> np.ndarray:
        return successes.astype(float)

    def mirrors(self, root: Counts) -> bool:
        return False

    def measures(self, at_fixed_rates: bool) -> dict[str, Measure]:
        return {"variance": _variance_of_successes}


def _variance_of_successes(law: Distribution) -> float:
    successes = law.predictions.counts[:, 0] + law.predictions.counts[:, 2]
    return law.mean((successes - law.mean(successes)) ** 2)
