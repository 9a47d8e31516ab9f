"""Each kind of exact result of `dp`, beside its simulation."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import dp
from exactlearn_core.numbers import whole_number
from exactlearn_core.seeds import generator_from
from validate.control.regret import check_policy
from validate.control.simulation import simulate_policy
from validate.statistics.comparison import Comparison
from validate.statistics.estimates import Estimate

_VARIANTS: dict[str, dict[str, Any]] = {
    "skewed priors": {"agent_prior": (4, 1), "background_prior": (1, 2), "p_present": 0.3},
    "other periods, no interrupting": {"self_steps": 2, "agent_steps": 2, "interrupt": False},
    "cost and discount": {"vocalization_cost": 0.05, "discount": 0.9},
    "final entropy": {"objective": "final-entropy"},
}


def compare_control(
    *, episodes: int = 200_000, rng: Any = None, n_jobs: int | None = None
) -> Iterator[Comparison]:
    """Yield comparisons as they finish. Their p-values are not corrected for their number."""
    simulate = partial(
        simulate_policy,
        episodes=whole_number("episodes", episodes, 1000),
        rng=generator_from(rng),
        n_jobs=n_jobs,
    )
    solve = partial(dp.solve, n_jobs=n_jobs)
    yield from _solvers(simulate, solve, n_jobs)
    yield from _policies(simulate, solve, n_jobs)
    yield from _bandits(simulate, solve)


def _value(name: str, exact: Any, model: Any, simulated: Any) -> Comparison:
    from validate.control.worlds import value_bounds

    least, most = value_bounds(model, simulated.curve.steps[-1])[:, -1]
    return Comparison.of_mean(name, exact, simulated.value, (least, most))


def _solvers(
    simulate: Callable[..., Any], solve: Callable[..., dp.Controller], n_jobs: int | None
) -> Iterator[Comparison]:
    cases = [("default", {}, 12), ("default", {}, 50), *((*case, 20) for case in _VARIANTS.items())]
    for name, keywords, horizon in cases:
        model = dp.Contingency(**keywords)
        controller = solve(model, horizon)
        simulated = simulate(model, controller, horizon)
        name = f"{horizon} steps, {name}"
        yield _value(f"controller's value, {name}", controller.value, model, simulated)
        if horizon == 50:
            optimal = dp.optimal_value(model, horizon, n_jobs=n_jobs)
            yield _value(f"optimal value, {name}", optimal, model, simulated)
    model = dp.Contingency(objective="accuracy")
    controller = solve(model, 12, exact=True)
    accuracy = simulate(model, controller, 12).accuracy
    yield Comparison.of_probability("optimal accuracy in fractions", controller.value, accuracy)


def _policies(
    simulate: Callable[..., Any], solve: Callable[..., dp.Controller], n_jobs: int | None
) -> Iterator[Comparison]:
    model = dp.Contingency()
    window = dp.Window(solve(model, 12), events=8)
    cases: list[tuple[str, dp.Policy, int]] = [
        ("window 12/8", window, 50),
        ("lookahead 4", dp.Lookahead(model, 4), 12),
        ("periodic 7", dp.Periodic(7), 50),
        ("random 0.3", dp.Random(0.3), 25),
    ]
    for name, policy, horizon in cases:
        exact, simulated = dp.evaluate(model, policy, horizon), simulate(model, policy, horizon)
        name = f"{name}, {horizon} steps"
        yield _value(f"value, {name}", exact.value, model, simulated)
        yield Comparison.of_probability(f"accuracy, {name}", exact.accuracy, simulated.accuracy)
        made = exact.vocalizations, simulated.vocalizations
        yield Comparison.of_mean(f"vocalizations, {name}", *made, (0, horizon))
    check = check_policy(model, policy, horizon, n_jobs=n_jobs)
    yield _value(
        f"optimum less regret, {name}", check.optimal_value - check.regret, model, simulated
    )
    for rates in (0.8, 0.2), (0.4, 0.4):
        detected = dp.evaluate_at(model, window, 20, rates).p_detected
        estimate = simulate(model, window, 20, rates=rates).p_detected
        yield Comparison.of_probability(f"detection at rates {rates}", detected, estimate)


def _bandits(
    simulate: Callable[..., Any], solve: Callable[..., dp.Controller]
) -> Iterator[Comparison]:
    model, horizon, rates = dp.Bandit(prior_b=(2, 3)), 30, (0.3, 0.5)
    controller, bounds = solve(model, horizon), (0, horizon)
    estimate = simulate(model, controller, horizon).value
    yield Comparison.of_mean("bandit's optimal value", controller.value, estimate, bounds)
    exact = dp.evaluate_at(model, controller, horizon, rates)
    simulated = simulate(model, controller, horizon, rates=rates)
    name = f"bandit at rates {rates}"
    yield Comparison.of_mean(f"successes, {name}", exact.value, simulated.value, bounds)
    yield Comparison.of_mean(f"pulls of arm b, {name}", exact.pulls_b, simulated.pulls_b, bounds)
    squares = Estimate.from_sample((simulated.values - exact.value) ** 2)
    yield Comparison.of_mean(f"variance, {name}", exact.variance, squares, (0, horizon**2))
