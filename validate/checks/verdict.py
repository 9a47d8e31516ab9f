"""The result of every check: whether it passed, why, and the report that it prints as."""

import html
import textwrap
from dataclasses import dataclass
from enum import StrEnum, auto

from exactlearn_core.errors import InputError
from exactlearn_core.numbers import rational
from exactlearn_core.results import Result
from validate.fitting.results import RuleFit

_DEPARTURES_SHOWN = 4


class Outcome(StrEnum):
    """How a check ended."""

    PASSED = auto()
    FAILED = auto()
    INCONCLUSIVE = auto()


@dataclass(frozen=True, eq=False, repr=False)
class Departure(Result):
    """One way in which the data differ from what they should be.

    Attributes:
        test: The name of the test that found it.
        player: ``"sender"``, ``"receiver"`` or ``"both"``; None for a sample.
        description: What happened, beside what was expected.
        p_value: Its own p-value, corrected for all the tests that were made.
    """

    test: str
    player: str | None
    description: str
    p_value: float


@dataclass(frozen=True, eq=False, repr=False)
class Verdict(Result):
    """The answer of a check. It is true only if passed, and prints as a report.

    Attributes:
        outcome: Failed if `p_value` is at most `level`. Otherwise passed if the data rule out
            every plain fault, and inconclusive if they do not.
        p_value: For correct input, the chance that it is at most x is at most x.
        data: What was tested, with the sizes that were assumed.
        observations: The number of choices or sample values tested.
        skipped: Choices that were not, because correct programs give them different
            probabilities, as after a long streak of misses.
        departures: What differs, the strongest evidence first. Empty unless failed.
        likely_fault: The known fault that explains a failure. If none is shown to, it starts
            with "none known" and gives the nearest, or it is None.
        ruled_out: What the check could have detected: the smallest faults that the data reject
            at `level`.
        not_ruled_out: The plain faults that these data cannot exclude. Empty if failed.
        fit: The best-fitting rule, for a learner or a log.
        mean: The mean, for a sample.
        interval: The true means that a sample does not reject at `level`.
    """

    outcome: Outcome
    p_value: float
    level: float
    data: str
    observations: int
    skipped: int = 0
    departures: tuple[Departure, ...] = ()
    likely_fault: str | None = None
    ruled_out: tuple[str, ...] = ()
    not_ruled_out: tuple[str, ...] = ()
    fit: RuleFit | None = None
    mean: float | None = None
    interval: tuple[float, float] | None = None

    def __bool__(self) -> bool:
        return self.outcome is Outcome.PASSED

    def __repr__(self) -> str:
        # A failed `assert` shows the repr, so the repr is the report.
        p_value = "p < 1e-300" if self.p_value < 1e-300 else f"p = {self.p_value:.2g}"
        skipped = f"{self.skipped:,} choices, on which correct programs disagree through rounding"
        sections = {
            "likely fault": [self.likely_fault] if self.likely_fault else [],
            "departures": [found.description for found in self.departures[:_DEPARTURES_SHOWN]],
            "not ruled out": self.not_ruled_out,
            "ruled out": () if self.outcome is Outcome.FAILED else self.ruled_out,
            "best fit": [str(self.fit)] if self.fit else [],
            "data": [self.data],
            "skipped": [skipped] if self.skipped else [],
        }
        lines = [f"{self.outcome} ({p_value}, level {self.level:g})"]
        for title, entries in sections.items():
            for i, entry in enumerate(entries):
                margin = f"  {'' if i else title + ':':15}"
                lines += textwrap.wrap(entry, 98, initial_indent=margin, subsequent_indent=" " * 19)
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


def outcome_of(p_value: float, level: float, plain_faults_ruled_out: bool) -> Outcome:
    if p_value <= level:
        return Outcome.FAILED
    return Outcome.PASSED if plain_faults_ruled_out else Outcome.INCONCLUSIVE


def read_level(level: object) -> float:
    """The user's significance level as a float."""
    number = rational("level", level)
    if not 1e-12 <= number <= 0.5:  # this also catches a confidence, such as 0.95
        raise InputError(f"level is the chance of a false alarm, from 1e-12 to 0.5, not {level}")
    return float(number)
