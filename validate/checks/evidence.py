"""All the tests of some plays against a rule, and their one p-value."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis import RothErev
from validate.checks.counts import Finding
from validate.checks.independence import Independence
from validate.checks.likelihood import Likelihood
from validate.checks.patterns import Patterns
from validate.checks.plays import Player, Plays
from validate.checks.replay import Model, replay
from validate.checks.rivals import RATES, Rivals, exploration_ratios, explorers, neighbours
from validate.checks.verdict import Departure
from validate.checks.wording import counted

# Rounding in float32 makes a choice of probability 0 less than once in a million choices. One in
# this many is therefore let pass, which in a shorter log is none.
_CHOICES_FOR_AN_IMPOSSIBLE_ONE = 100_000


class PlayerTests:
    """One player's choices replayed under a model, with the sums that the tests need."""

    def __init__(self, player: Player, model: Model) -> None:
        self.player = player
        self.patterns, self.independence = Patterns(player), Independence(player)
        self.tested, self.uncut = np.empty((2, len(player.moves.choices)), bool)
        self.chances = np.empty(len(player.moves.choices))
        self._exploration, self._margin = np.zeros(len(RATES)), 0.0
        self._rare: list[tuple[NDArray[np.intp], NDArray[np.float64]]] = []
        for stretch in replay(player.moves, model):
            first, _, chances, margins, tested, uncut = stretch
            part = slice(first, first + len(chances))
            self.chances[part], self.tested[part], self.uncut[part] = chances, tested, uncut
            self.patterns.add(stretch)
            self.independence.add(stretch)
            self._exploration += exploration_ratios(chances, tested, len(player.option_labels))
            self._margin += float(margins.sum(where=tested))
            # A choice that is rarer than its margin may be rounding's doing. It counts against
            # the model only as if its chance were the margin.
            if len(rare := np.flatnonzero(tested & (chances > 0) & (chances < margins))):
                allowances = np.log(margins[rare] / chances[rare])
                self._rare.append((first + rare, allowances))

    def counted_findings(self) -> list[Finding]:
        """Those of the tests that count events."""
        return [*self.patterns.findings(self._margin), *self.independence.findings(self._margin)]

    def explorers(self) -> Rivals:
        return explorers(self.player.name, self._exploration, self.allowance(self.tested))

    def allowance(self, chosen: NDArray[np.bool_]) -> float:
        """How much lower the log-likelihood of the `chosen` choices may be through rounding."""
        return float(sum(allowances[chosen[entries]].sum() for entries, allowances in self._rare))

    def impossible_choices(self) -> NDArray[np.intp]:
        """Where the player took an option of probability 0, if rounding cannot be the cause."""
        found = np.flatnonzero(self.tested & (self.chances == 0))
        excused = len(found) <= self.tested.sum() // _CHOICES_FOR_AN_IMPOSSIBLE_ONE
        return found[:0] if excused else found


@dataclass(frozen=True)
class Evidence:
    players: list[PlayerTests]
    findings: list[Finding]
    rivals: list[Rivals]

    @property
    def tested(self) -> int:
        return sum(int(each.tested.sum()) for each in self.players)

    @property
    def p_value(self) -> float:
        return p_value_of(self.findings)

    def ruled_out(self, level: float) -> tuple[str, ...]:
        return tuple(name for kind in self.rivals for name in kind.ruled_out(level))

    def not_ruled_out(self, level: float) -> tuple[str, ...]:
        return tuple(name for kind in self.rivals for name in kind.not_ruled_out(level))

    def departures(self, level: float) -> tuple[Departure, ...]:
        """The findings that would fail the rule alone, or else the strongest."""
        ranked = sorted(zip(_shares(self.findings), self.findings, strict=True), reverse=True)
        found = [
            Departure(each.test, each.player, each.description, math.exp(min(-share, 0)))
            for share, each in ranked
        ]
        # A likelihood ratio is often the stronger evidence, but a count says what happened.
        kinds = {rivals.test for rivals in self.rivals}
        alone = [each for each in found if each.p_value <= level] or found[:1]
        return tuple(sorted(alone, key=lambda each: each.test in kinds))


def p_value_of(findings: Sequence[Finding]) -> float:
    return math.exp(min(-np.logaddexp.reduce(_shares(findings)), 0))


def _shares(findings: Sequence[Finding]) -> list[float]:
    total = sum(finding.weight for finding in findings)
    return [finding.evidence + math.log(finding.weight / total) for finding in findings]


def weigh(plays: Plays, rule: RothErev, further: Iterable[Finding] = ()) -> Evidence:
    """Replay `rule` and make every test."""
    model = Model(float(rule.discount), float(rule.cutoff))
    players = [PlayerTests(player, model) for player in plays.players(rule)]
    findings, likelihoods, own, allowances = list(further), {}, {}, {}
    for tests in players:
        player = tests.player
        findings += tests.counted_findings()
        if len(entries := tests.impossible_choices()):
            findings.append(_impossible(plays, player, int(entries[0]), len(entries)))
        likelihood = Likelihood(player.moves, tests.tested & tests.uncut)
        likelihood = likelihoods[player.name] = likelihood.without_shrunken_rows(model.discount)
        own[player.name] = float(
            np.log(tests.chances[likelihood.counted & (tests.chances > 0)]).sum()
        )
        allowances[player.name] = tests.allowance(likelihood.counted)
    rivals = [tests.explorers() for tests in players]
    rivals += neighbours(rule, likelihoods, own, allowances)
    findings += (finding for kind in rivals for finding in kind.findings())
    return Evidence(players, findings, rivals)


def _impossible(plays: Plays, player: Player, first: int, count: int) -> Finding:
    option = player.option_labels[player.moves.choices[first]]
    situation = player.situation_labels[player.moves.situations[first]]
    words = (
        f"the {player.name} made {counted(count, 'choice')} of probability 0, first at "
        f"{plays.place(first)}: {player.option} {option!r} for {player.situation} {situation!r}"
    )
    return Finding("impossible", player.name, math.inf, words)
