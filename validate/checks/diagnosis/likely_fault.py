"""Naming the fault of a learner that has failed, or saying that the data do not show it.

Each known fault is replayed, and the likeliest is the candidate. It is called the likely fault
only if it passes the tests that the rule failed, and if the data rule out other kinds of learning.
This plays no part in the outcome: a fault need not be on the list to be caught.
"""

from collections.abc import Sequence
from typing import NamedTuple

from analysis import RothErev
from validate.checks.diagnosis.known_faults import (
    Explanation,
    Suspect,
    explanations_from_known_faults,
)
from validate.checks.diagnosis.other_rules import ChoicesUnderFault, rule_not_ruled_out
from validate.checks.evidence.combined import Evidence, PlayerTests
from validate.checks.evidence.e_values import p_value_of
from validate.checks.evidence.independence import shared_seed
from validate.fitting.likelihood import Likelihood
from validate.fitting.results import RuleFit
from validate.replay.roth_erev import Fault, RuleVariant

# Every fault costs several replays, so only the start of a long history is used.
_MOST_ROUNDS, _MOST_PROBABILITIES = 100_000, 500_000
# An explanation is dropped on far weaker evidence than a rule is failed on.
_RETEST_LEVEL = 0.1
_NEAREST = "none known explains all the choices; the nearest is, "
_CLEAR_LEAD = 3.0  # one score is clearly above another by this much, which is odds of 20 to 1


class Diagnosis(NamedTuple):
    """What the report says about the cause of a failure."""

    likely_fault: str | None
    fit_explains: bool = False  # whether the players are shown to follow another Roth-Erev rule


def diagnose(evidence: Evidence, rule: RothErev, fit: RuleFit, level: float) -> Diagnosis:
    """What the first rounds show about the cause of a failure."""
    options = max(len(tests.player.option_labels) for tests in evidence.players)
    rounds = min(_MOST_ROUNDS, _MOST_PROBABILITIES // options)
    own = RuleVariant(float(rule.discount), float(rule.cutoff))
    suspects = [Suspect(tests, own, fit, rounds) for tests in evidence.players]
    explanations = list(explanations_from_known_faults(suspects, rule, fit))
    best = _likeliest(explanations, [suspect.player.name for suspect in suspects])
    retests = [PlayerTests(s.player, best.variants.get(s.player.name, own)) for s in suspects]
    if best.score <= 0 or not _passes(retests):
        seed = shared_seed([tests.independence for tests in evidence.players], level)
        if seed and (seed.without_exception or seed.evidence > best.score):
            return Diagnosis(seed.words if seed.without_exception else _NEAREST + seed.words)
        return Diagnosis(_NEAREST + best.words if best.score > 0 else None)
    # Passing shows little if the tests could not have told this fault from something else.
    faulty = [
        ChoicesUnderFault(
            Likelihood(s.player.history, s.counted),
            tests.chances,
            variant.fault != Fault.NEVER_LEARNS,
        )
        for s, tests in zip(suspects, retests, strict=True)
        if (variant := best.variants.get(s.player.name))
    ]
    weak = "it fits little better than the rule" if best.score < _CLEAR_LEAD else None
    if caveat := rule_not_ruled_out(faulty, level) or weak:
        return Diagnosis(f"none known stands out; the nearest is, {best.words}, but {caveat}")
    kinds = {variant.fault for variant in best.variants.values()}
    second = _best(
        [
            each
            for each in explanations
            if kinds.isdisjoint(variant.fault for variant in each.variants.values())
        ]
    )
    if second.score > best.score - _CLEAR_LEAD:
        return Diagnosis(f"{best.words}; or, fitting about as well, {second.words}")
    first, *others = (best.variants.get(suspect.player.name, own) for suspect in suspects)
    same_rule = all(variant == first for variant in others)
    only_numbers = first.fault == Fault.NONE and first.cutoff == own.cutoff
    return Diagnosis(best.words, fit_explains=same_rule and only_numbers)


def _passes(retests: Sequence[PlayerTests]) -> bool:
    """Whether the players pass the tests once their supposed fault is part of the rule."""
    e_values = [
        e_value
        for tests in retests
        for e_value in (*tests.counted_e_values(), *tests.explorers().e_values())
    ]
    impossible = any(len(tests.impossible_choices()) for tests in retests)
    return not impossible and p_value_of(e_values) > _RETEST_LEVEL


def _likeliest(explanations: Sequence[Explanation], names: Sequence[str]) -> Explanation:
    """The best explanation, which may give each player a fault of its own."""
    apart = [
        _best([each for each in explanations if list(each.variants) == [name]]) for name in names
    ]
    best = _best(explanations)
    if len(apart) == 2 and (score := apart[0].score + apart[1].score) > best.score:
        words = f"{apart[0].words}; {apart[1].words}"
        return Explanation(words, apart[0].variants | apart[1].variants, score)
    return best


def _best(explanations: Sequence[Explanation]) -> Explanation:
    return max(explanations, key=lambda explanation: explanation.score)
