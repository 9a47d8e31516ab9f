"""The family of equilibria that a learner ended near."""

from functools import partial
from multiprocessing.pool import ThreadPool
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.games.game import SignalingGame, require_game
from analysis.games.weights import Floats, float_probabilities, read_stacks
from analysis.nash.lewis.families import Family, family_with
from analysis.nash.lewis.links import Links, mask_of
from exactlearn_core.errors import InputError, TooLargeError
from exactlearn_core.numbers import rational

Mask = NDArray[np.bool_]

# So that rounding does not lose a pair that is exactly `tolerance` away.
_ROUNDING = 1e-12
_MOST_SECONDS = 10


def nearest_equilibrium(
    game: SignalingGame, sender: Any, receiver: Any, tolerance: float = 0.01
) -> Family | None:
    """The family with a member whose probabilities all lie within `tolerance` of the pair's.

    Families border on each other, so several may be that near: the one with the fewest links is
    returned. It is written in the pair's own labels, and equals its entry in `equilibria`. No
    list is made, so the game may be large. Distances are measured in floats; whether the family
    exists is decided exactly.

    Returns:
        The family, or None if no equilibrium is that near.

    >>> nearest_equilibrium(SignalingGame(2), [[1, 900], [700, 2]], [[1, 700], [900, 2]]).kind.value
    'signaling'
    """
    require_game(game)
    game.require_numeric("nearest_equilibrium")
    if not 0 <= rational("tolerance", tolerance) < 0.5:
        raise InputError(f"tolerance must be at least 0 and below 0.5, not {tolerance}")
    sigma, rho = map(float_probabilities, read_stacks(game, sender, receiver))
    if sigma.ndim > 2 or rho.ndim > 2:
        raise InputError("nearest_equilibrium takes one sender and one receiver, not a stack")
    # Both players' matrices have a row per state from here on.
    prior, rho = game.float_prior[:, None], rho.T
    reach = float(rational("tolerance", tolerance)) + _ROUNDING
    if _cannot_be_near(prior, sigma, rho, reach):
        return None
    certain = (sigma > reach) & (rho > reach)
    family = family_with(game, _as_links(certain))
    if family and _is_plainly_near(prior, sigma, rho, certain, reach):
        return family
    linked = _fewest_links(prior, sigma, rho, certain, reach)
    return None if linked is None else family_with(game, _as_links(linked))


def _as_links(linked: Mask) -> Links:
    return tuple(mask_of(np.flatnonzero(column).tolist()) for column in linked.T)


def _cannot_be_near(prior: Floats, sigma: Floats, rho: Floats, reach: float) -> bool:
    """Whether something is surely played that is surely no best reply."""
    poor_signal = rho + reach < rho.max(axis=1, keepdims=True) - reach
    poor_action = prior * (sigma + reach) < (prior * (sigma - reach)).max(axis=0)
    return bool((poor_signal & (sigma > reach)).any() or (poor_action & (rho > reach)).any())


def _is_plainly_near(prior: Floats, sigma: Floats, rho: Floats, linked: Mask, reach: float) -> bool:
    """Whether dropping the small probabilities gives a member. It does for most learners."""
    return _snaps(prior, sigma, linked, reach) and _snaps(np.ones((1, 1)), rho.T, linked.T, reach)


def _snaps(weights: Floats, rows: Floats, linked: Mask, reach: float) -> bool:
    has_link = linked.any(axis=1)
    snapped = float_probabilities(rows * linked) * linked
    caps = (weights * snapped).max(axis=0) / weights + np.zeros_like(rows)
    free, free_caps = rows[~has_link], caps[~has_link]
    return bool(
        (np.abs(caps - snapped)[linked] <= _ROUNDING).all()
        and (np.abs(snapped - rows)[has_link] <= reach).all()
        and (free - reach <= free_caps).all()
        and (np.minimum(free + reach, free_caps).sum(axis=1) >= 1).all()
    )


def _fewest_links(
    prior: Floats, sigma: Floats, rho: Floats, certain: Mask, reach: float
) -> Mask | None:
    """Search all equilibria within reach, as a mixed-integer program."""
    from scipy import optimize, sparse

    states, signals = sigma.shape
    cells = sparse.eye(sigma.size)
    of_state = sparse.kron(sparse.eye(states), np.ones((signals, 1)))
    of_signal = sparse.kron(np.ones((states, 1)), sparse.eye(signals))
    scaled = sparse.diags(np.repeat(prior / prior.max(), signals))
    each_state, each_signal = sparse.eye(states), sparse.eye(signals)
    # Variables: sigma, rho, c, d, and whether a cell is a link, a state or a signal is unlinked.
    rules = [
        ([of_state.T, None, None, None, None, None, None], 1, 1),  # rows sum to 1
        ([None, of_signal.T, None, None, None, None, None], 1, 1),
        ([-scaled, None, of_signal, None, None, None, None], 0, 1),  # c and d are the best payoffs
        ([None, -cells, None, of_state, None, None, None], 0, 1),
        ([-scaled, None, of_signal, None, cells, None, None], 0, 1),  # a link attains both
        ([None, -cells, None, of_state, cells, None, None], 0, 1),
        ([-cells, None, None, None, cells, of_state, None], 0, 2),  # linked rows are 0 elsewhere
        ([None, -cells, None, None, cells, None, of_signal], 0, 2),
        ([None, None, None, each_state, None, each_state, None], 0, 1),  # unlinked rows earn 0
        ([None, None, each_signal, None, None, None, each_signal], 0, 1),
    ]
    heights = [next(part for part in row if part is not None).shape[0] for row, _, _ in rules]
    limits = np.repeat([rule[1:] for rule in rules], heights, axis=0).T
    labels = states + signals
    given = np.concatenate([sigma.ravel(), rho.ravel()])
    lower = np.concatenate([given - reach, np.zeros(labels), certain.ravel(), np.zeros(labels)])
    upper = np.concatenate([given + reach, np.ones(2 * labels + sigma.size)])
    sizes = [given.size + labels, sigma.size, labels]
    cost = np.repeat([0, 1, 0], sizes)
    search = partial(
        optimize.milp,
        cost,
        constraints=(sparse.bmat([row for row, _, _ in rules], format="csc"), *limits),
        integrality=np.repeat([0, 1, 1], sizes),
        bounds=optimize.Bounds(lower.clip(0, 1), upper.clip(0, 1)),
        options={"time_limit": _MOST_SECONDS},
    )
    with ThreadPool(1) as pool:  # the solver never looks for Ctrl-C, but a waiting thread does
        result = pool.apply(search)
    if result.status == 1:
        raise TooLargeError(
            f"too many equilibria lie within a tolerance of {reach:.3g} to find the one with "
            "the fewest links; choose a tolerance well below the probabilities that matter"
        )
    return np.asarray(result.x[cost > 0] > 0.5).reshape(sigma.shape) if result.success else None
