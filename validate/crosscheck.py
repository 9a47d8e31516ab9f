"""`cross_check`: testing exactlearn itself, by setting its exact results beside simulations.

The comparisons are made in `control.crosscheck` and `learning.crosscheck`.
"""

from dataclasses import dataclass
from itertools import chain
from typing import Any

from exactlearn_core.progress import progress
from exactlearn_core.results import Result
from exactlearn_core.seeds import generator_from
from validate.checks.verdict import read_level
from validate.statistics.comparison import Comparison

_USUAL_COMPARISONS = 80  # for the progress bar only


@dataclass(frozen=True, eq=False, repr=False)
class CrossCheck(Result):
    """It is true if all comparisons agree.

    Attributes:
        level: The highest chance that right code fails any of the tests.
        threshold: The p-value at which one test fails: `level` over their number (Bonferroni).
        comparisons: All that were made.
        disagreements: Those that failed.
    """

    level: float
    threshold: float
    comparisons: tuple[Comparison, ...]
    disagreements: tuple[Comparison, ...]

    def __bool__(self) -> bool:
        return not self.disagreements

    def __repr__(self) -> str:
        total, failed = len(self.comparisons), [found.name for found in self.disagreements]
        if failed:
            return f"{len(failed)} of {total} comparisons disagree: {'; '.join(failed)}"
        return f"all {total} comparisons agree, at level {self.level:g} for the whole"


def cross_check(*, level: float = 0.01, rng: Any = None, n_jobs: int | None = None) -> CrossCheck:
    """Compare the exact results of `dp` and `analysis` with independent simulations.

    The mean field is an approximation, so it is held to a tolerance and not tested.
    """
    from validate.control.crosscheck import compare_control
    from validate.learning.crosscheck import compare_learning

    level = read_level(level)
    options: dict[str, Any] = {"rng": generator_from(rng), "n_jobs": n_jobs}
    found: list[Comparison] = []
    with progress("Comparing", _USUAL_COMPARISONS) as report:
        for comparison in chain(compare_control(**options), compare_learning(**options)):
            found.append(comparison)
            report(len(found))
    threshold = level / sum(comparison.p_value is not None for comparison in found)
    failed = (comparison for comparison in found if not comparison.agrees(threshold))
    return CrossCheck(level, threshold, tuple(found), tuple(failed))
