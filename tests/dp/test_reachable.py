import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dp
from tests.dp.plain import PlainContingency, contingencies


@settings(max_examples=30)
@given(st.integers(1, 5), st.integers(1, 5), st.booleans(), st.integers(0, 14))
def test_states_are_those_that_a_search_reaches(self_steps, agent_steps, interrupt, step):
    model = dp.Contingency(
        self_steps=self_steps, agent_steps=agent_steps, interrupt=interrupt, objective="accuracy"
    )
    expected = sorted(PlainContingency(model).reachable(step))
    assert sorted(map(tuple, dp.states(model, step).tolist())) == expected
    assert dp.count_states_by_step(model, 14)[step] == len(expected)


def test_huge_requests_are_refused():
    with pytest.raises(dp.TooLargeError, match=r"step \d+ would fit"):
        dp.states(dp.Contingency(), 100_000)
    with pytest.raises(dp.TooLargeError, match=r"horizon \d+ would fit"):
        dp.count_states(dp.Contingency(), 10**9)
    with pytest.raises(dp.TooLargeError, match=r"horizon \d+ would fit"):
        dp.solve(dp.Contingency(), 50).graph()


@settings(max_examples=15)
@given(contingencies(), st.integers(1, 6))
def test_the_graph_holds_every_state_and_satisfies_bellmans_equation(model, horizon):
    graph = dp.solve(model, horizon).graph()
    assert len(graph) == dp.count_states(model, horizon)
    assert nx.is_directed_acyclic_graph(graph)
    for node, value in graph.nodes("value"):
        backed_up = sum(
            edge["probability"]
            * (edge["reward"] + float(model.discount) * graph.nodes[to]["value"])
            for _, to, edge in graph.out_edges(node, data=True)
            if edge["optimal"]
        )
        assert backed_up == pytest.approx(value, rel=1e-10, abs=1e-14)


def test_the_on_policy_graph_is_what_optimal_edges_reach():
    controller = dp.solve(dp.Contingency(), 8)
    whole, start = controller.graph(), (0, controller.model.start)
    optimal = whole.edge_subgraph((u, v) for u, v, best in whole.edges(data="optimal") if best)
    assert set(controller.graph(on_policy=True)) == {start, *nx.descendants(optimal, start)}
