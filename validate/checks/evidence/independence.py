"""Testing that nature, the two players and the runs draw their random numbers independently.

Two parties with the same seed draw the same numbers, so one's move gives the other's away. Each
test takes a *clue* that is known before a choice, such as the state, and names the option that
the player took when the clue last had that value. The rule's probability of that option is the
chance of a match, whatever the labels are and whatever schedule the states follow.

A shared seed shows from the start of a run, so only the first rounds of each run are used.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactlearn_core.compiled import kernel
from validate.checks.evidence.e_values import (
    COUNT_FIELDS,
    EValue,
    describe_count,
    log_evidence,
    mixture,
    tally,
)
from validate.replay.history import Indices, Player, PlayerHistory
from validate.replay.roth_erev import Stretch

_ROUNDS_OF_A_RUN, _MOST_CHOICES = 32, 2**14
_LATE = 8  # after this many rounds, two runs are seldom alike by chance

# Matches are counted in four *spans*, or sets of rounds. In the first two, the player has learned
# nothing yet about the situation, so a wrong way of learning cannot look like a shared seed.
_SPANS = (
    "in round 1",
    "at its first use of a {situation}",
    f"in the first {_ROUNDS_OF_A_RUN} rounds",
    f"in rounds {_LATE + 1} to {_ROUNDS_OF_A_RUN}",
)
_ROUND_ONE, _FIRST_USE = 0, 1
# A fixed random factor for each round, with which a run's history is hashed to one number.
_MULTIPLIERS = np.random.default_rng(0).integers(2**64, size=_ROUNDS_OF_A_RUN, dtype=np.uint64)


class _Clue(NamedTuple):
    """Something known before each choice, and the `cause` to suspect if it foretells the choice."""

    words: str
    cause: str
    values: Indices  # one for each choice, counting from 0; negative where there is none
    is_situation: bool = False


class SharedSeed(NamedTuple):
    """A diagnosis: who seems to share a seed with whom."""

    words: str
    without_exception: bool  # whether the clue foretold every choice
    evidence: float


class _Sign(NamedTuple):
    """A dependence that points to a shared seed. The fields are in the order that ranks signs."""

    without_exception: bool
    in_round_one: bool
    evidence: float
    words: str


class Independence:
    """Counts how often each clue foretold one player's choice, as the replay goes along."""

    def __init__(self, player: Player) -> None:
        self.player = player
        self._entries = np.flatnonzero(player.history.rounds < _ROUNDS_OF_A_RUN)[:_MOST_CHOICES]
        start, *columns = player.history
        early = PlayerHistory(start, *(column[self._entries] for column in columns))  # type: ignore[arg-type]
        self._clues = list(_clues(player, early))
        # The first clue is a constant. It foretells the choices of a player that is merely biased.
        values = [np.zeros_like(early.rounds), *(clue.values for clue in self._clues)]
        self._values, self._last_use = np.column_stack(values), np.full(len(start), -1)
        shape = len(values), self._values.max() + 1, len(_SPANS)
        self._last_choices = np.full(shape, -1, np.int32)
        self._counts = np.zeros((len(values), len(_SPANS), COUNT_FIELDS))

    def add(self, stretch: Stretch) -> None:
        low, high = self._entries.searchsorted([stretch.first, stretch.first + len(stretch.tested)])
        if low < high:
            early = self._entries[low:high], self._values[low:high]
            memory = self._last_choices, self._last_use
            _count(self.player.history, stretch, *early, *memory, self._counts)

    def e_values(self, margin: float) -> Iterator[EValue]:
        """An e-value for each clue. `margin` is the sum of the tested choices' margins."""
        name = self.player.name
        for clue, counts, evidence in self._evidence_by_clue(margin):
            span = int(evidence.argmax())
            count = describe_count(counts[span])
            words = f"{self._dependence(clue, span)}, which foretold it {count}"
            yield EValue("independence", name, mixture(evidence), words, weight=0.5)

    def signs(self, level: float) -> Iterator[_Sign]:
        """The dependences that are too strong for chance, and that learning would not cause."""
        needed = math.log(2 * len(self._clues) * len(_SPANS) / level)
        for clue, counts, evidence in self._evidence_by_clue(0.0):
            always = (counts[:, 0] == counts[:, 1]).tolist()
            # Uneven starting weights would show at every first use as much as in round 1.
            round_one_only = always[_ROUND_ONE] and not always[_FIRST_USE]
            cause = clue.cause
            if clue.is_situation and not round_one_only:
                cause += ", or the weights start uneven"
            for span in np.flatnonzero(evidence > needed).tolist():
                if span <= _FIRST_USE or (always[span] and clue is self._clues[-1]):
                    words = f"{cause}: {self._dependence(clue, span, always[span])}"
                    yield _Sign(always[span], span == _ROUND_ONE, evidence[span], words)

    def _evidence_by_clue(
        self, margin: float
    ) -> Iterator[tuple[_Clue, NDArray[np.float64], NDArray[np.float64]]]:
        """Each clue with its counts and evidence by span, less the evidence of mere bias."""
        evidence = log_evidence(self._counts, margin)
        return zip(self._clues, self._counts[1:], evidence[1:] - evidence[0].clip(0), strict=True)

    def _dependence(self, clue: _Clue, span: int, always: bool = False) -> str:
        player, verb = self.player, "was fixed by" if always else "depended on"
        when = _SPANS[span].format(situation=player.situation)
        return f"{when}, the {player.name}'s {player.option} {verb} {clue.words}"


def shared_seed(players: Sequence[Independence], level: float) -> SharedSeed | None:
    """Who seems to share a seed, if anyone does."""
    signs = [max(found) for each in players if (found := list(each.signs(level)))]
    if not signs:
        return None
    # If one player shares a seed, its partner's choices show some dependence too, but a weaker
    # one. So only the signs of the strongest kind are reported.
    best = max(signs)
    words = "; ".join(sign.words for sign in signs if sign[:2] == best[:2])
    return SharedSeed(words, best.without_exception, best.evidence)


def _clues(player: Player, history: PlayerHistory) -> Iterator[_Clue]:
    """What may give a choice away. The player's whole history comes last."""
    who, rounds, sends = f"the {player.name}", history.rounds, player.name == "sender"
    states = history.situations if sends else history.partner_situations
    partner = "action" if sends else "signal"
    with_nature, with_partner = f"nature and {who} share a seed", "the two players share a seed"
    yield _Clue(
        "the state", with_nature + ("" if sends else ", or it sees the state"), states, sends
    )
    if not sends:
        yield _Clue("the signal", with_partner, history.situations, True)

    # Seeds such as `run` and `run + 1` hand one party's stream to another in the next run.
    # For each entry we find the round before, and the same round of the run before, or else -1.
    now = np.arange(len(rounds))
    run_start = now - rounds
    last_length = np.where(run_start > 0, rounds[run_start - 1] + 1, 0)
    last_round = np.where(rounds > 0, now - 1, -1)
    last_run = np.where(rounds < last_length, now - last_length, -1)
    for noun, cause, column in (
        ("state", with_nature, states),
        (partner, with_partner, history.partner_choices),
    ):
        for earlier, when, how in (
            (last_round, "of the round before", "a draw apart"),
            (last_run, "of the same round in the run before", "a run apart"),
        ):
            values = np.where(earlier >= 0, column[earlier], -1)
            yield _Clue(f"the {noun} {when}", f"{cause}, {how}", values)

    cause = f"runs share a seed, or {who} does not choose at random"
    own = _hash_of_earlier(history.choices, rounds)
    yield _Clue("its earlier choices in the run", cause, _numbered(own))
    # Large factors keep the parts of the hash apart. A collision would only cost a little power.
    whole = own + np.uint64(0x9E3779B97F4A7C15) * _hash_of_earlier(states, rounds)
    whole += np.uint64(0xC2B2AE3D27D4EB4F) * _hash_of_earlier(history.partner_choices, rounds)
    whole += history.situations.astype(np.uint64)
    # In round 1 there is no history, and this would be the situation alone.
    yield _Clue("the history of the run", cause, np.where(rounds > 0, _numbered(whole), -1))


def _hash_of_earlier(column: Indices, rounds: Indices) -> NDArray[np.uint64]:
    """For each round, a hash of the entries of `column` before it in its run."""
    terms = (column + 1).astype(np.uint64) * _MULTIPLIERS[rounds]
    before: NDArray[np.uint64] = terms.cumsum() - terms
    before -= before[np.arange(len(rounds)) - rounds]  # the terms of the earlier runs
    return before


def _numbered(hashes: NDArray[np.uint64]) -> Indices:
    """Replace the distinct hashes by 0, 1, 2, ..., so that they can index a table."""
    return np.unique(hashes, return_inverse=True)[1].astype(np.int32)


@kernel
def _count(
    history: PlayerHistory,
    stretch: Stretch,
    entries: NDArray[np.intp],
    values: Indices,
    last_choices: Indices,
    last_use: NDArray[np.int64],
    counts: NDArray[np.float64],
) -> None:
    """Tally, for each clue and span, whether the choice was the one that the clue foretold.

    `last_choices` holds what the player chose when a clue last had each value, and `last_use` the
    entry at which each situation last came up. Both carry over from one stretch to the next.
    """
    _, rounds, situations, choices, _, _, _ = history
    for k, t in enumerate(entries):
        i, choice = t - stretch.first, choices[t]
        # Whether this choice lies in each of `_SPANS`.
        spans = rounds[t] == 0, last_use[situations[t]] < t - rounds[t], True, rounds[t] >= _LATE
        last_use[situations[t]] = t
        if not stretch.tested[i]:
            continue
        for span, within in enumerate(spans):
            for clue in range(len(counts)):
                value = values[k, clue]
                if within and value >= 0:
                    named = last_choices[clue, value, span]
                    last_choices[clue, value, span] = choice
                    if named >= 0:
                        tally(counts, clue, span, named == choice, stretch.probabilities[i, named])
