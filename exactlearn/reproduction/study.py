"""The settings of one reproduction: how large its experiments are, and where they run."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from exactlearn.output.text import Record
from validate import sweep


@dataclass(frozen=True)
class Scale:
    """The sizes of the experiments. The defaults are the papers' own, where they give them."""

    name: str = "full"
    # Learning to Learn
    td_horizons: tuple[int, ...] = (8, 12, 16, 20)
    td_learners: int = 30
    td_most_vocalizations: int = 10**7
    learners: int = 50
    ages: tuple[int, ...] = (300, 1000, 3000, 6000, 12_000, 24_000, 60_000)
    episodes: int = 8192  # for each learner at each age
    # Roth-Erev learning
    rounds: int = 10**6
    runs: int = 1000
    side_runs: int = 200  # for the experiments of which the paper gives no numbers
    weight_runs: int = 1000
    curve_rounds: int = 10**5
    curve_runs: int = 100
    most_positions: float = float("inf")  # the largest Markov chain to solve exactly


FULL = Scale()
QUICK = Scale(
    "quick",
    td_learners=6,
    td_most_vocalizations=3 * 10**6,
    learners=10,
    ages=(300, 3000, 12_000, 60_000),
    episodes=4096,
    runs=100,
    side_runs=20,
    weight_runs=300,
    most_positions=20_000,
)


@dataclass(frozen=True, eq=False)
class Study:
    """One reproduction. `workers` are the keywords from `cluster.workers_for_sweep`."""

    scale: Scale
    seed: int = 0
    cache: Path | None = None
    workers: dict[str, Any] = field(default_factory=dict)

    def compute(self, function: Callable[..., Any], grid: Any) -> list[Record]:
        """Sweep a function that draws no random numbers."""
        return sweep(function, grid, cache=self.cache, **self.workers)

    def simulate(self, function: Callable[..., Any], grid: Any) -> list[Record]:
        """Sweep a function that takes `rng`, and can use threads."""
        return sweep(function, grid, cache=self.cache, rng=self.seed, **self.workers)

    def train(self, function: Callable[..., Any], grid: Any) -> list[Record]:
        """Sweep a function that takes `rng` but only one thread, with a process for each core."""
        processes = self.workers.get("threads")
        return sweep(function, grid, cache=self.cache, rng=self.seed, n_jobs=processes)
