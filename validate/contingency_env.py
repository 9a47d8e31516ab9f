"""The contingency world as a Gymnasium environment. It needs the extra ``gymnasium``."""

from typing import TYPE_CHECKING, Any

import numpy as np

import dp
from dp.models.contingency import check_contingency
from dp.models.model import MAX_COUNT, SILENT
from exactlearn_core.errors import InputError
from exactlearn_core.numbers import whole_number
from validate.control.worlds import draw_worlds
from validate.rendering import METADATA, check_render_mode, rendered

try:
    import gymnasium
except ImportError as error:
    raise ImportError(
        "the contingency environment needs Gymnasium: pip install gymnasium"
    ) from error

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ContingencyEnv(gymnasium.Env[np.ndarray, Any]):
    """Each episode draws a hidden world, in which an agent is present or not.

    An observation is (s_a, f_a, s_b, f_b, z, step). Action 0 listens and 1 vocalizes; one that is
    not allowed listens. Rewards are the model's, without its discount. `info` has the `posterior`
    and, once the episode has ended, the truth: `present` and `rates`.

    With `render_mode` ``"ansi"``, `render` describes the last step, and with ``"rgb_array"`` it
    draws the episode so far. ``"human"`` prints the description after every step.

    Importing this module registers it as ``exactlearn/Contingency-v0``.
    """

    metadata = METADATA

    def __init__(
        self,
        model: dp.Contingency | None = None,
        horizon: int = 12,
        *,
        render_mode: str | None = None,
    ) -> None:
        self.render_mode = check_render_mode(render_mode)
        self.model = dp.Contingency() if model is None else model
        check_contingency(self.model)
        self.horizon = whole_number("horizon", horizon, 1, MAX_COUNT)
        self.action_space = gymnasium.spaces.Discrete(2)
        sizes = [self.horizon + 1] * 4 + [len(self.model.moves) + 1, self.horizon + 1]
        self.observation_space = gymnasium.spaces.MultiDiscrete(sizes)
        self._state, self._step = self.model.start, self.horizon
        self._history: list[tuple[str, float]] = []  # from the start on: event and posterior

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._world = draw_worlds(self.model, 1, self.np_random)
        self._state, self._step = self.model.start, 0
        self._history = []
        return self._observe("start")

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if self._step == self.horizon:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset()")
        if not self.action_space.contains(action):
            raise InputError(f"action must be 0 or 1, not {action!r}")
        self._step += 1
        is_last = self._step == self.horizon
        is_allowed, _, channel = self.model.move_table[self._state.z - 1, int(action)]
        heard = channel != SILENT and self.np_random.random() < self._world.rates[0, channel]
        outcomes = self.model.transitions(self._state, int(action), last=is_last)
        _, self._state, reward = outcomes[int(heard)]
        event = (
            "drowned out" if channel == SILENT else "heard a sound" if heard else "heard nothing"
        )
        observation, info = self._observe("vocalized" if action and is_allowed else event)
        if is_last:
            info |= {"present": bool(self._world.is_present[0]), "rates": self._world.rates[0]}
        return observation, reward, is_last, False, info

    def render(self) -> Any:
        """Show the episode, as `render_mode` asks."""
        if not self._history:
            raise gymnasium.error.ResetNeeded("there is no episode to show; call reset()")
        event, posterior = self._history[-1]
        text = f"step {self._step} of {self.horizon}: {event}; P(agent) = {posterior:.3f}"
        return rendered(self.render_mode, text, self._draw)

    def _draw(self, ax: "Axes") -> None:
        from exactlearn_core.plotting import BLUE, GREEN, GREY, ORANGE

        events, posteriors = map(np.array, zip(*self._history, strict=True))
        ax.plot(posteriors, color="black", lw=1)
        styles = {
            "vocalized": ("^", ORANGE),
            "drowned out": (".", GREY),
            "heard a sound": ("o", GREEN),
            "heard nothing": ("x", BLUE),
        }
        for event, (marker, colour) in styles.items():
            steps = np.flatnonzero(events == event)
            ax.plot(steps, posteriors[steps], marker, color=colour, label=event, clip_on=False)
        ax.set(xlim=(0, self.horizon), ylim=(0, 1), xlabel="step", ylabel="P(agent)")
        ax.locator_params("x", integer=True)
        ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)

    def _observe(self, event: str) -> tuple[np.ndarray, dict[str, Any]]:
        posterior = self.model.posterior(*self._state[:4])
        self._history.append((event, posterior))
        if self.render_mode == "human":
            self.render()
        return np.array([*self._state, self._step]), {"posterior": posterior}


gymnasium.register("exactlearn/Contingency-v0", f"{__name__}:ContingencyEnv")
