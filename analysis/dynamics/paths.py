"""Paths of the mean field: where the weights go from one start, or from many at once."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis.curves.rounds import round_array
from analysis.games.game import SignalingGame
from analysis.games.weights import Floats, read_stacks
from analysis.rules.roth_erev import RothErev, require_numbers
from exactlearn_core.errors import InputError, TooLargeError
from exactlearn_core.limits import require_memory
from exactlearn_core.progress import progress
from exactlearn_core.results import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_CELLS = 128 * 128
MOST_CELLS_OVER_STARTS = 10**7
# A limit on rounds x (1 - discount). Past it, rounding errors would steer the path.
MOST_MEMORY_SPANS = 10**8

_PERTURBATION = 0.1
_CELLS_AT_ONCE = 2500
_ROW_TOTALS = 1e-100, 1e100
_LOG_LEAST_TOTAL = math.log(1e-280)


@dataclass(frozen=True, eq=False, repr=False)
class PathCurve(Result):
    """A path by round, along the last axis of `success_rate`.

    The probabilities, with the round as their first axis, are kept for a single start.
    """

    rounds: np.ndarray
    success_rate: Floats
    sender_probabilities: Floats | None
    receiver_probabilities: Floats | None


@dataclass(frozen=True, eq=False, repr=False)
class MeanFieldPath(Result):
    """Where the drift leads. It approximates runs with large weights, and is not their mean.

    With many starts, the arrays have the starts' leading axes.

    Attributes:
        success_rate: The success rate at the end of the path.
        sender: The weights there. A row that has died away is scaled up to a total of 1e-280,
            so that it keeps its proportions.
        receiver: Likewise.
        perturbed: Whether the path began at the fixed perturbation of equal weights.
    """

    game: SignalingGame
    rule: RothErev
    rounds: int
    success_rate: Any
    sender: Floats
    receiver: Floats
    perturbed: bool
    curve: PathCurve

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the success rate along each path and, for a single one, the probabilities."""
        from analysis.curves.axes import title_for
        from analysis.dynamics.plots import plot_paths

        curve = self.curve
        players = curve.sender_probabilities, curve.receiver_probabilities
        title = title_for(self.game, self.rule) + (", perturbed start" if self.perturbed else "")
        return plot_paths(curve.rounds, curve.success_rate, *players, title, ax)


def require_followable(game: SignalingGame, rule: RothErev, rounds: int, starts: int) -> None:
    """Refuse symbols, and paths that are too large, too many or too long."""
    require_numbers(game, rule, "a path of the mean field")
    cells = game.states * game.signals
    if cells > MOST_CELLS:
        raise TooLargeError(
            f"paths are followed for states x signals up to {MOST_CELLS:,}, not {game.states:,} x "
            f"{game.signals:,}; simulate it (validate.simulate_learning, exactlearn simulate)"
        )
    if starts * cells > MOST_CELLS_OVER_STARTS:
        raise TooLargeError(
            f"{starts:,} starts are too many; at most {MOST_CELLS_OVER_STARTS // cells:,} would fit"
        )
    if rounds * (1 - rule.discount) > MOST_MEMORY_SPANS:
        raise TooLargeError(
            f"over {rounds:,} rounds at discount {rule.discount}, rounding would steer the path; "
            f"at most {int(MOST_MEMORY_SPANS / (1 - rule.discount)):,} rounds would fit"
        )


def perturb(sender: Floats) -> Floats:
    """Break the symmetry of equal weights: each state favours one signal, by a different amount."""
    states, signals = sender.shape
    t, raised = np.arange(states), sender.copy()
    raised[t, t % signals] *= 1 + _PERTURBATION * (t + 1) / states
    return raised


def integrate_paths(
    game: SignalingGame,
    rule: RothErev,
    pair: tuple[Any, Any],
    rounds: list[int],
    tolerance: float,
    perturbed: bool = False,
    keeps_all: bool = False,
) -> MeanFieldPath:
    """Follow the drift from each pair of weights, and note the success rate after `rounds`.

    The probabilities are noted too for a single start, or for many if it `keeps_all`.
    """
    from analysis.dynamics.integration import Flow, both_rows

    start, shape = _log_starts(game, rule, pair, rounds[-1])
    starts = start.shape[-1]
    keeps_shares = keeps_all or not shape
    kept = starts + start.size * keeps_shares
    require_memory("the curve", 8 * len(rounds) * kept, "give fewer starts, or fewer rounds in at")
    prior, rates = game.float_prior, np.empty((starts, len(rounds)))
    shares, end = np.empty((len(rounds) * keeps_shares, *start.shape)), np.empty_like(start)
    step = max(_CELLS_AT_ONCE // (game.states * game.signals), 1)
    with progress("Following the drift", starts) as show:
        for first in range(0, starts, step):
            batch = slice(first, first + step)
            flow = Flow(prior, float(1 - rule.discount), start[..., batch].copy())
            for k, log_weights in enumerate(flow.follow(np.array(rounds, float), tolerance)):
                rows = both_rows(log_weights)
                matched = np.exp(rows[0].probabilities + rows[1].probabilities)
                rates[batch, k] = np.minimum(prior @ matched.sum(axis=1), 1)
                if keeps_shares:
                    shares[k, ..., batch] = np.exp([row.probabilities for row in rows])
                show(first + min(step, starts) * k / len(rounds))
            end[..., batch] = [
                np.exp(row.probabilities + np.maximum(row.totals, _LOG_LEAST_TOTAL)) for row in rows
            ]
    sender, receiver = np.moveaxis(end, -1, 1).reshape(2, *shape, game.states, game.signals)
    shares = shares.transpose(1, 0, 4, 2, 3).reshape(2, len(shares), *sender.shape)
    kept_shares = (shares[0], shares[1].mT) if keeps_shares else (None, None)
    rates = rates.reshape(*shape, len(rounds))
    curve = PathCurve(round_array(rounds), rates, *kept_shares)
    last = rates[..., -1] if shape else float(rates[-1])
    return MeanFieldPath(game, rule, rounds[-1], last, sender, receiver.mT, perturbed, curve)


def _log_starts(
    game: SignalingGame, rule: RothErev, pair: tuple[Any, Any], rounds: int
) -> tuple[Floats, tuple[int, ...]]:
    """Checked log-weights by player, state, signal and start; and the starts' own shape."""
    stacks = read_stacks(game, *pair)
    shape = np.broadcast_shapes(stacks[0].shape[:-2], stacks[1].shape[:-2])
    require_followable(game, rule, rounds, math.prod(shape))
    for name, stack in zip(("sender", "receiver"), stacks, strict=True):
        largest = stack.max(axis=-1)
        if (outside := np.argwhere((largest < _ROW_TOTALS[0]) | (largest > _ROW_TOTALS[1]))).size:
            raise InputError(
                f"the mean field divides by each row's total, so the largest weight of "
                f"{name}{outside[0].tolist()} must be from 1e-100 to 1e100, not "
                f"{largest[tuple(outside[0])]:g}"
            )
    both = np.array(np.broadcast_arrays(stacks[0], stacks[1].mT))
    with np.errstate(divide="ignore"):
        return np.log(np.moveaxis(both.reshape(2, -1, game.states, game.signals), 1, -1)), shape
