"""All pure equilibria at once, as arrays. `analysis.nash.pure` describes their structure."""

import math
from functools import cache, partial
from itertools import permutations, product

import numpy as np
from numpy.typing import NDArray

from analysis.game import SignalingGame, require_game
from analysis.nash.pure import hostings_of
from analysis.nash.pure_counts import count_pure_equilibria, served_sizes
from exactlearn_core.limits import require_memory


def pure_equilibrium_arrays(
    game: SignalingGame, stable_only: bool = False
) -> tuple[NDArray[np.int16], NDArray[np.int16]]:
    """The `signals` and the `actions` of `pure_equilibria` as two arrays, a row for each.

    >>> signals, actions = pure_equilibrium_arrays(SignalingGame(5))
    >>> signals.shape, signals[-1].tolist(), actions[-1].tolist()
    ((71145, 5), [4, 4, 4, 4, 4], [4, 4, 4, 4, 4])
    """
    require_game(game)
    game.require_numeric("pure_equilibrium_arrays")
    total = sum(count_pure_equilibria(game, stable_only).values())
    size = min(2 * total * (game.states + game.signals), 10**100)
    require_memory("listing the pure equilibria", size, "go through them with pure_equilibria")
    signals, actions = (np.empty((total, n), np.int16) for n in (game.states, game.signals))
    placements = cache(partial(_placements, game.signals))
    start = 0
    for served, hosts, _, _ in hostings_of(game, served_sizes(game, stable_only)):
        # One labelling is made, in which signal i serves served[i], and then renamed in every way.
        own, places = placements(len(served))
        senders = np.array(list(product(*(map(served.index, options) for options in hosts))))
        others = product(served, repeat=game.signals - len(served))
        receivers = np.array([served + rest for rest in others], np.int16)
        shape = len(own), len(receivers), len(senders), -1
        rows = slice(start, start := start + math.prod(shape[:-1]))
        signals[rows].reshape(shape)[:] = own[:, senders][:, None]
        actions[rows].reshape(shape)[:] = receivers[:, places].swapaxes(0, 1)[:, :, None]
    return signals, actions


def _placements(signals: int, served: int) -> tuple[NDArray[np.int16], NDArray[np.intp]]:
    """Each choice of the served states' signals, and each signal's place: those first."""
    own = np.array(list(permutations(range(signals), served)), np.int16)
    ranks = np.tile(np.arange(served, served + signals), (len(own), 1))
    np.put_along_axis(ranks, own, np.arange(served), axis=1)
    return own, ranks.argsort().argsort()
