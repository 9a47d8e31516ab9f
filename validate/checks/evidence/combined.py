"""Making every test of a history against a rule, and combining them into one p-value."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis import RothErev
from exactlearn_core.wording import counted
from validate.checks.evidence.e_values import EValue, p_value_of, shares
from validate.checks.evidence.independence import Independence
from validate.checks.evidence.patterns import Patterns
from validate.checks.evidence.rivals import RATES, Rivals, exploration_ratios, explorers, neighbours
from validate.checks.verdict import Departure
from validate.fitting.likelihood import Likelihood
from validate.replay.history import GameHistory, Player
from validate.replay.roth_erev import RuleVariant, replay

# Through rounding, a program in float32 takes an option of probability 0 less than once in a
# million choices. So we excuse one such choice in this many, and none in a shorter log.
_CHOICES_FOR_AN_IMPOSSIBLE_ONE = 100_000


class PlayerTests:
    """One player's choices replayed under a rule, with the sums that the tests need."""

    def __init__(self, player: Player, variant: RuleVariant) -> None:
        self.player = player
        self.patterns, self.independence = Patterns(player), Independence(player)
        self.tested, self.uncut = np.empty((2, len(player.history.choices)), bool)
        self.chances = np.empty(len(player.history.choices))
        self._exploration, self._margin = np.zeros(len(RATES)), 0.0
        self._rare: list[tuple[NDArray[np.intp], NDArray[np.float64]]] = []
        for stretch in replay(player.history, variant):
            first, _, chances, margins, tested, uncut = stretch
            part = slice(first, first + len(chances))
            self.chances[part], self.tested[part], self.uncut[part] = chances, tested, uncut
            self.patterns.add(stretch)
            self.independence.add(stretch)
            self._exploration += exploration_ratios(chances, tested, len(player.option_labels))
            self._margin += float(margins.sum(where=tested))
            # A choice that is rarer than its margin may be rounding's doing. It counts against
            # the rule only as if its chance were the margin.
            if len(rare := np.flatnonzero(tested & (chances > 0) & (chances < margins))):
                allowances = np.log(margins[rare] / chances[rare])
                self._rare.append((first + rare, allowances))

    def counted_e_values(self) -> list[EValue]:
        """The results of the tests that count events. The others compare likelihoods."""
        return [*self.patterns.e_values(self._margin), *self.independence.e_values(self._margin)]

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
    """The results of all the tests of one history, and what they add up to."""

    players: list[PlayerTests]
    e_values: list[EValue]
    rivals: list[Rivals]

    @property
    def tested(self) -> int:
        return sum(int(each.tested.sum()) for each in self.players)

    @property
    def p_value(self) -> float:
        return p_value_of(self.e_values)

    def ruled_out(self, level: float) -> tuple[str, ...]:
        return tuple(name for kind in self.rivals for name in kind.ruled_out(level))

    def not_ruled_out(self, level: float) -> tuple[str, ...]:
        return tuple(name for kind in self.rivals for name in kind.not_ruled_out(level))

    def departures(self, level: float) -> tuple[Departure, ...]:
        """The tests that would each fail the rule alone, or else the strongest one."""
        ranked = sorted(zip(shares(self.e_values), self.e_values, strict=True), reverse=True)
        found = [
            Departure(each.test, each.player, each.description, math.exp(min(-share, 0)))
            for share, each in ranked
        ]
        # Counts come first. A likelihood ratio is often stronger, but a count says what happened.
        kinds = {rivals.test for rivals in self.rivals}
        alone = [each for each in found if each.p_value <= level] or found[:1]
        return tuple(sorted(alone, key=lambda each: each.test in kinds))


def gather_evidence(
    game_history: GameHistory, rule: RothErev, further: Iterable[EValue] = ()
) -> Evidence:
    """Replay `rule` and make every test. `further` adds the results of tests made elsewhere."""
    variant = RuleVariant(float(rule.discount), float(rule.cutoff))
    players = [PlayerTests(player, variant) for player in game_history.players(rule)]
    e_values, likelihoods, own, allowances = list(further), {}, {}, {}
    for tests in players:
        player = tests.player
        e_values += tests.counted_e_values()
        if len(entries := tests.impossible_choices()):
            e_values.append(_impossible(game_history, player, int(entries[0]), len(entries)))
        likelihood = Likelihood(player.history, tests.tested & tests.uncut)
        likelihood = likelihoods[player.name] = likelihood.without_shrunken_rows(variant.discount)
        own[player.name] = float(
            np.log(tests.chances[likelihood.counted & (tests.chances > 0)]).sum()
        )
        allowances[player.name] = tests.allowance(likelihood.counted)
    rivals = [tests.explorers() for tests in players]
    rivals += neighbours(rule, likelihoods, own, allowances)
    e_values += (e_value for kind in rivals for e_value in kind.e_values())
    return Evidence(players, e_values, rivals)


def _impossible(game_history: GameHistory, player: Player, first: int, count: int) -> EValue:
    option = player.option_labels[player.history.choices[first]]
    situation = player.situation_labels[player.history.situations[first]]
    words = (
        f"the {player.name} made {counted(count, 'choice')} of probability 0, first at "
        f"{game_history.place(first)}: {player.option} {option!r} "
        f"for {player.situation} {situation!r}"
    )
    return EValue("impossible", player.name, math.inf, words)
