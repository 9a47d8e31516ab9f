"""Listing, counting and recognising the copies of a family that differ only in their labels.

Signals may be renamed, and so may states of equal probability. Two sets of links are copies if
their graphs are isomorphic, which NetworkX decides. Importing this module imports NetworkX.
"""

import math
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import networkx as nx

from analysis.algebra.entries import Exact
from analysis.nash.lewis.blocks import Block, blocks
from analysis.nash.lewis.links import Links, bits, tie_classes, unlinked_states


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
            # Two states swap where a signal has exactly one of them, by flipping both bits.
            *(tuple(c ^ pair if 0 < c & pair < pair else c for c in known) for pair in swaps),
        ]
        for neighbour in neighbours:
            if neighbour not in seen:
                seen.add(neighbour)
                waiting.append(neighbour)
                yield neighbour


def count_copies(links: Links, prior: Sequence[Exact]) -> int:
    """The number of all relabellings, divided by the number that change nothing."""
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
    """The block's graph, with one node for equal rows or columns, labelled with what it merges.

    Equal rows and columns would multiply the isomorphisms to search by a factorial.
    """
    graph = nx.Graph()
    for column, twins in Counter(block.columns).items():
        graph.add_node(("signal", column), label=twins)
    for index, row in enumerate(block.rows):
        assigned = Counter(
            p for r, p in zip(block.rows, block.part(prior), strict=True) if r == row
        )
        graph.add_node(("state", row), label=frozenset(assigned.items()))
        graph.add_edges_from((("state", row), ("signal", c)) for c in block.columns if c[index])
    return graph


def _same(first: Any, second: Any) -> bool:
    labels = [Counter(label for _, label in graph.nodes(data="label")) for graph in (first, second)]
    if labels[0] != labels[1]:
        return False
    return len(first) == 2 or bool(nx.vf2pp_is_isomorphic(first, second, "label"))
