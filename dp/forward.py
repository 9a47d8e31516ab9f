"""The exact law of a policy's run, step by step. Nothing is sampled or pruned."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from dp.flow import Layer, advance
from dp.model import EVENTS, Model
from dp.protocol import Policy, ask
from dp.recall import Recalls, unpack
from exactlearn_core.errors import TooLargeError
from exactlearn_core.limits import (
    budget_for,
    format_bytes,
    require_memory,
)
from exactlearn_core.progress import progress

MAX_HORIZON = 10_000
_STEPS_TO_SEE_GROWTH, _HOPELESS = 30, 10
_BYTES_PER_NODE, _BYTES_PER_CELL, _BYTES_PER_RECALL = 60, 350, 600


class Law(NamedTuple):
    """The distribution of the counts."""

    cells: Any  # as from `Model.cells`
    mass: np.ndarray

    def mean(self, values: np.ndarray) -> float:
        return float((self.mass * values).sum())


@dataclass(frozen=True)
class Step:
    """What happens in one step."""

    flows: np.ndarray  # [action taken, event]: its probability
    after: Law
    _model: Model
    _layer: Layer
    _recalls: Recalls
    _asks_one: np.ndarray

    def visits(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The states in which it may begin, their probabilities, and that of action 1 in each."""
        layer, timers = self._layer, len(self._model.moves)
        cell = np.arange(len(layer.cells)).repeat(np.diff(layer.first_node))
        key = cell * timers + self._recalls.timers[layer.recalls]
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
    events = policy.events if policy.events is not None and policy.events < horizon - 1 else None
    recalls = Recalls.at_start(model, events, horizon)
    layer = Layer(np.zeros(1, np.int64), np.arange(2), np.zeros(1, np.int32), np.ones(1))
    cells = model.cells(unpack(layer.cells))
    sizes: list[int] = []
    with progress(f"Evaluating {horizon} steps", horizon**4) as report:
        for step in range(horizon):
            job, remedy = f"step {step + 1} of this evaluation", f"horizon {step} would fit"
            require_memory(job, len(recalls.timers) * _BYTES_PER_RECALL, remedy)
            asks_one, is_taken = _decide(model, policy, events, step, layer, recalls)
            next_recalls, following = recalls.after(model, is_taken, events, step, horizon)

            branches = 2 * int(np.count_nonzero(asks_one) + np.count_nonzero(asks_one < 1))
            room = min(branches, 5 * len(layer.cells) * len(next_recalls.timers))
            sizes.append(room * _BYTES_PER_NODE + len(layer.cells) * _BYTES_PER_CELL)
            require_memory(job, sizes[-1], remedy)
            _refuse_if_hopeless(sizes, horizon)
            by_event = np.ones((len(EVENTS), len(layer.cells)))
            by_event[:-1] = cells.chances() if chances is None else chances[:, None]
            after, flows = advance(layer, asks_one, by_event, following, room)

            cells = model.cells(unpack(after.cells))
            law = Law(cells, np.add.reduceat(after.mass, after.first_node[:-1]))
            yield Step(flows, law, model, layer, recalls, asks_one)
            layer, recalls = after, next_recalls
            report((step + 1) ** 4)


def _refuse_if_hopeless(sizes: list[int], horizon: int) -> None:
    """Refuse early what would fill the memory many times over, if it went on growing as it has."""
    if (steps := len(sizes)) < _STEPS_TO_SEE_GROWTH or sizes[-1] < 10**6:
        return
    power = min(math.log2(sizes[-1] / sizes[steps // 2 - 1]), 4)  # there are only four counts
    projected = sizes[-1] * (horizon / steps) ** power
    if projected > _HOPELESS * (budget := budget_for(projected / _HOPELESS)):
        raise TooLargeError(
            f"at its growth so far, this evaluation would need about {format_bytes(projected)} of "
            f"memory and {format_bytes(budget)} is available; a horizon near "
            f"{int(steps * (budget / sizes[-1]) ** (1 / power))} may fit, or use "
            "validate.simulate_policy"
        )


def _decide(
    model: Model,
    policy: Policy,
    events: int | None,
    step: int,
    layer: Layer,
    recalls: Recalls,
) -> tuple[np.ndarray, np.ndarray]:
    """By node, the probability of action 1; and by recall and action, whether it may be taken."""
    may_act = model.move_table[recalls.timers, 1, 0]
    if events is None:
        counts = unpack(layer.cells.repeat(np.diff(layer.first_node)))
        states = model.states_at(counts, recalls.timers[layer.recalls])
        asks_one = ask(model, policy, states, step) * may_act[layer.recalls]
        return asks_one, np.column_stack([np.ones_like(may_act), may_act]) > 0
    is_reached = np.zeros(len(may_act), bool)
    is_reached[layer.recalls] = True
    reached = model.states_at(unpack(recalls.windows), recalls.timers)[is_reached]
    states, inverse = np.unique(reached, axis=0, return_inverse=True)
    by_recall = np.zeros(len(may_act))
    by_recall[is_reached] = ask(model, policy, states, step)[inverse.ravel()] * may_act[is_reached]
    is_taken = np.column_stack([by_recall < 1, by_recall > 0]) & is_reached[:, None]
    return by_recall[layer.recalls], is_taken
