"""Listing every family of equilibria of a game."""

from collections.abc import Iterator
from fractions import Fraction

from analysis.game import SignalingGame
from analysis.nash.components import OverLimitError, components
from analysis.nash.cores import MOST_BITS, MOST_BITS_UNPRUNED, Core, cores
from analysis.nash.families import Families, Family, family_at_rate
from analysis.nash.kinds import Kind, Stability
from analysis.nash.links import kind_and_stability
from analysis.nash.patterns import MOST_LABELS, Pattern, Patterns
from exactlearn_core.errors import TooLargeError
from exactlearn_core.progress import progress

_MOST_PATTERNS = 1_000_000
_MOST_SYMBOLIC_PATTERNS = 60_000
_WHAT_FITS = (
    "with as many signals as states, all families can be listed up to 6 states (5 with a symbolic "
    "prior) and the stable ones (stable_only=True, --stable) up to 22 equally likely states, 11 of "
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
    patterns = _patterns(game, stable_only)
    build = _symbolic_families if game.is_symbolic else _numeric_families
    families = build(game, _with_progress(patterns, stable_only))
    return Families(f for f in families if not stable_only or f.stability is not Stability.UNSTABLE)


def _patterns(game: SignalingGame, stable_only: bool) -> Patterns:
    limit = _MOST_SYMBOLIC_PATTERNS if game.is_symbolic else _MOST_PATTERNS
    uniform = len(set(game.prior)) == 1
    few_signals = game.signals <= (MOST_BITS if uniform else MOST_BITS_UNPRUNED)
    searchable = stable_only or game.states <= MOST_BITS or few_signals
    try:
        if not searchable or max(game.states, game.signals) > MOST_LABELS:
            raise OverLimitError
        # A stable family's components are stars, whose core is a single link.
        shapes = [Core(((1,),))] if stable_only else cores(game.states, game.signals, uniform)
        return Patterns(game, components(game, shapes, stable_only, limit), limit)
    except OverLimitError:
        which = "stable families" if stable_only else "families"
        reason = f"more than {limit:,} candidates" if searchable else "too many shapes of links"
        raise TooLargeError(
            f"cannot list the {which} of {game.states:,} states and {game.signals:,} signals "
            f"({reason}); {_WHAT_FITS}"
        ) from None


def _with_progress(patterns: Patterns, stable_only: bool) -> Iterator[Pattern]:
    with progress("Listing families", patterns.count) as advance:
        yield from patterns.listed(stable_only, advance)


def _numeric_families(game: SignalingGame, patterns: Iterator[Pattern]) -> list[Family]:
    by_rate: dict[Fraction, list[Family]] = {}
    for links, copies, rate in patterns:
        if family := family_at_rate(game, links, rate, copies):
            by_rate.setdefault(rate, []).append(family)
    rates = sorted(by_rate, reverse=True)
    return [family for rate in rates for family in sorted(by_rate[rate], key=_stable_first)]


def _symbolic_families(game: SignalingGame, patterns: Iterator[Pattern]) -> list[Family]:
    from analysis.nash.conditions import SymbolicPrior

    prior = SymbolicPrior(game)
    families = [
        Family(
            game, *kind_and_stability(links, game.states, case.crowded), links, None, copies, case
        )
        for links, copies, _ in patterns
        for case in prior.cases(links)
    ]
    return sorted(
        families, key=lambda f: (not f.is_generic, _KINDS.index(f.kind), _stable_first(f))
    )


def _stable_first(family: Family) -> tuple[int, list[int]]:
    return _STABILITIES.index(family.stability), [c or 1 << MOST_LABELS for c in family._links]
