"""The signaling game as a PettingZoo environment. It needs the extra ``pettingzoo``."""

from bisect import bisect_right
from itertools import accumulate
from typing import Any

import numpy as np

from analysis import SignalingGame
from analysis.games.game import require_game
from exactlearn_core.errors import InputError
from exactlearn_core.numbers import whole_number

try:
    from gymnasium.spaces import Discrete
    from pettingzoo import AECEnv
    from pettingzoo.utils import OrderEnforcingWrapper
except ImportError as error:
    raise ImportError(
        "the signaling environment needs PettingZoo: pip install pettingzoo"
    ) from error

SENDER, RECEIVER = "sender_0", "receiver_0"


class SignalingEnv(AECEnv):  # type: ignore[misc]
    """In each round the sender sees a state and signals, and the receiver sees that and acts.

    Both then get 1 if the action is the state, else 0. The receiver observes ``game.signals``,
    one past the last signal, while the round's signal is not yet sent; never on its own turn.

    Args:
        game: A game with a prior of numbers.
        rounds: The rounds in an episode.
        render_mode: ``"ansi"`` makes `render` describe the last finished round.
    """

    metadata: dict[str, Any] = {  # noqa: RUF012
        "name": "signaling_v0",
        "render_modes": ["ansi"],
        "is_parallelizable": False,
    }

    def __init__(
        self, game: SignalingGame, rounds: int = 1, render_mode: str | None = None
    ) -> None:
        super().__init__()
        require_game(game)
        game.require_numeric("an environment")
        if render_mode not in (None, "ansi"):
            raise InputError(f"render_mode must be None or 'ansi', not {render_mode!r}")
        self.game, self.render_mode = game, render_mode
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
        self._last_round = "no round has been played"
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
        self._last_round = f"round {self._played}: state {state}, signal {signal}, action {choice}"
        if self._played < self.rounds:
            self._start_round()
        else:
            self.terminations, self.agent_selection = dict.fromkeys(self.agents, True), SENDER

    def render(self) -> str | None:
        return self._last_round if self.render_mode else None

    def close(self) -> None:
        """There is nothing to release."""


def env(game: SignalingGame, rounds: int = 1, render_mode: str | None = None) -> Any:
    """A `SignalingEnv` in PettingZoo's usual wrapper, which refuses calls before ``reset``."""
    return OrderEnforcingWrapper(SignalingEnv(game, rounds, render_mode))
