"""What the two built-in models have in common.

Each step takes one of two actions and may observe a *bit*: a success or a failure. The bit joins
one of two pairs of counts, a or b. A *timer* says which pair is next. A state is the four counts
and, if the model has more than one, the timer.
"""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from enum import IntEnum
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from exactlearn_core.errors import InputError
from exactlearn_core.numbers import is_row, whole_number
from exactlearn_core.results import to_json_value
from exactlearn_core.subclasses import built_in_class, require_built_in_behaviour

# The channel of a step: the pair of counts that its bit joins, if it observes one.
COUNT_A, COUNT_B, SILENT = range(3)
MAX_COUNT = 10**9
# Values that are relatively closer than this are tied.
TIE_TOLERANCE = Fraction(1, 10**12)

# What a step can add to the counts: a failure or a success on a, the same on b, or nothing.
EVENTS = np.array([[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0], [0, 0, 0, 0]])

Counts = tuple[int, int, int, int]
StateLike = Sequence[int] | np.ndarray


class Move(NamedTuple):
    """Where an action leads: a timer, numbered from 0, and the count that the next bit joins."""

    timer: int
    channel: int


Moves = tuple[tuple[Move, Move | None], ...]


class Transition(NamedTuple):
    """One outcome of an action. The reward is net of costs and not discounted."""

    probability: float
    state: Any
    reward: float


class Outcomes(NamedTuple):
    """The transitions of many states, as arrays."""

    source: np.ndarray  # which of the states each outcome comes from
    probability: np.ndarray
    states: np.ndarray
    reward: np.ndarray


class Predictions(Protocol):
    """What a model expects after each row of an array of counts."""

    def chances(self) -> np.ndarray:
        """By event and row, the event's probability if the next bit is of its kind."""

    def reward(self, last: bool) -> np.ndarray:
        """By row, the reward for reaching it."""


class Distribution(NamedTuple):
    """The probability of each row of counts, with the model's `Predictions` for those rows."""

    predictions: Any
    mass: np.ndarray

    def mean(self, values: np.ndarray) -> float:
        return float((self.mass * values).sum())


Measure = Callable[[Distribution], float]


class Words(NamedTuple):
    """How plots speak of a model."""

    action_one: str
    on_a: str
    on_b: str
    bits_a: str
    bits_b: str
    choice: str


class Model(ABC):
    """A choice between two actions, on two pairs of success and failure counts and a timer.

    `Contingency` and `Bandit` are the only ones that the engines take.
    """

    state_type: ClassVar[Any]
    action_type: ClassVar[type[IntEnum]]
    discount: Fraction = Fraction(1)
    words: ClassVar[Words]
    action_total: ClassVar[str]
    """What results call the number of times that action 1 is taken."""
    splits_ties: ClassVar[bool]
    """Whether a tie takes each action with probability 1/2. If not, it takes action 0."""

    @property
    @abstractmethod
    def moves(self) -> Moves:
        """By timer, the move of each action; None where action 1 is not allowed."""

    @property
    def useful_moves(self) -> Moves:
        """`moves` without those that provably add nothing to the optimal value from the start."""
        return self.moves

    @property
    @abstractmethod
    def start(self) -> Any:
        """The state at step 0."""

    @abstractmethod
    def predictions(self, counts: np.ndarray) -> Predictions:
        """What follows from each row of counts."""

    @abstractmethod
    def gain(self, actions: np.ndarray, successes: np.ndarray) -> np.ndarray:
        """What each step earns besides the reward of the counts it reaches."""

    @abstractmethod
    def mirrors(self, root: Counts) -> bool:
        """Whether, from `root` on, swapping successes and failures changes no value."""

    @abstractmethod
    def measures(self, at_fixed_rates: bool) -> dict[str, Measure]:
        """What an evaluation reports of each step's counts, by name."""

    def require_rational(self) -> None:  # noqa: B027
        """Refuse `exact=True` if this model's values are not rational."""

    def check_state(self, state: StateLike) -> Any:
        """Return `state` as this model's kind of state, or say what is wrong with it."""
        names = self.state_type._fields
        if not is_row(state) or len(state) != len(names):
            raise InputError(f"state must be ({', '.join(names)}), not {state!r}")
        timer = [whole_number("the timer z", z, 1, len(self.moves)) for z in state[4:]]
        return self.state_type(*check_counts(*state[:4]), *timer)

    def check_action(self, action: object) -> Any:
        """Return `action` as this model's kind of action."""
        return self.action_type(whole_number("action", action, 0, 1))

    def check_states(self, states: object) -> np.ndarray:
        """Return `states` as an integer array with a row for each, or say what is wrong."""
        rows, names = np.asarray(states), self.state_type._fields
        if rows.ndim != 2 or rows.shape[1] != len(names) or rows.dtype.kind not in "iu":
            raise InputError(f"states must be an integer array with rows ({', '.join(names)})")
        if rows.size and (rows.min() < 0 or rows.max() > MAX_COUNT or self._has_bad_timer(rows)):
            self.check_state([column.min() for column in rows.T])
            self.check_state([column.max() for column in rows.T])
        return np.ascontiguousarray(rows, np.int64)

    def _has_bad_timer(self, states: np.ndarray) -> bool:
        timers = states[:, 4:].ravel()
        return bool(timers.min(initial=1) < 1 or timers.max(initial=1) > len(self.moves))

    def timers_of(self, states: np.ndarray) -> np.ndarray:
        """The index in `moves` of each state's timer."""
        return np.zeros(len(states), np.int64)

    def states_at(self, counts: np.ndarray, timers: np.ndarray) -> np.ndarray:
        """The states with these counts and these indices in `moves`."""
        return counts

    @cached_property
    def move_table(self) -> np.ndarray:
        """By timer and asked action: the action taken, the next timer and the channel."""
        return np.array(
            [[(0, *zero), (1, *one) if one else (0, *zero)] for zero, one in self.moves]
        )

    def transitions(self, state: StateLike, action: int, *, last: bool = False) -> list[Transition]:
        """The outcomes of one step: failure then success, or one outcome if nothing is observed.

        An action that is not allowed acts as action 0. `last` marks the final step, which the
        final objectives reward.
        """
        outcomes = self.outcomes([self.check_state(state)], action, last=last)
        columns = (column.tolist() for column in outcomes[1:])
        return [Transition(p, self.state_type(*s), r) for p, s, r in zip(*columns, strict=True)]

    def outcomes(self, states: object, action: int, *, last: bool = False) -> Outcomes:
        """`transitions` for an array of states at once."""
        rows = self.check_states(states)
        taken, timers, channels = self.move_table[self.timers_of(rows), self.check_action(action)].T
        # A channel has two outcomes, a failure (0) and a success (1). Silence has the first only.
        source, bit = np.nonzero(channels[:, None] + [0, 1] <= SILENT)
        event = 2 * channels[source] + bit
        chances = np.vstack([self.predictions(rows[:, :4]).chances(), np.ones(len(rows))])[
            event, source
        ]
        counts = rows[source, :4] + EVENTS[event]
        reward = self.predictions(counts).reward(last) + self.gain(taken[source], bit)
        return Outcomes(source, chances, self.states_at(counts, timers[source]), reward)

    def to_dict(self) -> dict[str, Any]:
        """The model's keywords as JSON values."""
        return {name: to_json_value(value) for name, value in self._keywords().items()}

    def _keywords(self) -> dict[str, Any]:
        fields = dataclasses.fields(built_in_class(self))
        return {field.name: getattr(self, field.name) for field in fields}

    def __repr__(self) -> str:
        defaults = built_in_class(self)()._keywords()
        changed = {name: v for name, v in self._keywords().items() if v != defaults[name]}
        return f"{type(self).__name__}({', '.join(f'{n}={_typed(v)}' for n, v in changed.items())})"


def _typed(value: Any) -> str:
    """A keyword's value as a user would type it."""
    if isinstance(value, tuple):
        return f"({', '.join(map(_typed, value))})"
    if isinstance(value, Fraction) and value.denominator > 1:
        decimal = repr(float(value))
        return decimal if Fraction(decimal) == value else repr(str(value))
    return repr(str(value)) if isinstance(value, str) else str(value)


def check_counts(*counts: object) -> Counts:
    s_a, f_a, s_b, f_b = (
        whole_number(name, count, 0, MAX_COUNT)
        for name, count in zip(("s_a", "f_a", "s_b", "f_b"), counts, strict=True)
    )
    return s_a, f_a, s_b, f_b


def check_model(model: object) -> None:
    if not isinstance(model, Model):
        raise InputError(f"model must be a model such as dp.Contingency(), not {model!r}")
    require_built_in_behaviour(model)
