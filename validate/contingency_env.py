"""The contingency world as a Gymnasium environment. It needs the extra ``gymnasium``."""

from typing import Any

import numpy as np

import dp
from dp.models.contingency import check_contingency
from dp.models.model import MAX_COUNT, SILENT
from exactlearn_core.errors import InputError
from exactlearn_core.numbers import whole_number
from validate.control.worlds import draw_worlds

try:
    import gymnasium
except ImportError as error:
    raise ImportError(
        "the contingency environment needs Gymnasium: pip install gymnasium"
    ) from error


class ContingencyEnv(gymnasium.Env[np.ndarray, Any]):
    """Each episode draws a hidden world, in which an agent is present or not.

    An observation is (s_a, f_a, s_b, f_b, z, step). Action 0 listens and 1 vocalizes; one that is
    not allowed listens. Rewards are the model's, without its discount. `info` has the `posterior`
    and, once the episode has ended, the truth: `present` and `rates`.

    Importing this module registers it as ``exactlearn/Contingency-v0``.
    """

    def __init__(self, model: dp.Contingency | None = None, horizon: int = 12) -> None:
        self.model = dp.Contingency() if model is None else model
        check_contingency(self.model)
        self.horizon = whole_number("horizon", horizon, 1, MAX_COUNT)
        self.action_space = gymnasium.spaces.Discrete(2)
        sizes = [self.horizon + 1] * 4 + [len(self.model.moves) + 1, self.horizon + 1]
        self.observation_space = gymnasium.spaces.MultiDiscrete(sizes)
        self._state, self._step = self.model.start, self.horizon

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._world = draw_worlds(self.model, 1, self.np_random)
        self._state, self._step = self.model.start, 0
        return self._observe()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if self._step == self.horizon:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset()")
        if not self.action_space.contains(action):
            raise InputError(f"action must be 0 or 1, not {action!r}")
        self._step += 1
        is_last = self._step == self.horizon
        channel = self.model.move_table[self._state.z - 1, int(action), 2]
        heard = channel != SILENT and self.np_random.random() < self._world.rates[0, channel]
        outcomes = self.model.transitions(self._state, int(action), last=is_last)
        _, self._state, reward = outcomes[int(heard)]
        observation, info = self._observe()
        if is_last:
            info |= {"present": bool(self._world.is_present[0]), "rates": self._world.rates[0]}
        return observation, reward, is_last, False, info

    def _observe(self) -> tuple[np.ndarray, dict[str, Any]]:
        posterior = self.model.posterior(*self._state[:4])
        return np.array([*self._state, self._step]), {"posterior": posterior}


gymnasium.register("exactlearn/Contingency-v0", f"{__name__}:ContingencyEnv")
