"""One solve: its size, its refusal if that is too large, running it, and what it keeps."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from dp.models.bandit import Bandit
from dp.models.contingency import Contingency
from dp.models.model import TIE_TOLERANCE, Model
from dp.solvers.counts import bellman, lookup
from dp.solvers.counts.addresses import Workspace
from dp.solvers.counts.bandit_terms import bandit_terms
from dp.solvers.counts.beta_tables import number
from dp.solvers.counts.contingency_terms import contingency_terms
from dp.solvers.counts.outputs import Outputs
from dp.solvers.counts.phases import FIRST_RESTART, Phases
from dp.solvers.counts.pipeline import TILE_WORK, Pipeline, useful_workers
from dp.solvers.counts.plan import Layout, Plan, make_layout, make_plan
from dp.solvers.counts.sheets import Sheets
from dp.solvers.counts.terms import LANES, TERMS, Terms, aligned_zeros, width
from dp.solvers.counts.timers import TimerChain
from exactlearn_core import limits
from exactlearn_core.errors import TooLargeError
from exactlearn_core.numbers import from_flint
from exactlearn_core.subclasses import built_in_class

ALL_SHEETS = -1
MAX_HORIZON = 5000
# In numbers backed up. Exact ones take some microseconds each, so this is a few minutes.
MAX_EXACT_WORK = 3e7
# An exact number takes about this many times the time, and the memory, of a float.
EXACT_SLOWDOWN, _EXACT_SIZE = 10_000, 40
# Numbers that could be backed up in the time that a model's tables take for one pair (n, s).
_TABLE_WORK = 200

_TERMS: dict[type, Callable[..., Terms]] = {Contingency: contingency_terms, Bandit: bandit_terms}


@dataclass(frozen=True)
class Job:
    """A solve, before it runs.

    Attributes:
        root: The counts at which it starts, or None if `decide_at` will give many.
        timer: The timer at which it starts, or None to cover every state that has at least the
            root's counts and, with its steps left, fits the horizon.
        depth: Only states with at most this many steps left are solved.
        keeps_policy: Whether to keep all decisions, or those with `depth` steps left.
        sheets: With a number, a lower and an upper bound are solved, which agree on that many
            sheets. With `ALL_SHEETS`, the optimal value is. Both leave out useless moves. With
            None, every move is solved, and so every reachable state.
        lower_sheets: Fewer sheets for the lower bound, where no policy is kept.
    """

    model: Model
    root: Any
    timer: int | None
    horizon: int
    depth: int
    keeps_policy: bool = True
    sheets: int | None = None
    lower_sheets: int | None = None
    exact: bool = False

    @classmethod
    def from_state(cls, model: Model, state: Any, steps: int, **options: Any) -> "Job":
        timer = int(model.timers_of(np.array([state]))[0])
        return cls(model, tuple(state[:4]), timer, steps, steps, **options)

    @cached_property
    def phases(self) -> Phases:
        moves = self.model.moves if self.sheets is None else self.model.useful_moves
        chain = TimerChain.of(moves)
        timer = self.timer and min(self.timer, chain.timers - 1)
        mirrored = self.root is not None and self.model.mirrors(self.root)
        if self.sheets is None or not chain.has_turns:
            return Phases(chain, timer, self.horizon, self.depth, mirrored)
        count = None if self.sheets == ALL_SHEETS else self.sheets
        shape = chain, timer, self.horizon, self.depth, mirrored
        return Sheets(*shape, count, self.lower_sheets, self.keeps_policy)

    @cached_property
    def plan(self) -> Plan:
        return make_plan(self.phases)

    @cached_property
    def policy_layout(self) -> Layout:
        return make_layout(
            self.phases, self.plan, 1 if self.keeps_policy else self.depth, self.depth
        )

    @cached_property
    def values_layout(self) -> Layout:
        return make_layout(self.phases, self.plan, max(self._values_left, 1), self._values_left)

    @property
    def _values_left(self) -> int:
        return 0 if self.timer is None else self.depth

    @property
    def bits(self) -> int:
        """How many bits are kept for each state."""
        return self.phases.bounds + self.model.splits_ties

    def bytes_needed(self, workers: int) -> float:
        working = self.phases.working_bytes(useful_workers(self.phases, workers))
        policy = self.keeps_policy * self.bits * self.phases.decisions / 8
        return working * (_EXACT_SIZE if self.exact else 1) + policy

    def has_room(self, workers: int, spare: float = 0) -> bool:
        if self.horizon > MAX_HORIZON or (
            self.exact and self.phases.backups.sum() > MAX_EXACT_WORK
        ):
            return False
        size = self.bytes_needed(workers) + spare
        return size <= limits.budget_for(size)

    def require_room(
        self,
        workers: int,
        name: str = "horizon",
        spare: float = 0,
        as_run: Callable[["Job"], "Job"] = lambda job: job,
    ) -> None:
        """Refuse a job that is too large, naming the horizon that would fit.

        Args:
            spare: Bytes that the caller needs beside it.
            as_run: Gives the job that would run in place of one with all moves.
        """
        if self.has_room(workers, spare):
            return

        def is_too_large(horizon: int) -> bool:
            shorter = replace(self, horizon=horizon, depth=horizon, sheets=None, lower_sheets=None)
            return not as_run(shorter).has_room(workers, spare)

        is_countable, budget = self.horizon <= MAX_HORIZON, limits.memory_budget()
        size = self.bytes_needed(workers) + spare if is_countable else np.inf
        fits = limits.largest_fitting(is_too_large, 0, min(self.horizon, MAX_HORIZON))
        memory = limits.describe_budget(budget)
        if self.exact:
            cause, remedy = "is too large for exact arithmetic", ", or solve it in floats"
        elif is_countable:
            cause, remedy = f"needs about {limits.format_bytes(size)}, more than {memory}", ""
        else:
            cause, remedy = f"is far too large for {memory}", ""
        raise TooLargeError(f"{name} {self.horizon:,} {cause}; {name} {fits} would fit{remedy}")

    def run(self, workers: int = 1) -> "Results":
        """Solve, keeping the action values of the states with `depth` steps left."""
        workers = 1 if self.exact else useful_workers(self.phases, workers)
        memory, outputs, workspaces = self._allocate(workers)
        terms = self._terms(np.array([self.root]))
        solve_tile = bellman.solve_tile if self.exact else bellman.compiled_solve_tile
        solvers = [
            partial(solve_tile, self.plan, terms, memory, outputs, workspace)
            for workspace in workspaces
        ]
        solvers[0]((0, 0, 0, 0))  # an empty tile compiles here, where Ctrl-C can stop it
        pipeline = Pipeline(self.phases, workers, EXACT_SLOWDOWN if self.exact else 1)
        pipeline.run(solvers, f"Solving {self.horizon} steps")
        return Results(self, outputs.policy, outputs.values, terms.scale)

    @property
    def work_a_root(self) -> float:
        """What `decide_at` spends on each root, its tables included, in numbers backed up."""
        return self.phases.total_work + _TABLE_WORK * (self.horizon + 2) ** 2

    def decide_at(self, roots: np.ndarray) -> np.ndarray:
        """The optimal probability of action 1 at each row of counts. For small jobs in floats."""
        memory, outputs, (workspace,) = self._allocate(1)
        found, place = np.empty(len(roots)), self.root_place(self.policy_layout)
        everything = self.horizon, self.horizon + 1, 0, 2 * self.horizon + 2
        step = max(int(TILE_WORK / self.work_a_root), 1)
        for part in (slice(start, start + step) for start in range(0, len(roots), step)):
            terms = self._terms(roots[part])
            bellman.decide_at_roots(
                self.plan, terms, memory, outputs, workspace, everything, place, found[part]
            )
        return found

    def root_place(self, layout: Layout) -> int:
        assert self.timer is not None
        state = 0, 0, 0, 0, self.timer + 1
        return int(lookup.place_of(self.plan, layout, state, state, self.depth))

    def _terms(self, roots: np.ndarray) -> Terms:
        return _TERMS[built_in_class(self.model)](self.model, roots, self.horizon, self.exact)

    def _allocate(self, workers: int) -> tuple[np.ndarray, Outputs, list[Workspace]]:
        plan, kind = self.plan, object if self.exact else float
        outputs = Outputs(
            policy=np.zeros((self.bits, self.policy_layout.blocks), np.uint8),
            policy_layout=self.policy_layout,
            splits_ties=self.model.splits_ties or None,
            keeps_policy=self.keeps_policy,
            values=np.zeros((self.phases.bounds, 3, self.values_layout.blocks * LANES), kind),
            values_layout=self.values_layout,
            values_left=self._values_left,
            tolerance=number(TIE_TOLERANCE, self.exact),
        )
        slabs, scratch = int(plan.slab_end[-1, -1, 0]), self.phases.planes * plan.scratch_size
        workspaces = [
            Workspace(aligned_zeros((TERMS * width(self.horizon),), kind), slabs + i * scratch)
            for i in range(workers)
        ]
        return aligned_zeros((slabs + workers * scratch + LANES,), kind), outputs, workspaces


@dataclass(frozen=True)
class Results:
    """What a job kept. A loaded one has its policy only."""

    job: Job
    policy: np.ndarray
    values: np.ndarray | None = None
    scale: Any = 1
    visited_earlier: int = 0  # states, in the tries with fewer sheets before this one

    @property
    def visited(self) -> int:
        return self.visited_earlier + self.job.phases.states

    def probability(self, state: Any, steps_left: int) -> float:
        """The optimal probability of action 1, or NaN where this solve does not tell."""
        job = self.job
        place = lookup.place_of(job.plan, job.policy_layout, job.root, state, steps_left)
        return lookup.probability_at(job.plan, self.policy, place)

    def probabilities(self, states: np.ndarray, steps_left: int) -> np.ndarray:
        """`probability` for each row."""
        job, found = self.job, np.empty(len(states))
        policy, layout = self.policy, job.policy_layout
        lookup.find_probabilities(job.plan, layout, policy, job.root, states, steps_left, found)
        return found

    def bounds(self, *, in_units: bool = False) -> tuple[Any, Any]:
        """The lower and the upper bound on the root's value. Without bounds, its value twice."""
        bounds = range(self.job.phases.bounds)
        found = [max(self.root_values(bound, in_units=in_units)) for bound in bounds]
        return found[0], max(found)  # where they meet, rounding could put them out of order

    def settles_root(self) -> bool:
        """Whether the bounds leave no question of the best action at the root."""
        assert self.job.timer is not None
        return not np.isnan(
            self.probability((*self.job.root, self.job.timer + 1), self.job.horizon)
        )

    def root_values(self, bound: int = 0, *, in_units: bool = False) -> tuple[Any, Any]:
        """The two actions' values at the root. In the root's own unit, they do not underflow."""
        places = np.array([self.job.root_place(self.job.values_layout)])
        zero, one = self._values_at(bound, places, np.array([self.job.timer]), in_units)[0].tolist()
        return zero, one

    def action_values(self, states: np.ndarray) -> np.ndarray:
        """The two actions' values for each row, all with `depth` steps left."""
        job, places = self.job, np.empty(len(states), np.int64)
        lookup.find_places(job.plan, job.values_layout, job.root, states, job.depth, places)
        return self._values_at(0, places, job.model.timers_of(states), in_units=False)

    def _values_at(
        self, bound: int, places: np.ndarray, timers: np.ndarray, in_units: bool
    ) -> np.ndarray:
        assert self.values is not None
        plan, found = self.job.plan, self.values[bound].T[places]
        values = found[:, :2] if in_units else found[:, :2] / self.scale * found[:, 2:]
        values = values + 0  # adding 0 turns -0.0 into 0.0
        if self.job.exact:
            values = np.vectorize(from_flint, "O")(values)
        # Only a solve from one root has bounds, and the lower one may forbid its restart.
        values[timers < plan.timers[bound, 0, 0, FIRST_RESTART], 1] = -np.inf
        return np.asarray(values if plan.chain.restart_action == 1 else values[:, ::-1])
