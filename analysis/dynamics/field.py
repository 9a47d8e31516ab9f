"""`mean_field`: the object through which users get the equations, rest points and paths."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from analysis.curves.rounds import MOST_ROUNDS, curve_rounds
from analysis.dynamics.basins import Basins, rounds_to_rest, sample_basins
from analysis.dynamics.paths import MeanFieldPath, integrate_paths, perturb, require_followable
from analysis.games.game import SignalingGame
from analysis.games.weights import probabilities, read_pair
from analysis.rules.roth_erev import RothErev, require_game_and_rule
from exactlearn_core.errors import TooLargeError
from exactlearn_core.numbers import number_between, whole_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from analysis.dynamics.equations import Pair
    from analysis.dynamics.rest import RestSet

_MOST_CELLS_TYPESET = 16


@dataclass(frozen=True)
class MeanField:
    """The expected change of the weights in a round, taken as a differential equation.

    It is the drift of the rule, not its expectation: it has no noise to break a symmetry or to
    escape from pooling, and it ignores the cutoff. Formulas are built on demand.
    """

    game: SignalingGame
    rule: RothErev

    @cached_property
    def weights(self) -> "Pair":
        """The symbols ``w_t_s`` of the sender and ``v_s_a`` of the receiver, as two matrices."""
        from analysis.dynamics.equations import symbols

        return symbols(self.game, "w", "v")

    @cached_property
    def probabilities(self) -> "Pair":
        """The symbols ``sigma_t_s`` and ``rho_s_a``, as two matrices."""
        from analysis.dynamics.equations import symbols

        return symbols(self.game, "sigma", "rho")

    @property
    def equations(self) -> list[Any]:
        """A SymPy equation for each of the `weights`, in rounds n, the sender's first."""
        from analysis.dynamics.equations import as_equations, weight_drift

        return as_equations(self.weights, weight_drift(self.game, self.rule.discount, self.weights))

    @property
    def probability_equations(self) -> list[Any]:
        """The same for the `probabilities`, with ``W_t`` and ``V_s`` for the rows' totals."""
        from analysis.dynamics.equations import as_equations, per_total_weight, replicator_drift

        drift = replicator_drift(self.game, self.probabilities)
        return as_equations(self.probabilities, per_total_weight(drift))

    @property
    def replicator_equations(self) -> list[Any]:
        """The `probability_equations` with all totals 1. They have the same rest points."""
        from analysis.dynamics.equations import as_equations, replicator_drift

        return as_equations(self.probabilities, replicator_drift(self.game, self.probabilities))

    @property
    def coordinates(self) -> list[Any]:
        """The free probabilities: all but the last of each row."""
        from analysis.dynamics.equations import free_entries

        return free_entries(self.probabilities)

    @cached_property
    def _jacobian(self) -> Any:
        from analysis.dynamics.equations import replicator_jacobian

        return replicator_jacobian(self.game, self.probabilities)

    def jacobian(self, sender: Any = None, receiver: Any = None) -> Any:
        """The Jacobian of the `replicator_equations` in the `coordinates`, as a SymPy matrix.

        Given both players' weights, as numbers or formulas, it is taken at their probabilities.
        """
        if sender is None and receiver is None:
            return self._jacobian
        import sympy

        from analysis.dynamics.equations import free_entries

        sigma, rho = (
            sympy.Matrix(probabilities(m)) for m in read_pair(self.game, sender, receiver)
        )
        point = dict(zip(self.coordinates, free_entries((sigma, rho)), strict=True))
        return self._jacobian.xreplace(point)

    def rest_points(self) -> list["RestSet"]:
        """Every rest point of the `replicator_equations`, in sets, each once up to relabelling.

        >>> field = mean_field(SignalingGame(prior="9,1"), RothErev())
        >>> for rest in field.rest_points()[:2]:
        ...     print(rest.success_rate, rest.families[0].kind, rest.eigenvalues)
        1 signaling [-1/10, -1/10, -9/10, -9/10]
        9/10 total-pooling [0, 0, -2/5, -2/5]
        """
        from analysis.dynamics.rest import rest_sets

        try:
            return rest_sets(self.game, self.jacobian)
        except TooLargeError:
            raise TooLargeError(
                f"{self.game.states:,} states and {self.game.signals:,} signals have too many rest "
                "points to list; with as many signals as states, 6 fit (5 with a symbolic prior)"
            ) from None

    def integrate(
        self,
        rounds: int,
        *,
        sender: Any = None,
        receiver: Any = None,
        at: Any = None,
        tolerance: float = 1e-9,
    ) -> MeanFieldPath:
        """Follow the `equations` for `rounds` rounds, from one start or from many at once.

        Equal weights would stay equal for ever. So if neither this call nor the rule gives a
        matrix, state t starts with its weight for signal t (modulo the signals) raised by
        10% times (t + 1) / states, and the result says that it is `perturbed`.

        Args:
            rounds: How far to follow it.
            sender: Starting weights of shape ``(..., states, signals)``; by default, the rule's.
            receiver: Likewise, of shape ``(..., signals, states)``. The leading axes broadcast.
            at: The rounds for the curve, which always ends with `rounds`. By default, every
                round up to 100 and then 20 for each power of ten.
            tolerance: The error allowed in each step, relative to each weight.

        >>> field = mean_field(SignalingGame(2), RothErev())
        >>> round(field.integrate(1000, sender=[[2, 1], [1, 1]]).success_rate, 8)
        0.9721285
        """
        rounds = whole_number("rounds", rounds, 0, MOST_ROUNDS)
        allowed = float(number_between("tolerance", tolerance, "1e-12", "1e-3"))
        require_followable(self.game, self.rule, rounds, 1)
        usual = self.rule.float_weights(self.game)
        if perturbed := sender is None and receiver is None and not self.rule.has_matrices:
            sender = perturb(usual[0])
        pair = usual[0] if sender is None else sender, usual[1] if receiver is None else receiver
        return integrate_paths(
            self.game, self.rule, pair, curve_rounds(rounds, at, 100), allowed, perturbed
        )

    def basins(self, starts: int = 1000, *, rounds: int | None = None, rng: Any = None) -> Basins:
        """The share of random starts that ends in each kind of equilibrium.

        Each row starts with uniformly random probabilities and the total weight of the rule's.

        Args:
            starts: How many to draw.
            rounds: How far to follow them; by default, far enough for nearly all to settle.
            rng: A seed or a NumPy Generator.
        """
        starts = whole_number("starts", starts, 1)
        rounds = rounds_to_rest(self.game, self.rule) if rounds is None else rounds
        rounds = whole_number("rounds", rounds, 0, MOST_ROUNDS)
        return sample_basins(self.game, self.rule, starts, rounds, rng)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the phase portrait of a game with 2 states and 2 signals."""
        from analysis.curves.axes import title_for
        from analysis.dynamics.plots import plot_portrait
        from analysis.dynamics.portrait import portrait_paths

        return plot_portrait(
            *portrait_paths(self.game, self.rule), title_for(self.game, self.rule), ax
        )

    def to_latex(self) -> str:
        """The `equations`, for math mode with ``amsmath``."""
        from analysis.dynamics.equations import to_latex

        return to_latex(self.equations)

    def _repr_latex_(self) -> str | None:
        small = self.game.states * self.game.signals <= _MOST_CELLS_TYPESET
        return f"$\\displaystyle {self.to_latex()}$" if small else None


def mean_field(game: SignalingGame, rule: RothErev) -> MeanField:
    """The drift of `rule` in `game`. Its formulas allow symbols in the prior and the discount.

    >>> mean_field(SignalingGame(prior="p, 1 - p"), RothErev("d")).equations[0].rhs
    p*v_0_0*w_0_0/((v_0_0 + v_0_1)*(w_0_0 + w_0_1)) - p*w_0_0*(1 - d)
    """
    require_game_and_rule(game, rule)
    return MeanField(game, rule)
