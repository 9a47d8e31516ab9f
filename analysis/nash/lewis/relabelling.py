"""Renaming signals, and states of equal probability. Importing this module imports NetworkX."""

import math
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import networkx as nx

from analysis.entries import Exact
from analysis.nash.links import Block, Links, bits, blocks, tie_classes, unlinked_states


def link_graph(links: Links, prior: Sequence[Exact]) -> Any:
    graph = nx.Graph()
    for t, probability in enumerate(prior):
        graph.add_node(("state", t), bipartite=0, probability=probability)
    graph.add_nodes_from((("signal", s) for s in range(len(links))), bipartite=1)
    graph.add_edges_from(
        (("state", t), ("signal", s)) for s, column in enumerate(links) for t in bits(column)
    )
    return nx.freeze(graph)


def relabelled(links: Links, prior: Sequence[Exact]) -> Iterator[Links]:
    """Each labelled copy once, found lazily by swapping neighbouring labels."""
    swaps = [1 << t | 1 << u for states in tie_classes(prior) for t, u in pairwise(states)]
    seen, waiting = {links}, deque([links])
    yield links
    while waiting:
        known = waiting.popleft()
        neighbours = [
            *((*known[:s], b, a, *known[s + 2 :]) for s, (a, b) in enumerate(pairwise(known))),
            *(tuple(c ^ pair if 0 < c & pair < pair else c for c in known) for pair in swaps),
        ]
        for neighbour in neighbours:
            if neighbour not in seen:
                seen.add(neighbour)
                waiting.append(neighbour)
                yield neighbour


def count_copies(links: Links, prior: Sequence[Exact]) -> int:
    """All relabellings, divided by those that change nothing."""
    twins = [*Counter(links).values()]
    twins += Counter(prior[t] for t in unlinked_states(links, len(prior))).values()
    symmetries = 1
    earlier: list[Any] = []
    for block in blocks(links):
        twins += Counter(zip(block.rows, block.part(prior), strict=True)).values()
        graph = _without_twins(block, prior)
        earlier.append(graph)
        symmetries *= sum(_same(graph, other) for other in earlier)
        symmetries *= sum(1 for _ in nx.vf2pp_all_isomorphisms(graph, graph, "label"))
    labels = [len(links), *Counter(prior).values()]
    symmetries *= math.prod(map(math.factorial, twins))
    return math.prod(map(math.factorial, labels)) // symmetries


def are_copies(first: Links, second: Links, prior: Sequence[Exact]) -> bool:
    """Whether a relabelling turns one into the other."""
    if first == second or sorted(map(int.bit_count, first)) != sorted(map(int.bit_count, second)):
        return first == second
    unmatched = [_without_twins(block, prior) for block in blocks(second)]
    for block in blocks(first):
        graph = _without_twins(block, prior)
        match = next((i for i, other in enumerate(unmatched) if _same(graph, other)), None)
        if match is None:
            return False
        del unmatched[match]
    return not unmatched


def _without_twins(block: Block, prior: Sequence[Exact]) -> Any:
    """A node for each distinct row and column, labelled with what it stands for."""
    graph = nx.Graph()
    for column, twins in Counter(block.columns).items():
        graph.add_node(("signal", column), label=twins)
    for index, row in enumerate(block.rows):
        seated = Counter(p for r, p in zip(block.rows, block.part(prior), strict=True) if r == row)
        graph.add_node(("state", row), label=frozenset(seated.items()))
        graph.add_edges_from((("state", row), ("signal", c)) for c in block.columns if c[index])
    return graph


def _same(first: Any, second: Any) -> bool:
    labels = [Counter(label for _, label in graph.nodes(data="label")) for graph in (first, second)]
    if labels[0] != labels[1]:
        return False
    return len(first) == 2 or bool(nx.vf2pp_is_isomorphic(first, second, "label"))
