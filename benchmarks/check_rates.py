"""How often the checks fail correct learners and samples, and how often they catch faulty ones.

python benchmarks/check_rates.py [alarms] [power] [naming] [coverage] [samples]

`alarms` and `power` compute the p-value as `check_learner` does, and leave out the fit and the
naming of the fault, which do not affect it.
"""

import re
import sys
from collections.abc import Iterator

import numpy as np
from compiled_learner import Kind, make_log, play

from analysis import RothErev, SignalingGame
from tests.validate.plain_learners import FAULTS, Switches, plain
from validate import Outcome, check_learner, check_log, check_sample
from validate.checks import playing
from validate.checks.evidence import Evidence, weigh
from validate.checks.exact_law import against_exact_law
from validate.checks.plays import Plays
from validate.reading.runs import rounds_of

LEVEL = 0.01
GAME = SignalingGame(3)
DEFAULTS = check_learner.__kwdefaults__
BATCHES = playing.schedule(GAME, None, None, DEFAULTS["long_runs"], DEFAULTS["long_rounds"])


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def rule_for(maker: type) -> RothErev:
    return RothErev(0 if maker is Switches else 0.9)


def evidence_by_seed(
    makers: tuple[type, type],
    rule: RothErev,
    seeds: int,
    game: SignalingGame = GAME,
    batches: list[tuple[int, int]] = BATCHES,
) -> Iterator[Evidence]:
    """What `check_learner` would find for each seed, from compiled copies of the learners."""
    shape, sender = (game.states, game.signals), makers[0]
    kinds = tuple(Kind.__members__.get(maker.__name__, Kind.Plain) for maker in makers)
    settings = np.full(shape, sender.initial_weight), float(sender.discount), kinds
    for seed in range(seeds):
        lengths, states, streams = playing.deal(game, batches, np.random.default_rng(seed))
        choices = play(lengths, states, *settings, *streams)
        if seed == 0:
            original = playing.play(makers, game, batches, np.random.default_rng(seed))
            np.testing.assert_array_equal(choices, (original.signals, original.actions))
        plays = Plays(rounds_of(lengths), states, *choices, *map(range, shape), str)
        yield weigh(plays, rule, against_exact_law(plays, game, rule))


def alarms(seeds: int = 1000) -> None:
    header("design", "discount", f"failed of {seeds:,}", "inconclusive", "seeds with skips")
    short_of_signals = SignalingGame(3, signals=2)
    designs = {
        "defaults, 3 states": (GAME, BATCHES),
        "one run of 40,000 rounds, 3 states, 2 signals": (short_of_signals, [(1, 40_000)]),
    }
    for name, design in designs.items():
        for discount in (0, 0.5, 0.9, 1):
            makers = (plain(discount=discount),) * 2
            failed = undecided = skipped = 0
            for evidence in evidence_by_seed(makers, RothErev(discount), seeds, *design):
                failed += evidence.p_value <= LEVEL
                undecided += evidence.p_value > LEVEL and bool(evidence.not_ruled_out(LEVEL))
                skipped += evidence.tested < 2 * sum(runs * rounds for runs, rounds in design[1])
            row(name, discount, failed, undecided, f"{skipped:,}")


def power(seeds: int = 100) -> None:
    header("fault", f"caught of {seeds}", "largest p-value")
    for name, (sender, receiver, known) in FAULTS.items():
        if known:
            found = evidence_by_seed((sender, receiver), rule_for(sender), seeds)
            p = np.array([evidence.p_value for evidence in found])
            row(name, np.sum(p <= LEVEL), f"{p.max():.0e}" if p.max() > 1e-300 else "< 1e-300")


def naming(seeds: int = 10) -> None:
    header("fault", f"caught of {seeds}", "named rightly, or called unknown")
    for name, (sender, receiver, words) in FAULTS.items():
        rule, pattern = rule_for(sender), f"in {words}" if words else "none known"
        verdicts = [check_learner(sender, GAME, rule, receiver, rng=seed) for seed in range(seeds)]
        caught = [v.likely_fault or "none known" for v in verdicts if v.outcome is Outcome.FAILED]
        row(name, len(caught), sum(bool(re.match(pattern, fault)) for fault in caught))


def coverage(seeds: int = 1000) -> None:
    header("discount", f"failed of {seeds:,}", "passed", "discount covered", "weight covered")
    for discount in (0.5, 0.9, 1):
        logs = (make_log(40, 50, discount, seed=seed) for seed in range(seeds))
        verdicts = [check_log(log, RothErev(discount)) for log in logs]
        outcomes, fits = [v.outcome for v in verdicts], [v.fit for v in verdicts]
        row(
            discount,
            outcomes.count(Outcome.FAILED),
            outcomes.count(Outcome.PASSED),
            sum(fit.discount_interval[0] <= discount <= fit.discount_interval[1] for fit in fits),
            sum(
                fit.initial_weight_interval[0] <= 1 <= fit.initial_weight_interval[1]
                for fit in fits
            ),
        )


def samples(seeds: int = 1000) -> None:
    header("sample", f"failed of {seeds:,}", "failed by a t-test", "caught if off by 0.1")
    from scipy.stats import t

    draws = {
        "1,000 fair coins": (lambda rng: rng.random(1000) < 0.5, 0.5),
        "1,000 events of chance 0.001": (lambda rng: rng.random(1000) < 0.001, 0.001),
        "100 of Beta(0.05, 2)": (lambda rng: rng.beta(0.05, 2, 100), 0.05 / 2.05),
    }
    for name, (draw, mean) in draws.items():
        drawn = np.array([draw(np.random.default_rng(seed)) for seed in range(seeds)], float)
        failed, caught = (
            sum(check_sample(values, claim).outcome is Outcome.FAILED for values in drawn)
            for claim in (mean, mean + 0.1)
        )
        size = drawn.shape[1]
        reach = t.isf(LEVEL / 2, size - 1) * drawn.std(axis=1, ddof=1) / size**0.5
        row(name, failed, np.sum(abs(drawn.mean(axis=1) - mean) > reach), f"{caught:,}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (alarms, power, naming, coverage, samples)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
