"""Whether a sender and a receiver are in equilibrium, and how stably."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from analysis.algebra.entries import is_symbolic
from analysis.games.game import SignalingGame
from analysis.games.success import exact_rate
from analysis.games.weights import Matrix, probabilities, read_pair
from analysis.nash.kinds import Kind, Stability
from analysis.nash.replies import Choice, Deviation, NashTest, choices, judge_numbers
from exactlearn_core.results import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class JointShift(Result):
    """The witness of instability: a change that is free for each player and pays if both make it.

    The sender moves weight towards (or away from) `signal` in `state`, while the receiver moves
    weight towards (or away from) the action `state` after `signal`.
    """

    state: int
    signal: int
    direction: Literal["towards", "away"]

    def __str__(self) -> str:
        way = "towards" if self.direction == "towards" else "away from"
        pairing = f"the pairing of state {self.state} and signal {self.signal}"
        return f"both gain by shifting {way} {pairing}"


@dataclass(frozen=True, eq=False, repr=False)
class Classification(Result):
    """What `classify` finds."""

    #: The success rate, as a SymPy number or expression.
    success_rate: Any
    #: None if it depends on the values of symbols; `condition` then says how.
    is_equilibrium: bool | None
    #: The SymPy condition under which the pair is an equilibrium.
    condition: Any
    #: None unless the pair is an equilibrium.
    kind: Kind | None
    #: None unless the pair is an equilibrium.
    stability: Stability | None
    #: Why the pair is unstable, or why it is no equilibrium.
    witness: JointShift | Deviation | None
    _pair: tuple[Matrix, Matrix]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the pair as columns of states, signals and actions joined by arrows."""
        from analysis.nash.drawing import caption, draw_pair

        return draw_pair(*self._pair, caption(self), ax)


def classify(game: SignalingGame, sender: Any, receiver: Any) -> Classification:
    """Test a pair of weight matrices for equilibrium, exactly, and give its kind and stability.

    There is no tolerance: for a learner's weights, use `nearest_equilibrium`.

    Symbols range over the values at which every formula among the weights and in the prior is
    positive. The kind and the stability are then those in the relative interior of the values at
    which the pair is an equilibrium, and None if those values are not given by linear relations.

    >>> result = classify(SignalingGame(2), [[1, 1], [1, 1]], [[1, 1], [1, 1]])
    >>> print(result.kind, result.stability, result.witness, sep="; ")
    total-pooling; unstable; both gain by shifting towards the pairing of state 0 and signal 0
    >>> classify(SignalingGame(prior="p, 1 - p"), [[1, 0], [1, 0]], [[1, 0], [1, 0]]).condition
    p >= 1/2
    """
    import sympy

    from analysis.algebra.long_numbers import to_sympy

    weights = read_pair(game, sender, receiver)
    sigma, rho = map(probabilities, weights)
    situations = choices(game, sigma, rho)
    verdict = _judge(game, weights, situations, True)
    kind = stability = None
    witness: JointShift | Deviation | None = None
    if verdict.deviation:
        witness = replace(verdict.deviation, gain=to_sympy(verdict.deviation.gain))
    if verdict.best_replies:
        kind, stability, witness = _grade(game.states, situations, verdict.best_replies)
    return Classification(
        to_sympy(exact_rate(game, sigma, rho)),
        verdict.is_equilibrium,
        sympy.sympify(verdict.condition),
        kind,
        stability,
        witness,
        (sigma, rho),
    )


def is_equilibrium(game: SignalingGame, sigma: Matrix, rho: Matrix, given: Any) -> bool:
    """Whether checked probabilities are an equilibrium wherever the condition `given` holds."""
    return bool(_judge(game, (sigma, rho), choices(game, sigma, rho), given).is_equilibrium)


def _judge(
    game: SignalingGame, weights: tuple[Matrix, Matrix], situations: list[Choice], given: Any
) -> NashTest:
    entries = [weight for matrix in weights for row in matrix for weight in row]
    if not (game.is_symbolic or is_symbolic(entries)):
        return judge_numbers(situations)
    from analysis.nash.symbolic_replies import judge_formulas

    return judge_formulas(game, entries, situations, given)


def _grade(
    states: int, situations: Sequence[Choice], best_replies: Sequence[set[int]]
) -> tuple[Kind, Stability, JointShift | None]:
    """The kind, stability and witness of an equilibrium, from what is played and what is best."""
    played = [situation.played for situation in situations]
    sent, taken = played[:states], played[states:]
    best_signals, best_actions = best_replies[:states], best_replies[states:]
    if all(taken[s] == {t} for t in range(states) for s in sent[t]):
        kind = Kind.SIGNALING
    else:  # the signal is worth nothing if one action is best whatever the signal
        kind = Kind.TOTAL_POOLING if set.intersection(*best_actions) else Kind.PARTIAL_POOLING
    for t in range(states):
        for s in sorted(s for s in best_signals[t] if t in best_actions[s]):
            if sent[t] != {s} and taken[s] != {t}:
                return kind, Stability.UNSTABLE, JointShift(t, s, "towards")
            if s in sent[t] and t in taken[s] and best_signals[t] - {s} and best_actions[s] - {t}:
                return kind, Stability.UNSTABLE, JointShift(t, s, "away")
    unique = all(len(best) == 1 for best in best_replies)
    return kind, Stability.STRICT if unique else Stability.NEUTRAL, None
