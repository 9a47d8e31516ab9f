"""`check_log`: testing a log of signaling games against a rule."""

from collections.abc import Mapping
from typing import Any

from analysis import RothErev, SignalingGame
from analysis.rules.roth_erev import require_game_and_rule
from exactlearn_core.errors import InputError
from exactlearn_core.numbers import whole_number
from validate.checks.verdict import Outcome, Verdict, read_level
from validate.reading.game_log import GameLog, read_game_log
from validate.reading.labels import Expected
from validate.reading.log import Columns
from validate.replay.history import MOST_WEIGHTS, GameHistory, require_checkable


def check_log(
    log: Any,
    rule: RothErev,
    game: SignalingGame | None = None,
    columns: Columns | None = None,
    signals: int | None = None,
    *,
    states: int | None = None,
    level: float = 0.01,
    where: Mapping[str, Any] | None = None,
    first_round: int | None = None,
    skip_missing: bool = False,
) -> Verdict:
    """Test whether the players of logged games followed `rule`, and fit the best rule.

    The tests take the states as they came, so the states may follow any schedule, and a run may
    stop when its players agree. Every run must be there from its first round.

    Args:
        log: A path to a file, FILE:SHEET or a folder; a list of paths; a DataFrame; a dict of
            columns; or a list of dicts. It has `state`, `signal` and `action`, and may have `run`,
            `round`, `sender` and `reward`. An action is right if its label is the state's. The
            verdict's `data` says how it was read.
        rule: The rule that both players should follow.
        game: Gives the numbers of states and signals; by default, those in the log.
        columns: The log's own column names, such as ``{"state": "target"}``. `run` and `round`
            may be lists of columns, and None says that there is no such column.
        signals: The number of signals, if some never occur.
        states: The same for the states.
        level: The highest chance of failing a correct log. The fit's intervals have the
            confidence 1 - `level`.
        where: Keeps only the rows with these values, such as ``{"pair": [1, 2]}``.
        first_round: The number of the first round that was played. Earlier rows are left out.
        skip_missing: Missing and incomplete rounds had no feedback, and are left out.

    >>> log = {"state": ["red", "blue"], "signal": ["Kiki", "Bouba"], "action": ["red", "red"]}
    >>> print(check_log(log, RothErev(discount=0.9)).outcome)
    inconclusive
    """
    require_checkable(rule)
    level = read_level(level)
    states = None if states is None else whole_number("states", states, 2, MOST_WEIGHTS)
    signals = None if signals is None else whole_number("signals", signals, 1, MOST_WEIGHTS)
    if game is not None:
        require_game_and_rule(game, rule)
        if states not in (None, game.states) or signals not in (None, game.signals):
            raise InputError(f"states and signals must be left out, or agree with {game}")
        states, signals = game.states, game.signals
    if first_round is not None:
        first_round = whole_number("first_round", first_round, -(2**53), 2**53)
    read = read_game_log(
        log,
        _expected("state", states, rule.state_names, rule),
        _expected("signal", signals, rule.signal_names, rule),
        columns=columns,
        where=where,
        first_round=first_round,
        skip_missing=skip_missing,
    )
    from validate.checks.evidence.combined import gather_evidence
    from validate.checks.histories import check_history

    verdict = check_history(_history(read), rule, level, read.description)
    # A layout must never become a verdict on the players.
    for reading in read.other_readings if verdict.outcome is Outcome.FAILED else ():
        if gather_evidence(_history(read.read_as(reading)), rule, ()).p_value > level:
            raise InputError(f"the log fails as it was read, but not {reading.question}")
    return verdict


def _history(read: GameLog) -> GameHistory:
    labels = read.state_labels, read.signal_labels
    return GameHistory(read.rounds, read.states, read.signals, read.actions, *labels, read.place)


def _expected(
    noun: str, number: int | None, names: tuple[str, ...] | None, rule: RothErev
) -> Expected:
    if names and number not in (None, len(names)):
        raise InputError(f"the starting weights are for {len(names)} {noun}s, not {number}")
    return Expected(len(names) if names else number, names, rule.has_matrices)
