"""A policy at work on live data."""

from collections import deque
from typing import Any

import numpy as np

from dp.controllers.window import Window
from dp.models.contingency import Contingency
from dp.models.model import SILENT, Model, check_model
from dp.policies.protocol import PolicyLike, ask, is_built_in, policy_for
from exactlearn_core.errors import InputError
from exactlearn_core.seeds import generator_from

# Where each event adds to (s_a, f_a, s_b, f_b, silent steps), by channel and bit.
_SLOT = ((1, 0), (3, 2), (4, 4))
_MAX_REMEMBERED = 2**18


class Detector:
    """Keeps the counts of one run of any length, and advises on each step.

    Args:
        model: Gives the timer and the posterior.
        policy: Advises. A controller acts up to its horizon only; wrap it in `Window` for more.
        rng: A seed or a Generator, for policies that act at random.

    >>> import dp
    >>> model = dp.Contingency()
    >>> detector = Detector(model, dp.Window(dp.solve(model, 12), events=8))
    >>> for action, heard in [(0, 0), (0, 0), (1, None), (0, 1), (0, 0), (0, 1)]:
    ...     detector.observe(action, heard)
    >>> round(detector.posterior, 3), detector.act().name
    (0.625, 'LISTEN')
    """

    def __init__(
        self, model: Model, policy: PolicyLike, rng: int | np.random.Generator | None = None
    ) -> None:
        check_model(model)
        self.model, self.policy = model, policy_for(model, policy)
        self._rng = generator_from(rng)
        self._moves, self._actions = model.moves, tuple(model.action_type)
        self._step, self._timer = 0, len(self._moves) - 1
        self._counts, self._recent_counts = [0] * 5, [0] * 5
        self._recent: deque[int] = deque()
        self._advice: Any = None
        # A window's answers depend on its counts alone, unless a user's policy is inside it.
        self._remembers = isinstance(self.policy, Window) and is_built_in(self.policy)
        self._known: dict[tuple[int, ...], float] = {}

    @property
    def step(self) -> int:
        """How many steps have been observed."""
        return self._step

    @property
    def state(self) -> Any:
        """All counts so far, and the timer."""
        return self._state_of(self._counts)

    @property
    def policy_state(self) -> Any:
        """What the policy sees: the counts of its window, and the timer."""
        return self._state_of(self._counts if self.policy.events is None else self._recent_counts)

    @property
    def posterior(self) -> float:
        """The probability that an agent is present, given all counts so far."""
        if not isinstance(self.model, Contingency):
            raise InputError(f"{self.model} has no agent to detect; its counts are in .state")
        return self.model.posterior_of_checked(*self._counts[:4])

    def act(self) -> Any:
        """The advised action. It stays the same until the next `observe`."""
        if self._advice is None:
            chance = self._ask() * (self._moves[self._timer][1] is not None)
            self._advice = self._actions[
                chance == 1 or (chance > 0 and self._rng.random() < chance)
            ]
        return self._advice

    def observe(self, action: int, heard: int | None = None) -> None:
        """Record a step: the action taken, advised or not, and whether a sound was heard.

        `heard` is ignored while nothing can be heard. After an error, nothing has changed.
        """
        move = self._moves[self._timer][_bit("action", action, self._step)]
        if move is None:
            raise InputError(
                f"step {self._step:,} vocalizes at z = {self._timer + 1}, before the agent period "
                "is over; that needs a model with interrupt=True"
            )
        bit = 0 if move.channel == SILENT else _bit("heard", heard, self._step)
        slot = _SLOT[move.channel][bit]
        self._counts[slot] += 1
        if (events := self.policy.events) is not None:
            self._recent.append(slot)
            self._recent_counts[slot] += 1
            if len(self._recent) > events:
                self._recent_counts[self._recent.popleft()] -= 1
        self._step, self._timer, self._advice = self._step + 1, move.timer, None

    def _ask(self) -> float:
        key = (*self._recent_counts, self._timer)  # which also tells how full the window is
        if (chance := self._known.get(key)) is None:
            chance = float(
                ask(self.model, self.policy, np.array([self.policy_state]), self._step)[0]
            )
            if self._remembers and len(self._known) < _MAX_REMEMBERED:
                self._known[key] = chance
        return chance

    def _state_of(self, counts: list[int]) -> Any:
        fields = len(self.model.state_type._fields)
        return self.model.state_type._make((*counts[:4], self._timer + 1)[:fields])

    def __repr__(self) -> str:
        return f"Detector(step={self._step}, state={self.state})"


def _bit(name: str, value: Any, step: int) -> int:
    if getattr(value, "ndim", 0) or value not in (0, 1):
        raise InputError(f"{name} must be 0 or 1 at step {step:,}, not {value!r}")
    return int(value)
