"""The paper's learner: TD(0) with information as its reward, scored exactly as it learns."""

import math
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

import dp
from dp.models.contingency import check_contingency
from exactlearn_core.errors import InputError
from exactlearn_core.limits import require_memory_at
from exactlearn_core.numbers import number_between, whole_number
from exactlearn_core.progress import progress
from exactlearn_core.results import Result
from exactlearn_core.seeds import generator_from

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_VOCALIZATIONS = 10**10
_STEPS_PER_CALL = 2 * 10**6  # so that Ctrl-C is seen


@dataclass(frozen=True, eq=False, repr=False)
class TrainingCurve(Result):
    """Exact scores of the policy learned after each number of `vocalizations`."""

    vocalizations: np.ndarray
    value: np.ndarray
    accuracy: np.ndarray
    share_of_optimal: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Training(Result):
    """What `train_td` learned.

    Attributes:
        vocalizations: How many it made. It finishes its last episode, so there may be a few more.
        episodes: How many it played.
        curve: Its scores while it learned. Shares are NaN where the optimum gains nothing.
    """

    vocalizations: int
    episodes: int
    curve: TrainingCurve
    _policy: Any

    @property
    def policy(self) -> Any:
        """The learned policy, without exploration. `dp.Window` takes it like a controller."""
        return self._policy

    def plot(self, ax: "Axes | None" = None, *, label: str | None = None) -> "Axes":
        """Draw the share of optimal against the vocalizations."""
        from exactlearn_core.plotting import GREY, axes_or_new

        ax = axes_or_new(ax)
        ax.axhline(1, color=GREY, linewidth=1, zorder=0)
        ax.plot(self.curve.vocalizations, self.curve.share_of_optimal, marker=".", label=label)
        ax.set(xlabel="vocalizations", ylabel="share of optimal", title="TD(0), scored exactly")
        return ax


def train_td(
    model: dp.Contingency,
    horizon: int,
    *,
    vocalizations: int = 60_000,
    starts: str = "origin",
    evaluation_horizon: int | None = None,
    events: int | None = None,
    checkpoints: int = 10,
    step_size: float | None = None,
    exploration: float = 0.05,
    optimism: float = 0.03,
    rng: Any = None,
) -> Training:
    """Learn V(state, step) by TD(0) from simulated episodes, acting by a look-ahead of one step.

    The paper gives no step size, exploration rule or initial values, so these are our choices.

    Args:
        model: The world and the rewards.
        horizon: Steps in an episode.
        vocalizations: How long it learns, in the paper's measure of age.
        starts: ``"origin"`` starts each episode with no counts. ``"varied"`` starts half of them
            at step `events`, in any state that a window could show; use it for a `dp.Window`.
        evaluation_horizon: Score it through a window over this many steps, not on its own.
        events: The window's length. By default two thirds of `horizon`: 8 for 12.
        checkpoints: How many times it is scored, at even intervals after the start. 0 for never.
        step_size: A constant step size. By default a value's n-th update has (n + 1) ** -0.7.
        exploration: The probability that a coin chooses the action. A step that departs from
            the best-looking action updates nothing.
        optimism: Values start as if nothing more would be learned about the agent, raised by
            this share of their size.
        rng: A seed or a Generator. Scoring does not change what is learned.

    >>> training = train_td(dp.Contingency(), 12, vocalizations=60_000, rng=1)
    >>> bool(training.curve.share_of_optimal[-1] > 0.98)
    True
    """
    check_contingency(model)
    if starts not in ("origin", "varied"):
        raise InputError(f"starts must be 'origin' or 'varied', not {starts!r}")
    horizon = whole_number("horizon", horizon, 1)
    vocalizations = whole_number("vocalizations", vocalizations, 1, MAX_VOCALIZATIONS)
    events = whole_number("events", 2 * horizon // 3 if events is None else events, 0, horizon - 1)
    checkpoints = whole_number("checkpoints", checkpoints, 0, 10_000)
    if evaluation_horizon is not None:
        evaluation_horizon = whole_number("evaluation_horizon", evaluation_horizon, 1)
        if checkpoints:
            dp.check_solvable(model, evaluation_horizon, keeps_policy=False)
    step_size = 0.0 if step_size is None else _rate("step_size", step_size, "1e-9")
    rates = step_size, _rate("exploration", exploration, "0.001")
    optimism = _rate("optimism", optimism, "0")
    generator = generator_from(rng)
    require_memory_at("a table", "horizon", horizon, partial(_table_bytes, model))
    from validate.control import td_table

    table, values = td_table.tabulate(model, horizon)
    values += optimism * np.abs(values)
    varied_step = events if starts == "varied" else -1
    learner = td_table.Learner(
        values, np.zeros(len(values)), *rates, model.start.z - 1, varied_step
    )
    policy = td_table.LearnedPolicy(model, horizon, table, values)
    scored: Any = policy if evaluation_horizon is None else dp.Window(policy, events)

    made, played, scores = 0, 0, []
    marks = np.unique(np.linspace(0, vocalizations, max(checkpoints, 1) + 1).round().astype(int))
    with progress("Learning", vocalizations) as report:
        for mark in marks.tolist():
            while made < mark:
                more = td_table.learn(
                    table, learner, generator, mark - made, _STEPS_PER_CALL // horizon
                )
                made, played = made + more[0], played + more[1]
                report(made)
            if checkpoints:
                score = dp.evaluate(model, scored, evaluation_horizon or horizon)
                scores.append((made, score.value, score.accuracy, score.share_of_optimal))
    ages, *columns = np.array(scores, float).reshape(-1, 4).T
    return Training(made, played, TrainingCurve(ages.astype(int), *columns), policy)


def _rate(name: str, value: object, least: str) -> float:
    return float(number_between(name, value, least, "1"))


def _table_bytes(model: dp.Contingency, horizon: int) -> int:
    return len(model.moves) * (24 * math.comb(horizon + 5, 5) + 700 * math.comb(horizon + 3, 4))
