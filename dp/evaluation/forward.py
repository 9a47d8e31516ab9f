"""The forward pass: the probability of every state that a policy reaches, step by step.

Nothing is sampled or pruned.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from dp.evaluation.layers import Layer, advance
from dp.evaluation.memories import Memories, unpack
from dp.models.model import EVENTS, Distribution, Model
from dp.policies.protocol import Policy, ask, for_own_run, is_built_in
from dp.policies.repeatability import require_repeatable
from exactlearn_core.errors import TooLargeError
from exactlearn_core.limits import budget_for, describe_budget, format_bytes, require_memory
from exactlearn_core.progress import progress

MAX_HORIZON = 10_000
MAX_CELLS = 2 * 10**9  # distinct counts, summed over the steps; about ten minutes of work
_STEPS_TO_SEE_GROWTH, _HOPELESS = 30, 10
_BYTES_PER_NODE, _BYTES_PER_CELL, _BYTES_PER_MEMORY = 60, 350, 600


@dataclass(frozen=True)
class Step:
    """What happens in one step."""

    flows: np.ndarray  # [action taken, event]: its probability
    after: Distribution
    _model: Model
    _layer: Layer
    _memories: Memories
    _asks_one: np.ndarray

    def visits(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The states in which it may begin, their probabilities, and that of action 1 in each."""
        layer, timers = self._layer, len(self._model.moves)
        cell = np.arange(len(layer.cells)).repeat(np.diff(layer.first_node))
        key = cell * timers + self._memories.timers[layer.memories]
        mass, acting = np.bincount(key, layer.mass), np.bincount(key, layer.mass * self._asks_one)
        key = np.flatnonzero(mass)
        states = self._model.states_at(unpack(layer.cells[key // timers]), key % timers)
        return states, mass[key], acting[key] / mass[key]


def walk(
    model: Model, policy: Policy, horizon: int, chances: np.ndarray | None = None
) -> Iterator[Step]:
    """Follow `policy` where the four kinds of bit have these `chances`, or else the model's."""
    if horizon > MAX_HORIZON:
        raise TooLargeError(f"horizon {horizon:,} is too long; at most {MAX_HORIZON} may fit")
    policy = for_own_run(policy)
    events = policy.events if policy.events is not None and policy.events < horizon - 1 else None
    memories = Memories.at_start(model, events, horizon)
    layer = Layer(np.zeros(1, np.int64), np.arange(2), np.zeros(1, np.int32), np.ones(1))
    predictions = model.predictions(unpack(layer.cells))
    is_steady = False
    sizes: list[int] = []
    cell_counts: list[int] = []
    with progress(f"Evaluating {horizon} steps", horizon**4) as report:
        for step in range(horizon):
            job, remedy = f"step {step + 1} of this evaluation", f"horizon {step} would fit"
            require_memory(job, len(memories.timers) * _BYTES_PER_MEMORY, remedy)
            asks_one, is_taken = _decide(model, policy, events, step, horizon, layer, memories)
            if not is_steady:
                next_memories, following = memories.after(model, is_taken, events, step, horizon)
                # Without a window, all steps are alike once every timer occurs.
                is_steady = events is None and np.array_equal(memories.timers, next_memories.timers)

            branches = 2 * int(np.count_nonzero(asks_one) + np.count_nonzero(asks_one < 1))
            room = min(branches, 5 * len(layer.cells) * len(next_memories.timers))
            sizes.append(room * _BYTES_PER_NODE + len(layer.cells) * _BYTES_PER_CELL)
            require_memory(job, sizes[-1], remedy)
            cell_counts.append(len(layer.cells))
            _refuse_if_too_large(sizes, horizon)
            _refuse_if_too_long(cell_counts, horizon)
            by_event = np.ones((len(EVENTS), len(layer.cells)))
            by_event[:-1] = predictions.chances() if chances is None else chances[:, None]
            after, flows = advance(layer, asks_one, by_event, following, room)

            predictions = model.predictions(unpack(after.cells))
            law = Distribution(predictions, np.add.reduceat(after.mass, after.first_node[:-1]))
            yield Step(flows, law, model, layer, memories, asks_one)
            layer, memories = after, next_memories
            report((step + 1) ** 4)


def _refuse_if_too_large(sizes: list[int], horizon: int) -> None:
    """Refuse early what would fill the memory many times over, if it went on growing as it has."""
    if (steps := len(sizes)) < _STEPS_TO_SEE_GROWTH or sizes[-1] < 10**6:
        return
    power = min(math.log2(sizes[-1] / sizes[steps // 2 - 1]), 4)  # there are only four counts
    projected = sizes[-1] * (horizon / steps) ** power
    if projected > _HOPELESS * (budget := budget_for(projected / _HOPELESS)):
        raise TooLargeError(
            f"at its growth so far, this evaluation would need about {format_bytes(projected)} of "
            f"memory, more than {describe_budget(budget)}; a horizon near "
            f"{int(steps * (budget / sizes[-1]) ** (1 / power))} may fit, or use "
            "validate.simulate_policy"
        )


def _refuse_if_too_long(cells: list[int], horizon: int) -> None:
    """Refuse early what would run for hours, if its steps went on growing as they have."""
    if (steps := len(cells)) < _STEPS_TO_SEE_GROWTH:
        return
    # The lesser of two rates, so that one burst of growth is not taken for a trend.
    late, middle, early = cells[-1], cells[steps // 2 - 1], cells[steps // 4 - 1]
    power = 1 + min(max(math.log2(min(late / middle, middle / early)), 0), 4)
    so_far = late * steps / power
    if (projected := so_far * (horizon / steps) ** power) > MAX_CELLS:
        fits = steps * (MAX_CELLS / so_far) ** (1 / power)
        raise TooLargeError(
            f"at its growth so far, this evaluation would follow about {projected:.1e} counts, "
            f"and the limit is {MAX_CELLS:.0e}; a horizon near {float(f'{fits * 0.8:.2g}'):.0f} "
            "may fit, or use validate.simulate_policy"
        )


def _decide(
    model: Model,
    policy: Policy,
    events: int | None,
    step: int,
    horizon: int,
    layer: Layer,
    memories: Memories,
) -> tuple[np.ndarray, np.ndarray]:
    """By node, the probability of action 1; and by memory and action, whether it may be taken."""

    def answers(states: np.ndarray, mass: Callable[[], np.ndarray]) -> np.ndarray:
        if is_built_in(policy):
            return ask(model, policy, states, step)
        # Copies, since a user's policy may write into its argument, or reuse its array of answers.
        found = ask(model, policy, states.copy(), step).copy()
        require_repeatable(model, policy, states, mass(), found, step, horizon)
        return found

    may_act = model.move_table[memories.timers, 1, 0]
    if events is None:
        counts = unpack(layer.cells.repeat(np.diff(layer.first_node)))
        states = model.states_at(counts, memories.timers[layer.memories])
        asks_one = answers(states, lambda: layer.mass) * may_act[layer.memories]
        return asks_one, np.column_stack([np.ones_like(may_act), may_act]) > 0
    is_reached = np.zeros(len(may_act), bool)
    is_reached[layer.memories] = True
    reached = model.states_at(unpack(memories.windows), memories.timers)[is_reached]
    states, inverse = np.unique(reached, axis=0, return_inverse=True)
    by_memory = np.zeros(len(may_act))
    state_of = inverse.ravel()

    def mass_by_state() -> np.ndarray:
        mass = np.bincount(layer.memories, layer.mass, len(may_act))
        return np.bincount(state_of, mass[is_reached])

    found = answers(states, mass_by_state)
    by_memory[is_reached] = found[state_of] * may_act[is_reached]
    is_taken = np.column_stack([by_memory < 1, by_memory > 0]) & is_reached[:, None]
    return by_memory[layer.memories], is_taken
