"""A controller's states as a NetworkX graph."""

from collections.abc import Callable
from typing import Any

import networkx as nx
import numpy as np

from dp.models.model import Model
from dp.models.reachable import count_states
from exactlearn_core.errors import TooLargeError
from exactlearn_core.limits import largest_fitting

MAX_NODES = 500_000


def controller_graph(
    model: Model,
    horizon: int,
    table_at: Callable[[int], Any],
    probabilities: Callable[[np.ndarray, int], np.ndarray],
    on_policy: bool,
) -> nx.DiGraph:
    """The graph of a controller that has these `table` and `probabilities` methods."""
    if (fits := largest_fitting(lambda n: count_states(model, n), MAX_NODES, horizon)) < horizon:
        raise TooLargeError(
            f"a graph of horizon {horizon} would have {count_states(model, horizon):,} nodes, and "
            f"the limit is {MAX_NODES:,}; horizon {fits} would fit, or use table(step)"
        )
    graph = nx.DiGraph()
    graph.add_node((0, model.start))
    for step in range(horizon):
        table = table_at(step)
        nodes = [(step, model.state_type(*row)) for row in table.states.tolist()]
        is_included = np.array([node in graph for node in nodes])
        for node, action, value in zip(nodes, table.actions, table.values.tolist(), strict=True):
            if node in graph:
                graph.add_node(node, action=model.action_type(action), value=value)
        asks_for_one = probabilities(table.states, step)
        for action, share in zip(model.action_type, (1 - asks_for_one, asks_for_one), strict=True):
            is_allowed = table.action_values[:, action] != -np.inf
            chosen = np.flatnonzero(is_included & (share > 0 if on_policy else is_allowed))
            outcomes = model.outcomes(table.states[chosen], action, last=step == horizon - 1)
            columns = chosen[outcomes.source], *outcomes[1:]
            for i, probability, after, reward in zip(*(c.tolist() for c in columns), strict=True):
                child = step + 1, model.state_type(*after)
                graph.add_node(child, value=0)
                graph.add_edge(
                    nodes[i],
                    child,
                    action=action,
                    probability=probability,
                    reward=reward,
                    optimal=bool(share[i]),
                )
    return graph
