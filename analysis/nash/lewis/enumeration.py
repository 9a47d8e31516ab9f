"""Listing every family of equilibria of a Lewis game.

It finds the `cores` that fit the game, makes `components` of them, combines these into `patterns`,
and keeps the patterns that are families.
"""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction

from analysis.games.game import SignalingGame, require_game
from analysis.nash.kinds import Kind, Stability
from analysis.nash.lewis.components import OverLimitError, components
from analysis.nash.lewis.cores import MOST_BITS, Core, cores
from analysis.nash.lewis.families import Families, Family, families_at
from analysis.nash.lewis.links import Links, kind_and_stability
from analysis.nash.lewis.patterns import MOST_LABELS, Pattern, Patterns
from exactlearn_core.errors import TooLargeError
from exactlearn_core.numbers import true_or_false
from exactlearn_core.progress import progress

_MOST_PATTERNS = 1_000_000
_MOST_SYMBOLIC_PATTERNS = 60_000
# Past 6 states: for each number of signals, the distinct probabilities that can be searched.
_MOST_DISTINCT = {1: MOST_LABELS, 2: MOST_LABELS, 3: 64, 4: 12, 5: 1, 6: 1}
_WHAT_FITS = (
    "With as many signals as states, all families can be listed up to 6 states (5 with a symbolic "
    "prior) and the stable ones (stable_only=True, --stable) up to 23 equally likely states, 11 of "
    "any prior or 7 with a symbolic one; count_pure_equilibria (--pure --count) goes further"
)

_KINDS, _STABILITIES = list(Kind), list(Stability)


def equilibria(game: SignalingGame, stable_only: bool = False) -> Families:
    """Every Nash equilibrium of the game, in families, each family once up to relabelling.

    With a symbolic prior, each family has the `condition` under which it exists, and is listed
    twice if a tie changes its kind or its stability.

    Args:
        game: The game.
        stable_only: List only the strict and neutral families, which is possible in much larger
            games, as the others are never generated.

    Returns:
        The families, from the highest success rate to the lowest; with a symbolic prior, the
        generic ones first, by kind.

    Raises:
        TooLargeError: There are too many families to list.

    >>> for family in equilibria(SignalingGame(prior="9,1")):
    ...     print(family.success_rate, family.stability, family.sender.tolist())
    1 strict [[1, 0], [0, 1]]
    9/10 neutral [[x1, 1 - x1], [x2, 1 - x2]]
    9/10 unstable [[1, 0], [1, 0]]
    """
    require_game(game)
    stable_only = true_or_false("stable_only", stable_only)
    patterns = patterns_of(game, stable_only)
    with progress("Listing families", patterns.count) as advance:
        build = _symbolic_families if game.is_symbolic else _numeric_families
        families = build(game, patterns.listed(stable_only, advance))
    return Families(f for f in families if not stable_only or f.stability is not Stability.UNSTABLE)


def patterns_of(game: SignalingGame, stable_only: bool) -> Patterns:
    """The patterns of links that may be a family's. Refuses a game with too many."""
    distinct = len(set(game.prior))
    searchable = game.states <= MOST_BITS or distinct <= _MOST_DISTINCT.get(game.signals, 0)
    limit = _MOST_SYMBOLIC_PATTERNS if game.is_symbolic else _MOST_PATTERNS
    if max(game.states, game.signals) > MOST_LABELS:
        reason = f"the limit is {MOST_LABELS} of each"
    elif not (stable_only or searchable):
        reason = "their links have too many shapes to search"
    else:
        # In a stable family each component is a star: one state with several signals, or one signal
        # with several states. The core of a star is a single link.
        single_link = [Core(((1,),))]
        shapes = single_link if stable_only else cores(game.states, game.signals, distinct == 1)
        try:
            # Components take seconds to build, and large games have up to 1.5 patterns for each. So
            # a game is already refused if its components number over two thirds of the limit.
            return Patterns(game, components(game, shapes, stable_only, limit * 2 // 3), limit)
        except OverLimitError:
            reason = f"there are about {limit:,} candidates or more"
    raise TooLargeError(
        f"cannot list the {'stable ' * stable_only}families of {game.states:,} states and "
        f"{game.signals:,} signals: {reason}. {_WHAT_FITS}"
    )


def _numeric_families(game: SignalingGame, patterns: Iterator[Pattern]) -> list[Family]:
    by_rate: dict[Fraction, list[tuple[Links, int]]] = defaultdict(list)
    for links, copies, rate in patterns:
        by_rate[rate].append((links, copies))
    return [
        family
        for rate in sorted(by_rate, reverse=True)
        for family in sorted(families_at(game, rate, by_rate[rate]), key=_stable_first)
    ]


def _symbolic_families(game: SignalingGame, patterns: Iterator[Pattern]) -> list[Family]:
    from analysis.nash.lewis.conditions import SymbolicPrior

    prior = SymbolicPrior(game)
    families = [
        Family(
            game, *kind_and_stability(links, game.states, case.binding), links, None, copies, case
        )
        for links, copies, _ in patterns
        for case in prior.cases(links)
    ]
    return sorted(
        families, key=lambda f: (not f.is_generic, _KINDS.index(f.kind), _stable_first(f))
    )


def _stable_first(family: Family) -> tuple[int, list[int]]:
    """A sort key: by stability, and then by links, with unlinked signals last."""
    return _STABILITIES.index(family.stability), [c or 1 << MOST_LABELS for c in family._links]
