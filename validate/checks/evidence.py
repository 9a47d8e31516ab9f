"""All the tests of some plays against a rule, and their one p-value."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from analysis import RothErev
from validate.checks.counts import Finding
from validate.checks.likelihood import Likelihood
from validate.checks.patterns import Patterns
from validate.checks.plays import Player, Plays
from validate.checks.replay import Model, replay
from validate.checks.rivals import RATES, Rivals, exploration_ratios, explorers, neighbours
from validate.checks.verdict import Departure
from validate.checks.wording import counted


@dataclass(frozen=True)
class Evidence:
    players: list[Player]
    likelihoods: list[Likelihood]
    findings: list[Finding]
    rivals: list[Rivals]
    tested: int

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
    players, findings, rivals = plays.players(rule), list(further), []
    likelihoods, own, tested = {}, {}, 0
    for player in players:
        name, moves = player.name, player.moves
        patterns, ratios = Patterns(player), np.zeros(len(RATES))
        comparable, impossible = np.empty(len(moves.choices), bool), []
        own[name] = 0.0
        for stretch in replay(moves, Model(float(rule.discount), float(rule.cutoff))):
            first, _, chances, is_tested, is_comparable = stretch
            patterns.add(stretch)
            ratios += exploration_ratios(chances, is_tested, len(player.option_labels))
            comparable[first : first + len(chances)] = is_comparable
            own[name] += float(np.log(chances[is_comparable & (chances > 0)]).sum())
            impossible.append(first + np.flatnonzero(is_tested & (chances == 0)))
            tested += int(is_tested.sum())
        findings += patterns.findings()
        if len(entries := np.concatenate(impossible)):
            findings.append(_impossible(plays, player, int(entries[0]), len(entries)))
        rivals.append(explorers(name, ratios))
        likelihoods[name] = Likelihood(moves, comparable)
    rivals += neighbours(rule, likelihoods, own)
    findings += (finding for kind in rivals for finding in kind.findings())
    return Evidence(players, list(likelihoods.values()), findings, rivals, tested)


def _impossible(plays: Plays, player: Player, first: int, count: int) -> Finding:
    option = player.option_labels[player.moves.choices[first]]
    situation = player.situation_labels[player.moves.situations[first]]
    words = (
        f"the {player.name} made {counted(count, 'choice')} of probability 0, first at "
        f"{plays.place(first)}: {player.option} {option!r} for {player.situation} {situation!r}"
    )
    return Finding("impossible", player.name, math.inf, words)
