"""What a fit returns: the estimated parameters with their confidence intervals."""

import math
from dataclasses import dataclass

from analysis import RothErev
from exactlearn_core.results import Result
from exactlearn_core.wording import with_interval


@dataclass(frozen=True, eq=False, repr=False)
class RuleFit(Result):
    """The Roth-Erev rule under which both players' choices are likeliest.

    The intervals are those of the profile likelihood. Their confidence is approximate, and holds
    only if the players follow some Roth-Erev rule.

    Attributes:
        initial_weight: If the tested rule has starting matrices, the factor on them.
        initial_weight_interval: It ends at 0 or infinity where the data set no bound.
        choices: The number of choices in `log_likelihood`, the same for every candidate.
        rule: The fit as a rule, to check or to compute with.
        caveat: Why the fit is not a finding. It is None only if the check failed, and this rule
            explains the choices while other kinds of learning do not.
    """

    discount: float
    discount_interval: tuple[float, float]
    initial_weight: float
    initial_weight_interval: tuple[float, float]
    confidence: float
    log_likelihood: float
    choices: int
    rule: RothErev
    caveat: str | None = None

    def __str__(self) -> str:
        weight = "starting weights times" if self.rule.has_matrices else "initial weight"
        second = f"{weight} {with_interval(self.initial_weight, self.initial_weight_interval)}"
        if self.initial_weight_interval == (0, math.inf):
            second = "any initial weight"
        first = with_interval(self.discount, self.discount_interval)
        numbers = f"discount {first}, {second}; {100 * self.confidence:.10g}% intervals"
        return f"{self.caveat}: {numbers}" if self.caveat else numbers
