"""The hidden world behind a simulated episode, for each model.

The rewards and the timer are worked out here afresh, and not taken from `dp`, so that agreement
with `dp.evaluate` means something.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

import dp
from exactlearn_core.compiled import kernel
from exactlearn_core.subclasses import built_in_class


class Worlds(NamedTuple):
    """The truth in each episode."""

    rates: np.ndarray  # [episode]: r_a and r_b
    is_present: np.ndarray


class Rules(NamedTuple):
    """How a step changes the timer and the posterior, in numbers that compile."""

    has_timer: bool
    self_steps: int
    turn: int
    interrupt: bool
    prior_log_odds: float
    logs: np.ndarray  # [agent, background][n][successes, failures, both]: log(prior + n)


@dataclass(frozen=True)
class ContingencyWorld:
    model: dp.Contingency

    def draw(self, count: int, rng: np.random.Generator) -> Worlds:
        is_present = rng.random(count) < float(self.model.p_present)
        r_a, r_b = (rng.beta(*prior, count) for prior in self.model.float_priors)
        return Worlds(np.column_stack([np.where(is_present, r_a, r_b), r_b]), is_present)

    def rules(self, horizon: int) -> Rules:
        model, p = self.model, self.model.p_present
        priors = [[a, b, a + b] for a, b in (model.agent_prior, model.background_prior)]
        logs = np.log(np.array(priors, float)[:, None] + np.arange(horizon)[:, None])
        log_odds = math.log(p / (1 - p)) if 0 < p < 1 else 1e300 * (2 * p - 1)
        return Rules(True, model.self_steps, model.turn, model.interrupt, log_odds, logs)

    def rewards(self, log_odds: np.ndarray, acted: np.ndarray, won: np.ndarray, last: bool) -> Any:
        model = self.model
        cost = float(model.vocalization_cost) * acted
        if not last and model.objective != "entropy":
            return -cost
        if model.objective == "accuracy":
            return 1 / (1 + np.exp(-np.abs(log_odds))) - cost
        return _minus_entropy(log_odds) - cost

    def reward_bounds(self, horizon: int) -> np.ndarray:
        """The least and the greatest reward of each step."""
        bounds, objective = np.zeros((horizon, 2)), self.model.objective
        rewarded = slice(0 if objective == "entropy" else -1, None)
        bounds[rewarded] = (0.5, 1) if objective == "accuracy" else (-math.log(2), 0)
        bounds[:, 0] -= float(self.model.vocalization_cost)
        return bounds


@dataclass(frozen=True)
class BanditWorld:
    model: dp.Bandit

    def draw(self, count: int, rng: np.random.Generator) -> Worlds:
        priors = self.model.prior_a, self.model.prior_b
        rates = [rng.beta(*prior.in_floats(), count) for prior in priors]
        return Worlds(np.column_stack(rates), np.ones(count, bool))

    def rules(self, horizon: int) -> Rules:
        return Rules(False, 0, 0, True, 0.0, np.zeros((2, horizon, 3)))

    def rewards(self, log_odds: np.ndarray, acted: np.ndarray, won: np.ndarray, last: bool) -> Any:
        return won

    def reward_bounds(self, horizon: int) -> np.ndarray:
        return np.tile([0.0, 1.0], (horizon, 1))


def world_of(model: Any) -> ContingencyWorld | BanditWorld:
    kinds: dict[type, Any] = {dp.Contingency: ContingencyWorld, dp.Bandit: BanditWorld}
    world: ContingencyWorld | BanditWorld = kinds[built_in_class(model)](model)
    return world


def draw_worlds(model: dp.Model, count: int, rng: np.random.Generator) -> Worlds:
    """Draw true rates from a model's priors."""
    return world_of(model).draw(count, rng)


def value_bounds(model: dp.Model, horizon: int) -> np.ndarray:
    """The least and the greatest value that an episode can have after 0, 1, 2, ... steps."""
    weights = float(model.discount) ** np.arange(horizon)[:, None]
    return np.vstack([[0, 0], weights * world_of(model).reward_bounds(horizon)]).cumsum(axis=0).T


@kernel
def _minus_entropy(log_odds: np.ndarray) -> np.ndarray:
    found = np.empty(len(log_odds))
    for i in range(len(log_odds)):
        certainty = abs(log_odds[i])
        found[i] = math.exp(-certainty) if certainty < 700 else 0.0  # underflow is slow
    # The odds of the less likely hypothesis. In a second loop, the processor overlaps the calls.
    for i, odds in enumerate(found):
        found[i] = -abs(log_odds[i]) * odds / (1 + odds) - math.log(1 + odds)
    return found
