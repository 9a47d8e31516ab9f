"""The signaling game as a PettingZoo environment. It needs the extra ``pettingzoo``."""

from bisect import bisect_right
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis import SignalingGame
from analysis.games.game import require_game
from exactlearn_core.numbers import whole_number
from validate.rendering import METADATA, check_render_mode, rendered

try:
    from gymnasium.spaces import Discrete
    from pettingzoo import AECEnv
    from pettingzoo.utils import OrderEnforcingWrapper
except ImportError as error:
    raise ImportError(
        "the signaling environment needs PettingZoo: pip install pettingzoo"
    ) from error

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SENDER, RECEIVER = "sender_0", "receiver_0"
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center"}


class SignalingEnv(AECEnv):  # type: ignore[misc]
    """In each round the sender sees a state and signals, and the receiver sees that and acts.

    Both then get 1 if the action is the state, else 0. The receiver observes ``game.signals``,
    one past the last signal, while the round's signal is not yet sent; never on its own turn.

    Args:
        game: A game with a prior of numbers.
        rounds: The rounds in an episode.
        render_mode: How `render` shows the last finished round: ``"ansi"`` as text,
            ``"rgb_array"`` as a picture. ``"human"`` prints the text after every round.
    """

    metadata: dict[str, Any] = METADATA | {"name": "signaling_v0", "is_parallelizable": False}

    def __init__(
        self, game: SignalingGame, rounds: int = 1, render_mode: str | None = None
    ) -> None:
        super().__init__()
        require_game(game)
        game.require_numeric("an environment")
        self.game, self.render_mode = game, check_render_mode(render_mode)
        self.rounds = whole_number("rounds", rounds, 1)
        self.possible_agents = [SENDER, RECEIVER]
        states, signals = game.states, game.signals
        self.observation_spaces = {SENDER: Discrete(states), RECEIVER: Discrete(signals + 1)}
        self.action_spaces = {SENDER: Discrete(signals), RECEIVER: Discrete(states)}
        self._bounds = [float(total) for total in accumulate(game.prior)]
        self._rng = np.random.default_rng()

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start an episode. Without a seed, the stream of states goes on."""
        if seed is not None:
            self._rng = np.random.default_rng(whole_number("seed", seed, 0))
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._played = 0
        self._last_round: tuple[int, int, int] | None = None
        self._start_round()

    def _start_round(self) -> None:
        state = bisect_right(self._bounds, self._rng.random())
        self._seen = {SENDER: state, RECEIVER: self.game.signals}
        self.agent_selection = SENDER

    def observe(self, agent: str) -> np.int64:
        return np.int64(self._seen[agent])

    def step(self, action: Any) -> None:
        """Take the selected agent's signal or action; None once the episode is over."""
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        action = action[()] if isinstance(action, np.ndarray) else action
        last = int(self.action_spaces[agent].n) - 1
        choice = whole_number(f"the action of {agent}", action, 0, last)
        self._cumulative_rewards[agent] = 0.0
        state, signal = self._seen.values()
        self.rewards = dict.fromkeys(self.agents, float(agent == RECEIVER and choice == state))
        self._accumulate_rewards()
        if agent == SENDER:
            self._seen[RECEIVER], self.agent_selection = choice, RECEIVER
            return
        self._played += 1
        self._last_round = state, signal, choice
        if self.render_mode == "human":
            self.render()
        if self._played < self.rounds:
            self._start_round()
        else:
            self.terminations, self.agent_selection = dict.fromkeys(self.agents, True), SENDER

    def render(self) -> Any:
        """Show the last finished round, as `render_mode` asks."""
        text = "no round has been played"
        if self._last_round:
            text = "round {}: state {}, signal {}, action {}".format(
                self._played, *self._last_round
            )
        return rendered(self.render_mode, text, self._draw)

    def _draw(self, ax: "Axes") -> None:
        """A column of dots each for the states, signals and actions, and the round's path."""
        from exactlearn_core.plotting import BLUE, GREY, RED

        sizes = np.array([self.game.states, self.game.signals, self.game.states])
        for column, size in enumerate(sizes):
            ax.plot([column] * size, (np.arange(size) + 0.5) / size, "o", color=GREY)
        if path := self._last_round:
            is_won = path[0] == path[2]
            heights, colour = (np.array(path) + 0.5) / sizes, BLUE if is_won else RED
            ax.plot(heights, "-", color=colour)
            for column, choice in enumerate(path):
                dot = {"boxstyle": "circle", "color": colour}
                ax.text(column, heights[column], str(choice), color="white", bbox=dot, **_CENTRED)
            ax.set_xlabel("success" if is_won else "failure", color=colour)
        ax.set_xticks(range(3), ["state", "signal", "action"])
        ax.set(xlim=(-0.3, 2.3), ylim=(1.05, -0.05), yticks=[], frame_on=False)

    def close(self) -> None:
        """There is nothing to release."""


def env(game: SignalingGame, rounds: int = 1, render_mode: str | None = None) -> Any:
    """A `SignalingEnv` in PettingZoo's usual wrapper, which refuses calls before ``reset``."""
    return OrderEnforcingWrapper(SignalingEnv(game, rounds, render_mode))
