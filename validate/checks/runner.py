"""Running a user's sender and receiver against each other, to record a history for the check."""

import operator
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from analysis import SignalingGame
from exactlearn_core.errors import InputError
from exactlearn_core.limits import require_memory
from exactlearn_core.numbers import whole_number
from exactlearn_core.progress import progress
from validate.reading.runs import rounds_of
from validate.replay.history import GameHistory, Indices

_SHORT_ROUNDS_IN_ALL, _ROUNDS_A_SITUATION = 72_000, 10
_MOST_ROUNDS, _BYTES_A_ROUND = 2**31 - 1, 64
_ROUNDS_AT_ONCE = 2**14


class Learner(Protocol):
    """A sender or a receiver. Situations and options are numbered from 0."""

    def choose(self, situation: int, /) -> Any:
        """The option to take: a signal for a state, or an action for a signal."""

    def learn(self, situation: int, choice: int, payoff: int, /) -> Any:
        """Called once a round, after both have chosen, with a payoff of 1 or 0."""


# It makes a new learner from the numbers of situations and of options, and a generator.
LearnerFactory = Callable[[int, int, np.random.Generator], Learner]


def schedule(
    game: SignalingGame, runs: int | None, rounds: int | None, long_runs: int, long_rounds: int
) -> list[tuple[int, int]]:
    """The number and the length of the short runs, and of the long ones."""
    if rounds is None:
        rounds = _ROUNDS_A_SITUATION * max(game.states, game.signals)
    rounds = whole_number("rounds", rounds, 1)
    runs = max(_SHORT_ROUNDS_IN_ALL // rounds, 1) if runs is None else runs
    planned_runs = [
        (whole_number("runs", runs, 1), rounds),
        (whole_number("long_runs", long_runs, 0), whole_number("long_rounds", long_rounds, 1)),
    ]
    total = sum(count * length for count, length in planned_runs)
    require_memory(f"a check of {total:,} rounds", total * _BYTES_A_ROUND, "play fewer")
    whole_number("the number of rounds in all", total, 1, _MOST_ROUNDS)
    return planned_runs


def deal(
    game: SignalingGame, planned_runs: list[tuple[int, int]], rng: np.random.Generator
) -> tuple[NDArray[np.int64], Indices, list[np.random.Generator]]:
    """What is fixed before play: the runs' lengths, the states, and each player's generator."""
    counts, lengths = zip(*planned_runs, strict=True)
    run_lengths = np.repeat(lengths, counts)
    streams = [np.random.default_rng(seed) for seed in rng.integers(2**63, size=(2, 2))]
    states = rng.choice(game.states, run_lengths.sum(), p=game.float_prior).astype(np.int32)
    return run_lengths, states, streams


def play(
    makers: tuple[LearnerFactory, LearnerFactory],
    game: SignalingGame,
    planned_runs: list[tuple[int, int]],
    rng: np.random.Generator,
) -> GameHistory:
    """Play all the `planned_runs`, each with new learners from `makers`."""
    lengths, states, streams = deal(game, planned_runs, rng)
    signals, actions = np.empty_like(states), np.empty_like(states)
    shapes = (game.states, game.signals), (game.signals, game.states)
    done = 0
    with progress("playing", len(states)) as show:
        for run, length in enumerate(lengths.tolist(), 1):
            pair = [
                _make_learner(*each, run)
                for each in zip(("sender", "receiver"), makers, shapes, streams, strict=True)
            ]
            for before in range(0, length, _ROUNDS_AT_ONCE):
                part = slice(done, done := done + min(_ROUNDS_AT_ONCE, length - before))
                signals[part], actions[part] = _play_rounds(
                    pair, game, states[part].tolist(), run, before
                )
                show(done)
    rounds = rounds_of(lengths)

    def place(entry: int) -> str:
        return f"round {rounds[entry] + 1:,} of run {np.sum(rounds[: entry + 1] == 0):,}"

    return GameHistory(
        rounds, states, signals, actions, range(game.states), range(game.signals), place
    )


def _make_learner(
    name: str, maker: LearnerFactory, shape: tuple[int, int], rng: np.random.Generator, run: int
) -> Learner:
    try:
        learner = maker(*shape, rng)
    except Exception as error:
        call = f"making the {name} from (situations, options, rng)"
        raise InputError(f"before round 1 of run {run:,}, {call} raised {error!r}") from error
    if not (hasattr(learner, "choose") and hasattr(learner, "learn")):
        raise InputError(
            f"the {name} needs the methods choose(situation) and learn(situation, choice, payoff), "
            f"but its maker returned {learner!r}"
        )
    return learner


class _NoOptionError(Exception):
    """A learner chose something that is not one of its options."""

    pass


def _play_rounds(
    pair: list[Learner], game: SignalingGame, states: list[int], run: int, before: int
) -> tuple[list[int], list[int]]:
    """Play a round for each of `states`, after `before` rounds. Return the signals and actions."""
    sender, receiver = pair
    signal_count, action_count = game.signals, game.states
    signals: list[int] = []
    actions: list[int] = []
    # `step` says which of a round's four calls is under way, so that an error can name it.
    try:
        for state in states:
            step = 0
            signal = sender.choose(state)
            if type(signal) is not int or not 0 <= signal < signal_count:
                signal = _read_option(signal, signal_count)
            step = 1
            action = receiver.choose(signal)
            if type(action) is not int or not 0 <= action < action_count:
                action = _read_option(action, action_count)
            payoff, step = 1 if action == state else 0, 2
            sender.learn(state, signal, payoff)
            step = 3
            receiver.learn(signal, action, payoff)
            signals.append(signal)
            actions.append(action)
    except Exception as error:
        who = "receiver" if step % 2 else "sender"
        call = (
            f"{'choose' if step < 2 else 'learn'}, for situation {signal if step % 2 else state},"
        )
        invalid = isinstance(error, _NoOptionError)
        raise InputError(
            f"in round {before + len(signals) + 1:,} of run {run:,}, the {who}'s {call} "
            + (str(error) if invalid else f"raised {error!r}")
        ) from (None if invalid else error)
    return signals, actions


def _read_option(choice: Any, options: int) -> int:
    try:
        option = operator.index(choice)
    except TypeError:
        option = -1
    if isinstance(choice, bool) or not 0 <= option < options:
        raise _NoOptionError(f"returned {choice!r:.60}, not an integer from 0 to {options - 1}")
    return int(option)
