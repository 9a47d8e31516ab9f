"""A subclass that changes a definition is refused, and never given its parent's numbers."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest

import analysis
import dp
import validate

GAME = analysis.SignalingGame(2)
LOG = {"state": [0, 1], "signal": [0, 1], "action": [0, 0]}


class Stubborn(analysis.RothErev):
    def update(self, row, choice, payoff):
        return tuple(row)


class Slow(analysis.RothErev):
    discount = 0.5


class Lenient:
    threshold = 0.5


class LenientGame(Lenient, analysis.SignalingGame):
    pass


class CostlyArm(dp.Bandit):
    def gain(self, actions, successes):
        return successes - 0.2 * actions


class Impatient(dp.Bandit):
    def __init__(self):
        super().__init__()
        self.discount = Fraction(1, 2)


class Sceptic(dp.Contingency):
    def log_odds(self, *counts):
        return super().log_odds(*counts) - 1


@pytest.mark.parametrize(
    "job",
    [
        lambda game, rule: validate.simulate_learning(game, rule, 10),
        lambda game, rule: analysis.expected_learning(game, rule, 2),
        lambda game, rule: analysis.convention_time(game, rule),
        lambda game, rule: analysis.rounds_to_convention(game, rule),
        lambda game, rule: analysis.mean_field(game, rule),
        lambda game, rule: validate.check_log(LOG, rule, game),
        lambda game, rule: validate.check_learner(object, game, rule),
    ],
)
@pytest.mark.parametrize(
    ("game", "rule", "cause"),
    [
        (GAME, Stubborn(0), "Stubborn overrides update of RothErev"),
        (GAME, Slow(0), "Slow overrides discount"),
        (LenientGame(2), analysis.RothErev(0), "LenientGame overrides threshold"),
    ],
)
def test_changed_rules_and_games(job, game, rule, cause):
    with pytest.raises(analysis.InputError, match=cause):
        job(game, rule)


@pytest.mark.parametrize(
    "job",
    [
        analysis.equilibria,
        analysis.pure_equilibria,
        analysis.pure_equilibrium_arrays,
        analysis.count_pure_equilibria,
        lambda game: analysis.classify(game, np.eye(2), np.eye(2)),
        lambda game: analysis.success_rates(game, np.eye(2), np.eye(2)),
        lambda game: analysis.nearest_equilibrium(game, np.eye(2), np.eye(2)),
        lambda game: game.to_efg(),
    ],
)
def test_changed_games(job):
    with pytest.raises(analysis.InputError, match="overrides threshold"):
        job(LenientGame(2))


@pytest.mark.parametrize(
    "job",
    [
        lambda model: dp.solve(model, 5),
        lambda model: dp.optimal_value(model, 5),
        lambda model: dp.states(model, 2),
        lambda model: dp.count_states(model, 2),
        lambda model: dp.evaluate(model, dp.Random(), 5),
        lambda model: dp.evaluate_at(model, dp.Random(), 5, (0.5, 0.5)),
        lambda model: dp.Lookahead(model, 2),
        lambda model: dp.Detector(model, dp.Random()),
        lambda model: validate.check_policy(model, dp.Random(), 5),
        lambda model: validate.simulate_policy(model, dp.Random(), 5),
    ],
)
@pytest.mark.parametrize(
    ("model", "name"), [(CostlyArm(), "gain"), (Impatient(), "discount"), (Sceptic(), "log_odds")]
)
def test_changed_models(job, model, name):
    with pytest.raises(dp.InputError, match=f"overrides {name} of"):
        job(model)


def test_a_subclass_that_changes_nothing_is_solved_and_saved(tmp_path):
    @dataclass(frozen=True, init=False, repr=False)
    class Named(dp.Bandit):
        name: str = "ours"

        def __init__(self, strength):
            super().__init__(prior_a=(strength, 1))

        def describe(self):
            return self.name

    dp.solve(Named(3), 6).save(tmp_path / "named.ctl")
    loaded = dp.load(tmp_path / "named.ctl")
    assert (loaded.model, loaded.value) == (dp.Bandit((3, 1)), dp.optimal_value(loaded.model, 6))
    assert repr(Named(3)) == "Named(prior_a=(3, 1))"


def test_a_subclass_of_a_policy_is_asked_like_any_other():
    class Timed(dp.Lookahead):
        def probabilities(self, states, step):
            return np.full(len(states), float(step == 2))

    model = dp.Contingency()
    assert dp.replay(model, Timed(model, 3), [0] * 4, [0] * 4).advised.tolist() == [0, 0, 1, 0]
