"""A recording, replayed through a detector."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from dp.models.contingency import Contingency, check_contingency
from dp.online.detector import Detector
from dp.policies.protocol import PolicyLike, policy_for
from dp.policies.simple import Lookahead
from exactlearn_core.errors import InputError
from exactlearn_core.numbers import is_row
from exactlearn_core.progress import progress
from exactlearn_core.results import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NAMES = {"listen": 0, "vocalize": 1}


@dataclass(frozen=True, eq=False, repr=False)
class Replay(Result):
    """A recording with a detector's view of it; each array has an entry for each step.

    Attributes:
        actions: What was done.
        advised: What the policy would have done instead, given the recording so far.
        states: All counts and the timer, after the step.
        posterior: The probability of an agent, after the step.
    """

    actions: np.ndarray
    advised: np.ndarray
    states: np.ndarray
    posterior: np.ndarray
    _model: Contingency

    @property
    def heard(self) -> np.ndarray:
        """What each step heard: 1, 0, or -1 where nothing could be heard."""
        s_a, f_a, s_b, f_b = np.diff(self.states[:, :4], axis=0, prepend=0).T
        return np.asarray(2 * (s_a + s_b) + f_a + f_b - 1)

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        tracks: Mapping[str, np.ndarray] | None = None,
        step: float | None = None,
    ) -> "Axes":
        """Draw the posterior, over marks for what was done, advised and heard.

        Args:
            ax: Where to draw; by default, in a new figure.
            tracks: For each speaker, 1 in the steps in which they speak. These are drawn on top.
            step: The length of a step in seconds, for an axis of time.
        """
        from exactlearn_core.plotting import BLUE, GREY, ORANGE, RED, axes_or_new

        ax, steps = axes_or_new(ax, (8, 4)), np.arange(len(self.actions)) * (step or 1)
        ax.axhline(0.5, color=GREY, linewidth=1)
        ax.plot(steps, self.posterior, color="black", marker="." if len(steps) <= 100 else "")
        in_agent_period = self.states[:, 4] < len(self._model.moves)
        marks = {
            "vocalized": (self.actions == 1, RED),
            "advised to": (self.advised == 1, ORANGE),
            "response heard": ((self.heard == 1) & in_agent_period, BLUE),
            "background heard": ((self.heard == 1) & ~in_agent_period, "grey"),
        }
        if tracks:  # the focal speaker's track shows these
            del marks["vocalized"]
        heights = -0.1 * np.arange(1, len(marks) + 1)
        for height, (is_marked, colour) in zip(heights, marks.values(), strict=True):
            at = steps[is_marked]
            # Crowded marks are faint, so that their density shows.
            style: dict[str, Any] = {
                "markersize": 9,
                "alpha": np.clip(200 / (len(at) + 1), 0.01, 1),
            }
            ax.plot(
                at, np.full(len(at), height), "|", color=colour, rasterized=len(at) > 1000, **style
            )
        ticks = dict(zip([*heights, 0, 0.5, 1], [*marks, "0", "0.5", "1"], strict=True))
        for row, (name, speaks) in enumerate((tracks or {}).items()):
            height = 1.02 + 0.12 * (len(tracks or {}) - row)
            edges = np.flatnonzero(np.diff(speaks, prepend=0, append=0)) * (step or 1)
            bars = list(zip(edges[::2], edges[1::2] - edges[::2], strict=True))
            ax.broken_barh(
                bars, (height - 0.04, 0.08), color=BLUE if row else RED, linewidth=0, snap=False
            )
            ticks[height] = name if len(name) <= 24 else name[:21] + "..."
        ax.set_yticks(list(ticks), list(ticks.values()), parse_math=False)
        ax.set_ylim(min(ticks) - 0.08, max(ticks) + (0.08 if tracks else 0.03))
        ax.set(xlabel="seconds" if step else "step", title="Probability that an agent is present")
        ax.locator_params("x", integer=True)
        return ax


def replay(
    model: Contingency,
    policy: PolicyLike,
    actions: Sequence[Any] | np.ndarray,
    heard: Sequence[Any] | np.ndarray,
    rng: int | np.random.Generator | None = None,
) -> Replay:
    """Run a `Detector` over recorded actions (0 and 1, or their names) and sounds.

    >>> import dp
    >>> replay(Contingency(), dp.Periodic(4), [0, 1, 0], [0, None, 1]).posterior.round(3)
    array([0.5, 0.5, 0.6])
    """
    check_contingency(model)
    if not (is_row(actions) and is_row(heard)):
        raise InputError("actions and heard must be lists or arrays, with an entry for each step")
    if not len(actions) == len(heard) > 0:
        raise InputError(
            f"actions and heard need an entry for each step, not {len(actions)} and {len(heard)}"
        )
    policy = policy_for(model, policy, len(actions))
    # A look-ahead ignores the step, so it is asked afterwards about all states, which share solves.
    asks_later = type(policy) is Lookahead
    detector = Detector(model, policy, rng)
    actions = [_NAMES.get(a.lower(), a) if isinstance(a, str) else a for a in actions]
    advised, posterior = np.empty(len(actions), np.int8), np.empty(len(actions))
    states = np.empty((len(actions), len(model.start)), np.int64)
    with progress("Replaying", len(actions)) as report:
        for step, (action, sound) in enumerate(zip(actions, heard, strict=True)):
            advised[step] = 0 if asks_later else detector.act()
            detector.observe(action, sound)
            states[step], posterior[step] = detector.state, detector.posterior
            report(step)
    if asks_later:
        before = np.vstack([model.start, states[:-1]])
        advised[:] = (
            policy.probabilities(before, 0) * model.move_table[model.timers_of(before), 1, 0]
        )
    return Replay(np.array(actions, np.int8), advised, states, posterior, model)
