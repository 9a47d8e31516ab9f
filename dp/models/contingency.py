"""The contingency detection problem of Butko and Movellan."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dp.models.beta import Beta
from dp.models.model import (
    COUNT_A,
    COUNT_B,
    SILENT,
    Counts,
    Measure,
    Model,
    Move,
    Moves,
    Words,
    check_counts,
    check_model,
)
from exactlearn_core.errors import InputError
from exactlearn_core.numbers import number_between, rational, true_or_false, whole_number

MAX_PERIOD = 100
Number = float | Fraction | str

# The log-odds of certainty. A finite number keeps 0 x log 0 at 0.
_CERTAIN = 1e15
# Log-odds this close to 0 may have the wrong sign.
_NEAR_TIE = 1e-9


class State(NamedTuple):
    """Successes and failures heard in agent periods and in the background, and the timer."""

    s_a: int
    f_a: int
    s_b: int
    f_b: int
    z: int


class Action(IntEnum):
    """What the infant does in one step."""

    LISTEN = 0
    VOCALIZE = 1


class Objective(StrEnum):
    """What a controller maximises."""

    ENTROPY = "entropy"
    FINAL_ENTROPY = "final-entropy"
    ACCURACY = "accuracy"


@dataclass(frozen=True, init=False, repr=False)
class Contingency(Model):
    """An infant vocalizes or listens, to find out whether an agent is responding.

    After a vocalization it hears nothing for `self_steps`, then `agent_steps` bits at the agent's
    rate, then bits at the background rate. If no agent is present, the two rates are one.
    Numbers are kept as Fractions: 0.1 means 1/10, and ``"1/3"`` is accepted.

    Args:
        self_steps: Steps that a vocalization drowns out, itself included.
        agent_steps: Steps in which an agent would respond.
        p_present: Prior probability of an agent.
        agent_prior: Beta prior of the agent's rate.
        background_prior: Beta prior of the background rate.
        interrupt: Whether it may vocalize again before the agent period is over.
        objective: ``"entropy"`` earns minus the posterior's entropy in nats at every step;
            ``"final-entropy"`` at the last step only; ``"accuracy"`` earns max(P, 1 - P) at
            the last step only.
        vocalization_cost: Taken from the reward of each step that vocalizes.
        discount: Step t counts `discount` ** t times.

    >>> model = Contingency()
    >>> round(model.posterior(2, 1, 0, 2), 12)
    0.625
    >>> [outcome.state for outcome in model.transitions(model.start, Action.VOCALIZE)]
    [State(s_a=0, f_a=0, s_b=0, f_b=0, z=1)]
    """

    self_steps: int
    agent_steps: int
    p_present: Fraction
    agent_prior: Beta
    background_prior: Beta
    interrupt: bool
    objective: Objective
    vocalization_cost: Fraction
    discount: Fraction

    state_type = State
    action_type = Action
    splits_ties = False
    action_total = "vocalizations"
    words = Words(
        action_one="vocalizes",
        on_a="listens for a response",
        on_b="listens to the background",
        bits_a="agent-period bits",
        bits_b="background bits",
        choice="Its choice when a turn is over",
    )

    def __init__(
        self,
        *,
        self_steps: int = 1,
        agent_steps: int = 3,
        p_present: Number = 0.5,
        agent_prior: Sequence[Number] = (1, 1),
        background_prior: Sequence[Number] = (1, 1),
        interrupt: bool = True,
        objective: str = "entropy",
        vocalization_cost: Number = 0,
        discount: Number = 1,
    ) -> None:
        if not isinstance(objective, str) or objective not in list(Objective):
            raise InputError(f"objective must be one of {', '.join(Objective)}, not {objective!r}")
        vars(self).update(
            self_steps=whole_number("self_steps", self_steps, 1, MAX_PERIOD),
            agent_steps=whole_number("agent_steps", agent_steps, 1, MAX_PERIOD),
            p_present=number_between("p_present", p_present, "0", "1"),
            agent_prior=Beta.checked("agent_prior", agent_prior),
            background_prior=Beta.checked("background_prior", background_prior),
            interrupt=true_or_false("interrupt", interrupt),
            objective=Objective(objective),
            vocalization_cost=number_between("vocalization_cost", vocalization_cost, "0", "1e15"),
            discount=rational("discount", discount),
        )
        if not 0 < self.discount <= 1:
            raise InputError(f"discount must be above 0 and at most 1, not {discount}")

    @property
    def start(self) -> State:
        """Nothing heard yet, and no vocalization under way."""
        return State(0, 0, 0, 0, len(self.moves))

    @cached_property
    def moves(self) -> Moves:
        return self._moves_vocalizing_from(1 if self.interrupt else self.turn)

    @property
    def useful_moves(self) -> Moves:
        # To vocalize again before hearing a bit is never better than to have listened until then:
        # the same follows, at no more cost and with no less information.
        return self._moves_vocalizing_from(self.self_steps + 1 if self.interrupt else self.turn)

    @property
    def turn(self) -> int:
        """The steps of a vocalization and its response."""
        return self.self_steps + self.agent_steps

    def _moves_vocalizing_from(self, first_z: int) -> Moves:
        channels = [SILENT] * self.self_steps + [COUNT_A] * self.agent_steps + [COUNT_B]
        into = [Move(timer, channel) for timer, channel in enumerate(channels)]
        return tuple(
            (into[min(z, self.turn)], into[0] if z >= first_z else None)
            for z in range(1, self.turn + 2)
        )

    def posterior(self, s_a: int, f_a: int, s_b: int, f_b: int) -> float:
        """The probability that an agent is present, given the counts (the paper's Eq. 2)."""
        return self.posterior_of_checked(*check_counts(s_a, f_a, s_b, f_b))

    def posterior_of_checked(self, s_a: int, f_a: int, s_b: int, f_b: int) -> float:
        """`posterior` without the checks, for a detector that asks at every step."""
        log_odds = self.log_odds(s_a, f_a, s_b, f_b)
        return math.exp(min(log_odds, 0)) / (1 + math.exp(-abs(log_odds)))

    def log_odds(self, s_a: Any, f_a: Any, s_b: Any, f_b: Any) -> Any:
        """log(P / (1 - P)) of the posterior, for counts that may be arrays."""
        agent, background = self.float_priors
        present = agent.log_evidence(s_a, f_a) + background.log_evidence(s_b, f_b)
        return self._prior_log_odds + (present - background.log_evidence(s_a + s_b, f_a + f_b))

    def odds(self, s_a: int, f_a: int, s_b: int, f_b: int) -> Fraction:
        """P / (1 - P) of the posterior, exactly. `p_present` must be below 1."""
        s_a, f_a, s_b, f_b = check_counts(s_a, f_a, s_b, f_b)
        agent, background = self.agent_prior.evidence, self.background_prior.evidence
        present = self.p_present * agent(s_a, f_a) * background(s_b, f_b)
        return present / ((1 - self.p_present) * background(s_a + s_b, f_a + f_b))

    @cached_property
    def float_priors(self) -> tuple[Beta, Beta]:
        return self.agent_prior.in_floats(), self.background_prior.in_floats()

    @cached_property
    def _prior_log_odds(self) -> float:
        present, absent = self.p_present, 1 - self.p_present
        if not present or not absent:
            return _CERTAIN if present else -_CERTAIN
        return math.log(present.numerator) - math.log(absent.numerator)

    def predictions(self, counts: np.ndarray) -> "Beliefs":
        return Beliefs(self, counts, self.log_odds(*counts.T))

    def gain(self, actions: np.ndarray, successes: np.ndarray) -> np.ndarray:
        return np.asarray(-float(self.vocalization_cost) * actions)

    def mirrors(self, root: Counts) -> bool:
        s_a, f_a, s_b, f_b = root
        priors = self.agent_prior, self.background_prior, (s_a, f_a), (s_b, f_b)
        return all(successes == failures for successes, failures in priors)

    def measures(self, at_fixed_rates: bool) -> dict[str, Measure]:
        if at_fixed_rates:
            return {"p_detected": lambda law: law.mean(law.predictions.detection())}
        return {"accuracy": lambda law: law.mean(law.predictions.accuracy)}

    def timers_of(self, states: np.ndarray) -> np.ndarray:
        return np.asarray(states[:, 4] - 1)

    def states_at(self, counts: np.ndarray, timers: np.ndarray) -> np.ndarray:
        return np.column_stack([counts, timers + 1])

    def require_rational(self) -> None:
        if self.objective is not Objective.ACCURACY:
            raise InputError(
                f"the {self.objective} objective sums logarithms, so its value is not rational; "
                "exact values need the accuracy objective"
            )


@dataclass(frozen=True)
class Beliefs:
    """The posterior P after each row of counts, and what follows from it.

    All is computed from the log-odds, since 1 - P rounds to 0 where P is near 1.
    """

    model: Contingency
    counts: np.ndarray
    log_odds: np.ndarray

    @cached_property
    def _lesser_odds(self) -> np.ndarray:
        """The odds of the less likely hypothesis, from 0 to 1."""
        return np.asarray(np.exp(-np.abs(self.log_odds)))

    @cached_property
    def accuracy(self) -> np.ndarray:
        """max(P, 1 - P)."""
        return np.asarray(1 / (1 + self._lesser_odds))

    def chances(self) -> np.ndarray:
        s_a, f_a, s_b, f_b = self.counts.T
        agent, background = self.model.float_priors
        is_likely, more, less = self.log_odds > 0, self.accuracy, self.accuracy * self._lesser_odds
        present, absent = np.where(is_likely, more, less), np.where(is_likely, less, more)
        pooled = background.outcome_probabilities(s_a + s_b, f_a + f_b, absent)
        on_a = agent.outcome_probabilities(s_a, f_a, present) + pooled
        return np.concatenate([on_a, background.outcome_probabilities(s_b, f_b, present) + pooled])

    def reward(self, last: bool) -> np.ndarray:
        if not last and self.model.objective is not Objective.ENTROPY:
            return np.zeros(len(self.counts))
        if self.model.objective is Objective.ACCURACY:
            return self.accuracy
        surprise = np.abs(self.log_odds) * self._lesser_odds * self.accuracy
        return np.asarray(0 - np.log1p(self._lesser_odds) - surprise)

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


def check_contingency(model: object) -> None:
    if not isinstance(model, Contingency):
        raise InputError(f"model must be a dp.Contingency, not {model!r}")
    check_model(model)
