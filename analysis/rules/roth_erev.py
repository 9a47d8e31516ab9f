"""The Roth-Erev learning rule."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain
from typing import Any

import numpy as np

from analysis.algebra.entries import Exact, is_symbolic, read_entry
from analysis.games.game import SignalingGame, require_game
from analysis.games.labels import aligned, read_names
from analysis.games.weights import Floats, Matrix, read_pair, read_weight, read_weights
from exactlearn_core.errors import InputError
from exactlearn_core.numbers import rational, whole_number
from exactlearn_core.results import to_json_value
from exactlearn_core.subclasses import require_built_in_behaviour


@dataclass(frozen=True, init=False, repr=False)
class RothErev:
    """Choose in proportion to weights, and add each payoff to the weight of the choice.

    Each player has a row of weights per situation: the sender per state, the receiver per
    signal. A row of zeros chooses uniformly. `update` says how a row changes.

    All arguments are kept exactly, as Fractions (0.9 is 9/10) or SymPy expressions.

    Args:
        discount: What is left of the used row after a round, from 0 to 1, or a symbol.
            1 is the basic rule and 0 is Win-Stay/Lose-Randomize.
        initial_weight: The weight that every entry starts with.
        cutoff: Discounted weights below it become 0, which lets a row that keeps failing start
            afresh. With the default, 0, no weight ever underflows.
        sender: The sender's starting weights, in place of `initial_weight`.
        receiver: The receiver's. If both are DataFrames, its labels are matched to the sender's.
        state_names: The states' labels in a log, in the order of the starting weights; by
            default, those of the DataFrames.
        signal_names: The same for the signals.

    >>> rule = RothErev(discount=0.5)
    >>> rule
    RothErev(discount='1/2')
    >>> rule.update([1.0, 4.0], choice=0, payoff=1)
    (1.5, 2.0)
    """

    discount: Exact
    initial_weight: Exact
    cutoff: Fraction
    sender: Matrix | None
    receiver: Matrix | None
    state_names: tuple[str, ...] | None = field(default=None, metadata={"optional": True})
    signal_names: tuple[str, ...] | None = field(default=None, metadata={"optional": True})

    def __init__(
        self,
        discount: Any = 1,
        *,
        initial_weight: Any = 1,
        cutoff: Any = 0,
        sender: Any = None,
        receiver: Any = None,
        state_names: Any = None,
        signal_names: Any = None,
    ) -> None:
        sender, receiver, states, signals = aligned(sender, receiver)
        vars(self).update(
            discount=_read_discount(discount),
            initial_weight=read_weight("initial_weight", initial_weight),
            cutoff=rational("cutoff", cutoff),
            sender=None if sender is None else read_weights("sender", sender),
            receiver=None if receiver is None else read_weights("receiver", receiver),
        )
        for name, given, found, axis in (
            ("state_names", state_names, states, 0),
            ("signal_names", signal_names, signals, 1),
        ):
            if names := found if given is None else read_names(name, given, self._size(axis)):
                vars(self)[name] = names
        if not 0 <= self.cutoff < 1:
            raise InputError(f"cutoff must be at least 0 and below 1, not {cutoff}")
        if any(isinstance(w, Fraction) and 0 < w <= self.cutoff for w in self.first_weights):
            raise InputError(f"cutoff must be below every positive initial weight, not {cutoff}")

    def _size(self, axis: int) -> int | None:
        """The number of states (axis 0) or signals (axis 1) that the starting weights are for."""
        if self.sender:
            return (len(self.sender), len(self.sender[0]))[axis]
        return (len(self.receiver[0]), len(self.receiver))[axis] if self.receiver else None

    @property
    def first_weights(self) -> list[Exact]:
        """The weights that occur at the start, in any game."""
        both = (self.sender, self.receiver)
        return [w for rows in both for w in chain(*rows or [[self.initial_weight]])]

    def update(self, row: Iterable[Any], choice: int, payoff: Any) -> tuple[Any, ...]:
        """The row that a player used in a round, as it is after that round.

        The row is multiplied by the discount, its weights below the cutoff become 0, and the
        payoff is added to the chosen entry. The player's other rows do not change.
        Weights may be floats, Fractions or formulas. A formula is never below the cutoff.
        """
        weights = [self._forget(weight) for weight in row]
        weights[whole_number("choice", choice, 0, len(weights) - 1)] += payoff
        return tuple(weights)

    def _forget(self, weight: Any) -> Any:
        left = weight * self.discount
        return left if getattr(left, "free_symbols", None) or left >= self.cutoff else left * 0

    def initial_weights(self, game: SignalingGame) -> tuple[Matrix, Matrix]:
        """The sender's and the receiver's exact weights before the first round of `game`."""
        sender = self.sender or ((self.initial_weight,) * game.signals,) * game.states
        receiver = self.receiver or ((self.initial_weight,) * game.states,) * game.signals
        return read_pair(game, sender, receiver) if self.has_matrices else (sender, receiver)

    def float_weights(self, game: SignalingGame) -> tuple[Floats, Floats]:
        """`initial_weights` as new arrays of floats."""
        if self.has_matrices:
            sender, receiver = (np.array(rows, float) for rows in self.initial_weights(game))
            return sender, receiver
        sender = np.full((game.states, game.signals), float(self.initial_weight))
        return sender, sender.T.copy()

    @property
    def has_matrices(self) -> bool:
        """Whether starting weights were given for either player."""
        return self.sender is not None or self.receiver is not None

    @property
    def is_symbolic(self) -> bool:
        """Whether the discount or a starting weight has symbols."""
        return is_symbolic([self.discount, *self.first_weights])

    def require_numeric(self, job: str) -> None:
        """Refuse `job` if the rule has symbols."""
        if self.is_symbolic:
            raise InputError(f"{job} needs a discount and weights that are numbers, not symbols")

    def named_cutoff(self) -> list[str]:
        """The cutoff as a title or a table should name it, or nothing if none is set."""
        return [f"cutoff {self.to_dict()['cutoff']}"] if self.cutoff else []

    def to_dict(self) -> dict[str, Any]:
        """The rule as JSON values, with exact numbers as strings."""
        fields = {name: to_json_value(value) for name, value in vars(self).items()}
        if self.cutoff and Fraction(short := repr(float(self.cutoff))) == self.cutoff:
            fields["cutoff"] = short  # as a fraction, 1e-300 has 301 digits
        return fields

    def __repr__(self) -> str:
        usual = {"initial_weight": 1, "cutoff": 0, "sender": None, "receiver": None}
        usual |= {"state_names": None, "signal_names": None}
        fields = self.to_dict()
        shown = ["discount", *(name for name in usual if getattr(self, name) != usual[name])]
        return f"RothErev({', '.join(f'{name}={fields[name]!r}' for name in shown)})"


def require_rule(rule: object) -> None:
    """Refuse another object in the place of a rule, and a subclass that changes the rule."""
    if not isinstance(rule, RothErev):
        raise InputError(f"rule must be a RothErev, not {rule!r}")
    require_built_in_behaviour(rule)


def require_game_and_rule(game: SignalingGame, rule: RothErev) -> None:
    """Refuse other objects in their places, and starting weights of the wrong shape."""
    require_game(game)
    require_rule(rule)
    rule.initial_weights(game)


def require_numbers(game: SignalingGame, rule: RothErev, job: str) -> None:
    """Refuse `job` if the game or the rule has symbols."""
    game.require_numeric(job)
    rule.require_numeric(job)


def _read_discount(given: object) -> Exact:
    discount = read_entry("discount", given)
    if isinstance(discount, Fraction):
        outside = not 0 <= discount <= 1
    else:
        outside = discount.is_negative or (discount - 1).is_positive
    if outside:
        raise InputError(f"discount must be from 0 to 1, not {given}")
    return discount
