"""Moving probability from one step of an exact evaluation to the next.

A *node* is a cell of counts together with a policy's memory. A *layer* is all nodes of one step.
"""

from typing import NamedTuple

import numpy as np

from dp.evaluation.memories import PACKED_EVENTS
from exactlearn_core.compiled import bare_kernel

_DONE = np.iinfo(np.int64).max
_NODES_PER_CALL = 2**22  # so that Ctrl-C is seen


class Layer(NamedTuple):
    """One step's nodes, grouped by cell."""

    cells: np.ndarray  # packed counts, ascending
    first_node: np.ndarray  # [cell], and then the number of nodes
    memories: np.ndarray  # [node]
    mass: np.ndarray  # [node]: its probability


def advance(
    layer: Layer, asks_one: np.ndarray, chances: np.ndarray, following: np.ndarray, room: int
) -> tuple[Layer, np.ndarray]:
    """The next layer, of at most `room` nodes, and the probability of each (action, event).

    Args:
        asks_one: By node, the probability of action 1.
        chances: By event and cell, the event's probability if the step is of its kind.
        following: By memory, action and event, the next memory or -1.
    """
    cells = min(room, len(PACKED_EVENTS) * len(layer.cells))
    after = Layer(
        np.empty(cells, np.int64),
        np.zeros(cells + 1, np.int64),
        np.empty(room, np.int32),
        np.empty(room),
    )
    node_of_memory = np.full(following.max() + 1, -1)
    sources, flows, filled = (
        np.zeros(len(PACKED_EVENTS), np.int64),
        np.zeros(following.shape[1:]),
        0,
    )
    while sources.min() < len(layer.cells):
        filled = _merge(
            layer, asks_one, chances, following, after, filled, sources, node_of_memory, flows
        )
    nodes = after.first_node[filled]
    first_node = after.first_node[: filled + 1]
    return Layer(
        after.cells[:filled], first_node, after.memories[:nodes], after.mass[:nodes]
    ), flows


@bare_kernel
def _merge(
    layer: Layer,
    asks_one: np.ndarray,
    chances: np.ndarray,
    following: np.ndarray,
    after: Layer,
    filled: int,
    sources: np.ndarray,
    node_of_memory: np.ndarray,
    flows: np.ndarray,
) -> int:
    """Fill some more cells. Each event keeps cells in order, so this merges five sorted lists."""
    nodes = after.first_node[filled]
    enough = nodes + _NODES_PER_CALL
    while nodes < enough:
        cell = _DONE
        for event, source in enumerate(sources):
            if source < len(layer.cells):
                cell = min(cell, layer.cells[source] + PACKED_EVENTS[event])
        if cell == _DONE:
            break
        first = nodes
        for event, source in enumerate(sources):
            if source == len(layer.cells) or layer.cells[source] + PACKED_EVENTS[event] != cell:
                continue
            sources[event] += 1
            chance = chances[event, source]
            for node in range(layer.first_node[source], layer.first_node[source + 1]):
                for action in range(2):
                    memory = following[layer.memories[node], action, event]
                    if memory < 0:
                        continue
                    share = asks_one[node] if action else 1 - asks_one[node]
                    if share == 0 or chance == 0:
                        continue
                    if node_of_memory[memory] < first:
                        node_of_memory[memory], after.memories[nodes] = nodes, memory
                        after.mass[nodes] = 0
                        nodes += 1
                    flow = layer.mass[node] * share * chance
                    after.mass[node_of_memory[memory]] += flow
                    flows[action, event] += flow
        if nodes > first:
            after.cells[filled] = cell
            filled += 1
            after.first_node[filled] = nodes
    return filled
