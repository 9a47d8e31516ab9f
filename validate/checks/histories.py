"""Checking a history of games against a rule, which `check_learner` and `check_log` both end in.

It makes the tests, fits the best rule, and looks for the fault if the tests fail. Importing this
module imports Numba and SciPy.
"""

import dataclasses
from collections.abc import Iterable

from analysis import RothErev
from validate.checks.diagnosis.likely_fault import diagnose
from validate.checks.evidence.combined import gather_evidence
from validate.checks.evidence.e_values import EValue
from validate.checks.verdict import Outcome, Verdict, outcome_of
from validate.fitting.likelihood import Likelihood
from validate.fitting.roth_erev import fit_rule
from validate.replay.history import GameHistory

_ONLY_ROTH_EREV = "among Roth-Erev rules (others, such as Bush-Mosteller, may fit as well)"
_NOT_SHOWN = "only the nearest Roth-Erev rule, not shown to explain the choices"


def check_history(
    game_history: GameHistory,
    rule: RothErev,
    level: float,
    data: str,
    further: Iterable[EValue] = (),
) -> Verdict:
    """Test the history against `rule`. `data` describes it, and `further` adds other tests."""
    evidence = gather_evidence(game_history, rule, further)
    not_ruled_out = evidence.not_ruled_out(level)
    outcome = outcome_of(evidence.p_value, level, not not_ruled_out)
    failed = outcome is Outcome.FAILED
    likelihoods = [Likelihood(each.player.history, each.uncut) for each in evidence.players]
    fit = fit_rule(likelihoods, rule, level)
    fault = None
    caveat: str | None = _ONLY_ROTH_EREV if outcome is Outcome.PASSED else _NOT_SHOWN
    if failed:
        fault, fit_explains = diagnose(evidence, rule, fit, level)
        caveat = None if fit_explains else _NOT_SHOWN
    return Verdict(
        outcome,
        evidence.p_value,
        level,
        data,
        observations=evidence.tested,
        skipped=len(game_history.rounds) * len(evidence.players) - evidence.tested,
        departures=evidence.departures(level) if failed else (),
        likely_fault=fault,
        ruled_out=evidence.ruled_out(level),
        not_ruled_out=() if failed else not_ruled_out,
        fit=dataclasses.replace(fit, caveat=caveat),
    )
