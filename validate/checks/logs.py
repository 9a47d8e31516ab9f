"""Testing a log of signaling games against a rule."""

from collections.abc import Mapping
from typing import Any

from analysis import RothErev, SignalingGame
from analysis.rules.roth_erev import require_game_and_rule
from exactlearn_core.errors import InputError
from exactlearn_core.numbers import whole_number
from validate.checks.game_log import read_game_log
from validate.checks.plays import MOST_CELLS, require_checkable
from validate.checks.verdict import Verdict, read_level


def check_log(
    log: Any,
    rule: RothErev,
    game: SignalingGame | None = None,
    columns: Mapping[str, str] | None = None,
    signals: int | None = None,
    *,
    states: int | None = None,
    level: float = 0.01,
) -> Verdict:
    """Test whether the players of logged games followed `rule`, and fit the best rule.

    The tests take the states as they came, so the states may follow any schedule, and a run may
    stop when its players agree. Every run must be there from its first round.

    Args:
        log: A path (CSV and the like, a workbook, JSON Lines), a DataFrame, a dict of columns or
            a list of dicts. It has a row per round with `state`, `signal` and `action`, and may
            have `run`, `round` and `reward`. An action is right if its label is the state's.
        rule: The rule that both players should follow.
        game: Gives the numbers of states and signals; by default, those in the log.
        columns: The log's own column names, such as ``{"state": "target"}``.
        signals: The number of signals, if some never occur.
        states: The same for the states.
        level: The highest chance of failing a correct log. The fit's intervals have the
            confidence 1 - `level`.

    >>> log = {"state": ["red", "blue"], "signal": ["Kiki", "Bouba"], "action": ["red", "red"]}
    >>> print(check_log(log, RothErev(discount=0.9)).outcome)
    inconclusive
    """
    require_checkable(rule)
    level = read_level(level)
    states = None if states is None else whole_number("states", states, 2, MOST_CELLS)
    signals = None if signals is None else whole_number("signals", signals, 1, MOST_CELLS)
    if game is not None:
        require_game_and_rule(game, rule)
        if states not in (None, game.states) or signals not in (None, game.signals):
            raise InputError(f"states and signals must be left out, or agree with {game}")
        states, signals = game.states, game.signals
    plays, data = read_game_log(log, columns, states, signals, ordered=rule.has_matrices)

    from validate.checks.judgement import judge

    return judge(plays, rule, level, data)
