"""How often the checks fail correct learners and samples, and how often they catch faulty ones.

python benchmarks/check_rates.py [PART ...]

The parts are alarms, long_logs, styles, power, naming, other_rules, seeding, coverage and
samples.

`alarms`, `long_logs` and `power` compute the p-value as `check_learner` does, and leave out the fit
and the naming of the fault, which do not affect it.
"""

import re
import sys
from collections.abc import Iterator

import numpy as np
from compiled_learner import Kind, make_log, play

from analysis import RothErev, SignalingGame
from tests.validate import plain_learners as learners
from tests.validate.plain_learners import FAULTS, Switches, plain
from validate import Outcome, check_learner, check_log, check_sample
from validate.checks import runner
from validate.checks.evidence.combined import Evidence, gather_evidence
from validate.checks.evidence.exact_law import against_exact_law
from validate.reading.runs import rounds_of
from validate.replay.history import GameHistory

LEVEL = 0.01
GAME = SignalingGame(3)
DEFAULTS = check_learner.__kwdefaults__
COMPILED_STYLES = {
    "float64": learners.Plain,
    "float32": plain(learners.Normalises, dtype=np.float32),
    "clipped at 1e-12": learners.Clips,
    "cut at 1e-300": plain(learners.Truncates, cutoff=1e-300),
}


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
    batches: list[tuple[int, int]] | None = None,
) -> Iterator[Evidence]:
    """What `check_learner` would find for each seed, from compiled copies of the learners."""
    batches = batches or runner.schedule(
        game, None, None, DEFAULTS["long_runs"], DEFAULTS["long_rounds"]
    )
    shape, sender = (game.states, game.signals), makers[0]
    kinds = tuple(Kind.__members__.get(maker.__name__, Kind.Plain) for maker in makers)
    settings = np.full(shape, sender.initial_weight), float(sender.discount), kinds
    brief = [(10, 300)]
    original = runner.play(makers, game, brief, np.random.default_rng(0))
    lengths, states, streams = runner.deal(game, brief, np.random.default_rng(0))
    copied = play(lengths, states, *settings, *streams)
    np.testing.assert_array_equal(copied, (original.signals, original.actions))
    for seed in range(seeds):
        lengths, states, streams = runner.deal(game, batches, np.random.default_rng(seed))
        choices = play(lengths, states, *settings, *streams)
        plays = GameHistory(rounds_of(lengths), states, *choices, *map(range, shape), str)
        yield gather_evidence(plays, rule, against_exact_law(plays, game, rule))


def alarms(seeds: int = 30) -> None:
    discounts = 0, 0.1, 0.5, 0.9, 0.99, 1
    header("weights", "states x signals", *(f"discount {d}" for d in discounts), "inconclusive")
    for name, style in COMPILED_STYLES.items():
        for game in (GAME, SignalingGame(3, signals=2), SignalingGame(8)):
            failures, undecided = [], 0
            for discount in discounts:
                makers = (plain(style, discount=discount),) * 2
                failures.append(0)
                for evidence in evidence_by_seed(makers, RothErev(discount), seeds, game):
                    failures[-1] += evidence.p_value <= LEVEL
                    undecided += evidence.p_value > LEVEL and bool(evidence.not_ruled_out(LEVEL))
            row(name, f"{game.states} x {game.signals}", *failures, undecided)


def long_logs(seeds: int = 5) -> None:
    """Float32 probabilities do not add up to 1, which shows once in millions of choices."""
    discounts = 0, 0.5, 0.9, 1
    header("float32, 10^6 rounds", *(f"discount {d}" for d in discounts))
    for runs in (1, 1000):
        failures = []
        for discount in discounts:
            makers = (plain(COMPILED_STYLES["float32"], discount=discount),) * 2
            design = SignalingGame(8), [(runs, 10**6 // runs)]
            found = evidence_by_seed(makers, RothErev(discount), seeds, *design)
            failures.append(sum(evidence.p_value <= LEVEL for evidence in found))
        row(f"{runs:,} x {10**6 // runs:,}", *failures)


def styles() -> None:
    """The Python classes themselves, each setting with a seed of its own."""
    settings = [(2, 0.3), (3, 0.5), (8, 0.5), (8, 0.9), (32, 0.9)]
    header("learner", f"passed of {len(settings)}", "most choices skipped")
    cases = [(name, style, 0) for name, style in learners.STYLES.items()]
    for cutoff in (1e-300, 1e-3):
        style = plain(learners.Normalises, dtype=np.float32, cutoff=cutoff)
        cases.append((f"float32, with the rule's cutoff of {cutoff:g}", style, cutoff))
    for name, style, cutoff in cases:
        verdicts = [
            check_learner(
                plain(style, discount=d), SignalingGame(n), RothErev(d, cutoff=cutoff), rng=i
            )
            for i, (n, d) in enumerate(settings)
        ]
        skipped = max(v.skipped / (v.skipped + v.observations) for v in verdicts)
        row(name, sum(map(bool, verdicts)), f"{skipped:.0%}")


def power(seeds: int = 50) -> None:
    header("fault", f"caught of {seeds}", "largest p-value")
    for name, (sender, receiver, known) in FAULTS.items():
        if known:
            found = evidence_by_seed((sender, receiver), rule_for(sender), seeds)
            p = np.array([evidence.p_value for evidence in found])
            row(name, np.sum(p <= LEVEL), f"{p.max():.0e}" if p.max() > 1e-300 else "< 1e-300")


def naming(seeds: int = 3) -> None:
    header("fault", f"caught of {seeds}", "named rightly, or called unknown")
    for name, (sender, receiver, words) in FAULTS.items():
        rule, pattern = rule_for(sender), f"in {words}" if words else "none known"
        verdicts = [check_learner(sender, GAME, rule, receiver, rng=seed) for seed in range(seeds)]
        caught = [v.likely_fault or "none known" for v in verdicts if v.outcome is Outcome.FAILED]
        row(name, len(caught), sum(bool(re.match(pattern, fault)) for fault in caught))


def other_rules(seeds: int = 5) -> None:
    sizes = 10, 40, 400
    header("learner", *(f"{runs} runs: failed, blamed" for runs in sizes))
    for name, maker in learners.OTHER_RULES.items():
        cells = []
        for runs in sizes:
            logs = (learners.logged(maker, runs, seed=seed) for seed in range(seeds))
            verdicts = [check_log(log, RothErev(0.9)) for log in logs]
            failed = sum(v.outcome is Outcome.FAILED for v in verdicts)
            blamed = sum(not (v.likely_fault or "none").startswith("none") for v in verdicts)
            cells.append(f"{failed}, {blamed}")
        row(name, *cells)


def seeding(seeds: int = 5) -> None:
    designs = (20, True), (20, False), (100, False)
    header("seed shared by", *(f"{n} runs, in step: {step}" for n, step in designs))
    for name, (seeds_of, words) in learners.SHARED_SEEDS.items():
        cells = []
        for runs, in_step in designs:
            failed = named = 0
            for seed in range(seeds):
                log = learners.seeded_log(seeds_of, runs, in_step=in_step, offset=10**5 * seed)
                verdict = check_log(log, RothErev(0.9))
                failed += verdict.outcome is Outcome.FAILED
                named += bool(re.match(words, verdict.likely_fault or ""))
            cells.append(f"{failed}, {named}")
        row(name, *cells)


def coverage(seeds: int = 500) -> None:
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
    every = alarms, long_logs, styles, power, naming, other_rules, seeding, coverage, samples
    parts = {part.__name__: part for part in every}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
