"""The paper's games, and the simulations of them that several parts share.

An *experiment* is many runs of one game under one rule.
"""

from functools import lru_cache
from typing import Any

from analysis import RothErev, SignalingGame
from analysis.learning.chain.costs import chain_cost
from exactlearn.output.text import Record
from exactlearn.reproduction.findings import OurNumber
from exactlearn.reproduction.study import Study
from validate import simulate_learning

DISCOUNTS = 0, 0.5, 0.9, 0.99, 1
FORGETTING = DISCOUNTS[1:-1]
GAMES = {
    "2 uniform": SignalingGame(2),
    "3 uniform": SignalingGame(3),
    "3 (0.3, 0.3, 0.4)": SignalingGame(prior=(3, 3, 4)),
    "3 (0.25, 0.25, 0.5)": SignalingGame(prior=(1, 1, 2)),
    "3 (0.2, 0.2, 0.6)": SignalingGame(prior=(1, 1, 3)),
    "3 (0.1, 0.1, 0.8)": SignalingGame(prior=(1, 1, 8)),
    "4 uniform": SignalingGame(4),
    "8 uniform": SignalingGame(8),
    "8 (1, ..., 8)/36": SignalingGame(prior=range(1, 9)),
    "16 uniform": SignalingGame(16),
    "32 uniform": SignalingGame(32),
}

Experiments = dict[tuple[str, float], Record]


def play(game: SignalingGame, rule: RothErev, rounds: int, runs: int, rng: Any) -> Record:
    result = simulate_learning(game, rule, rounds, runs=runs, rng=rng)
    return {
        "failure": result.failure_probability,
        "curve": result.curve,
        "to_threshold": OurNumber.median(result.rounds_to_threshold),
    }


def play_all(
    study: Study,
    games: dict[str, SignalingGame],
    rules: dict[float, RothErev],
    rounds: int,
    runs: int,
) -> Experiments:
    """An experiment for each game and rule, under the pair of their keys."""
    grid = {"game": games.values(), "rule": rules.values(), "rounds": rounds, "runs": runs}
    keys = ((game, rule) for game in games for rule in rules)
    return dict(zip(keys, study.simulate(play, grid), strict=True))


def by_discount() -> dict[float, RothErev]:
    return {discount: RothErev(discount) for discount in DISCOUNTS}


@lru_cache(maxsize=1)
def table_1_experiments(study: Study) -> Experiments:
    return play_all(study, GAMES, by_discount(), study.scale.rounds, study.scale.runs)


def is_solved(study: Study, game: SignalingGame) -> bool:
    """Whether the game's chain at discount 0 fits the machine and the scale."""
    cost = chain_cost(game, RothErev(0))
    return cost.most_rounds >= study.scale.rounds and cost.positions <= study.scale.most_positions
