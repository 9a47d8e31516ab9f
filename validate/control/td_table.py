"""TD(0) on a table of V(state, step), and the policy that looks one step ahead on it."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

import dp
from dp.models.model import TIE_TOLERANCE
from dp.policies.protocol import check_step
from exactlearn_core.compiled import inlined, kernel
from exactlearn_core.errors import InputError

_TOLERANCE = float(TIE_TOLERANCE)


class Dynamics(NamedTuple):
    """`model.transitions`, tabulated. States with fewer bits come first, so that those with at
    most t bits, which are all that step t can show, are the first `sizes[t]`."""

    sizes: np.ndarray  # [step]
    offsets: np.ndarray  # [step]: where its values start
    children: np.ndarray  # [state, action, outcome]
    chances: np.ndarray  # [state, action, outcome]
    rewards: np.ndarray  # [is the last step, state, action, outcome]
    may_vocalize: np.ndarray  # [state]
    discount: float


class Learner(NamedTuple):
    values: np.ndarray
    visits: np.ndarray
    step_size: float  # or 0 for one that falls
    exploration: float
    origin: int  # the start state
    varied_step: int  # the step at which every other episode starts in any state, or -1


def index_of(states: np.ndarray, timers: int) -> np.ndarray:
    """Number states by their bits, in the combinatorial number system."""
    a, b, c, d = states[:, :4].cumsum(axis=1).T
    cell = d * (d + 1) * (d + 2) * (d + 3) // 24 + c * (c + 1) * (c + 2) // 6 + b * (b + 1) // 2 + a
    return np.asarray(cell * timers + states[:, 4] - 1)


def tabulate(model: dp.Contingency, horizon: int) -> tuple[Dynamics, np.ndarray]:
    """The dynamics, and values that assume that nothing more will be learned."""
    timers, discount = len(model.moves), float(model.discount)
    counts = np.argwhere(sum(np.ix_(*[np.arange(horizon, dtype=np.int16)] * 4)) < horizon)
    states = model.states_at(counts.repeat(timers, axis=0), np.tile(np.arange(timers), len(counts)))
    states = states[index_of(states, timers).argsort()]
    children = np.zeros((len(states), 2, 2), np.int32)
    chances, rewards = np.zeros(children.shape), np.zeros((2, *children.shape))
    for action in dp.Action:
        for last in (False, True):
            outcomes = model.outcomes(states, action, last=last)
            at = outcomes.source, action, (np.diff(outcomes.source, prepend=-1) == 0).astype(int)
            rewards[int(last)][at] = outcomes.reward
        children[at], chances[at] = index_of(outcomes.states, timers), outcomes.probability

    sizes = np.array([math.comb(step + 4, 4) * timers for step in range(horizon + 1)])
    cells, values = model.predictions(states[:, :4]), [np.zeros(sizes[-1])]
    running, value = cells.reward(last=False), cells.reward(last=True)
    for size in sizes[-2::-1]:
        values.append(value[:size])
        value = running[:size] + discount * value[:size]
    may_vocalize = model.move_table[model.timers_of(states), 1, 0] > 0
    offsets = sizes.cumsum() - sizes
    dynamics = Dynamics(sizes, offsets, children, chances, rewards, may_vocalize, discount)
    return dynamics, np.concatenate(values[::-1])


@inlined
def _target(
    table: Dynamics, values: np.ndarray, step: int, state: int, action: int, bit: int
) -> float:
    reward = table.rewards[int(step == len(table.sizes) - 2), state, action, bit]
    after = values[table.offsets[step + 1] + table.children[state, action, bit]]
    return float(reward + table.discount * after)


@inlined
def _greedy(table: Dynamics, values: np.ndarray, step: int, state: int) -> int:
    listen = vocalize = 0.0
    for bit in range(2):
        listen += table.chances[state, 0, bit] * _target(table, values, step, state, 0, bit)
        vocalize += table.chances[state, 1, bit] * _target(table, values, step, state, 1, bit)
    return int(vocalize - listen > _TOLERANCE * max(abs(listen), abs(vocalize)))


@kernel
def learn(
    table: Dynamics, learner: Learner, rng: np.random.Generator, vocalizations: int, episodes: int
) -> tuple[int, int]:
    """Play whole episodes until either number is reached, and return both numbers."""
    values, made, played = learner.values, 0, 0
    while made < vocalizations and played < episodes:
        played += 1
        first, state = 0, learner.origin
        if learner.varied_step >= 0 and rng.random() < 0.5:
            first, state = learner.varied_step, int(rng.random() * table.sizes[learner.varied_step])
        for step in range(first, len(table.sizes) - 1):
            action = best = _greedy(table, values, step, state)
            if table.may_vocalize[state] and rng.random() < learner.exploration:
                action = int(rng.random() < 0.5)
            bit = int(rng.random() >= table.chances[state, action, 0])
            if action == best:  # an exploring step says nothing of the policy's value
                at = table.offsets[step] + state
                learner.visits[at] += 1
                step_size = learner.step_size or (learner.visits[at] + 1) ** -0.7
                values[at] += step_size * (
                    _target(table, values, step, state, action, bit) - values[at]
                )
            made += action
            state = table.children[state, action, bit]
    return made, played


@kernel
def _choose(table: Dynamics, values: np.ndarray, step: int, states: np.ndarray) -> np.ndarray:
    return np.array([float(_greedy(table, values, step, state)) for state in states])


@dataclass(frozen=True, eq=False)
class LearnedPolicy:
    """Takes the action that looks best one step ahead on the learned values. Ties listen."""

    model: dp.Contingency
    horizon: int
    _table: Dynamics = field(repr=False)
    _values: np.ndarray = field(repr=False)

    events = None

    def probabilities(self, states: np.ndarray, step: int) -> np.ndarray:
        """1 for each row in which it vocalizes, and otherwise 0."""
        states, step = self.model.check_states(states), check_step(step, self.horizon)
        if (states[:, :4].sum(axis=1) > step).any():
            raise InputError(f"it has learned no state with more than {step} bits at step {step}")
        return _choose(self._table, self._values, step, index_of(states, len(self.model.moves)))
