"""From plays to a verdict."""

import dataclasses
from collections.abc import Iterable

from analysis import RothErev
from validate.checks.counts import Finding
from validate.checks.diagnosis import diagnose
from validate.checks.evidence import weigh
from validate.checks.fitting import fit_rule
from validate.checks.likelihood import Likelihood
from validate.checks.plays import Plays
from validate.checks.verdict import Outcome, Verdict, outcome_of

_ONLY_ROTH_EREV = "among Roth-Erev rules (others, such as Bush-Mosteller, may fit as well)"
_NOT_SHOWN = "only the nearest Roth-Erev rule, not shown to explain the choices"


def judge(
    plays: Plays, rule: RothErev, level: float, data: str, further: Iterable[Finding] = ()
) -> Verdict:
    """Test `plays` against `rule`. `data` describes them, and `further` adds other tests."""
    evidence = weigh(plays, rule, further)
    plain = evidence.not_ruled_out(level)
    outcome = outcome_of(evidence.p_value, level, not plain)
    failed = outcome is Outcome.FAILED
    likelihoods = [Likelihood(each.player.moves, each.uncut) for each in evidence.players]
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
        skipped=len(plays.rounds) * len(evidence.players) - evidence.tested,
        departures=evidence.departures(level) if failed else (),
        likely_fault=fault,
        ruled_out=evidence.ruled_out(level),
        not_ruled_out=() if failed else plain,
        fit=dataclasses.replace(fit, caveat=caveat),
    )
