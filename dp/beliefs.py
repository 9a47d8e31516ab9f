"""The contingency model's beliefs, for many counts at once."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from dp.contingency import Contingency

# Log-odds this close to 0 may have the wrong sign.
_NEAR_TIE = 1e-9


class Objective(StrEnum):
    """What a controller maximises."""

    ENTROPY = "entropy"
    FINAL_ENTROPY = "final-entropy"
    ACCURACY = "accuracy"


@dataclass(frozen=True)
class Beliefs:
    """All is computed from the log-odds, since 1 - P rounds to 0 where P is near 1."""

    model: "Contingency"
    counts: np.ndarray
    log_odds: np.ndarray

    @cached_property
    def _doubt(self) -> np.ndarray:
        """The odds of the less likely hypothesis."""
        return np.asarray(np.exp(-np.abs(self.log_odds)))

    @cached_property
    def accuracy(self) -> np.ndarray:
        """max(P, 1 - P)."""
        return np.asarray(1 / (1 + self._doubt))

    def chances(self) -> np.ndarray:
        s_a, f_a, s_b, f_b = self.counts.T
        agent, background = self.model.float_priors
        is_likely, more, less = self.log_odds > 0, self.accuracy, self.accuracy * self._doubt
        present, absent = np.where(is_likely, more, less), np.where(is_likely, less, more)
        pooled = background.outcome_probabilities(s_a + s_b, f_a + f_b, absent)
        on_a = agent.outcome_probabilities(s_a, f_a, present) + pooled
        return np.concatenate([on_a, background.outcome_probabilities(s_b, f_b, present) + pooled])

    def reward(self, last: bool) -> np.ndarray:
        if not last and self.model.objective is not Objective.ENTROPY:
            return np.zeros(len(self.counts))
        if self.model.objective is Objective.ACCURACY:
            return self.accuracy
        surprise = np.abs(self.log_odds) * self._doubt * self.accuracy
        return np.asarray(0 - np.log1p(self._doubt) - surprise)

    def detection(self) -> np.ndarray:
        """1 where P > 1/2, 0 where P < 1/2, and 1/2 where it is exactly that."""
        model, side = self.model, np.sign(self.log_odds)
        near = np.flatnonzero(np.abs(self.log_odds) < _NEAR_TIE)
        s_a, f_a, s_b, f_b = self.counts[near].T
        same_priors = model.agent_prior == model.background_prior
        is_prior = (s_a + f_a == 0) | (same_priors & (s_b + f_b == 0))
        side[near[is_prior]] = np.sign(float(2 * model.p_present - 1))
        for row in near[~is_prior]:
            odds = model.odds(*self.counts[row].tolist())
            side[row] = (odds > 1) - (odds < 1)
        return np.asarray((side + 1) / 2)
