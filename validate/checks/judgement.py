"""From plays to a verdict."""

from collections.abc import Iterable

from analysis import RothErev
from validate.checks.counts import Finding
from validate.checks.diagnosis import likely_fault
from validate.checks.evidence import weigh
from validate.checks.fitting import fit_rule
from validate.checks.plays import Plays
from validate.checks.verdict import Outcome, Verdict, outcome_of


def judge(
    plays: Plays, rule: RothErev, level: float, data: str, further: Iterable[Finding] = ()
) -> Verdict:
    evidence = weigh(plays, rule, further)
    plain = evidence.not_ruled_out(level)
    outcome = outcome_of(evidence.p_value, level, not plain)
    failed = outcome is Outcome.FAILED
    fit = fit_rule(evidence.likelihoods, rule, level)
    return Verdict(
        outcome,
        evidence.p_value,
        level,
        data,
        observations=evidence.tested,
        skipped=len(plays.rounds) * len(evidence.players) - evidence.tested,
        departures=evidence.departures(level) if failed else (),
        likely_fault=likely_fault(evidence, rule, fit, level) if failed else None,
        ruled_out=evidence.ruled_out(level),
        not_ruled_out=() if failed else plain,
        fit=fit,
    )
