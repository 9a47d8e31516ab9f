"""`check_learner`: testing a user's code against a rule, by letting it play."""

from typing import Any

from analysis import RothErev, SignalingGame
from analysis.rules.roth_erev import require_game_and_rule
from exactlearn_core.errors import InputError
from exactlearn_core.seeds import generator_from
from exactlearn_core.wording import counted
from validate.checks.runner import LearnerFactory, play, schedule
from validate.checks.verdict import Verdict, read_level
from validate.replay.history import require_checkable, require_checkable_size


def check_learner(
    make_sender: LearnerFactory,
    game: SignalingGame,
    rule: RothErev,
    make_receiver: LearnerFactory | None = None,
    *,
    runs: int | None = None,
    rounds: int | None = None,
    long_runs: int = 2,
    long_rounds: int = 10_000,
    level: float = 0.01,
    rng: Any = None,
) -> Verdict:
    """Test whether a learner follows `rule`, by its choices alone.

    New learners play many short runs, where most faults show, and a few long ones. Every choice
    is tested against the probabilities that the rule gives after the same history, and the
    first rounds also against the exact law. Learners that seed generators of their own fail if
    the players or the runs share a seed.

    Args:
        make_sender: Called as ``make_sender(situations, options, rng)`` for each run. It returns
            a `Learner` that has learned nothing yet. A class with these arguments will do.
        game: The game to play.
        rule: The rule that both players should follow.
        make_receiver: The same for the receiver; by default, `make_sender`.
        runs: The number of short runs; by default, as many as make 72,000 rounds.
        rounds: Their length; by default, 10 times the number of states or of signals.
        long_runs: The number of long runs.
        long_rounds: Their length.
        level: The highest chance of failing a correct learner.
        rng: A seed or a Generator.

    Raises:
        InputError: If a learner raises or returns no valid option, with the run and the round.
    """
    require_game_and_rule(game, rule)
    game.require_numeric("a check")
    require_checkable(rule)
    require_checkable_size(game.states, game.signals)
    level = read_level(level)
    makers = make_sender, make_sender if make_receiver is None else make_receiver
    for name, maker in zip(("make_sender", "make_receiver"), makers, strict=True):
        if not callable(maker):
            raise InputError(
                f"{name} must be a class or function that makes a new learner from "
                f"(situations, options, rng), not {maker!r}"
            )
    planned_runs = schedule(game, runs, rounds, long_runs, long_rounds)
    generator = generator_from(rng)
    game_history = play(makers, game, planned_runs, generator)

    from validate.checks.evidence.exact_law import against_exact_law
    from validate.checks.histories import check_history

    played = (
        f"{counted(n, 'run')} of {counted(length, 'round')}" for n, length in planned_runs if n
    )
    sizes = f"{counted(game.states, 'state')}, {counted(game.signals, 'signal')}"
    data = f"{' and '.join(played)}; {sizes}"
    return check_history(
        game_history, rule, level, data, against_exact_law(game_history, game, rule)
    )
