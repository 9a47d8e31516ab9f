import pytest
from quantecon.markov import backward_induction

import dp
from tests.dp.explicit_mdp import build


def test_backward_induction_agrees_in_every_reachable_state():
    model = dp.Contingency(self_steps=2, agent_steps=3, vocalization_cost=0.01, discount=0.95)
    problem, index_of = build(14, self_steps=2, agent_steps=3, cost=0.01, discount=0.95)
    values, actions = backward_induction(problem, 14)
    controller = dp.solve(model, 14)
    for step in range(14):
        table = controller.table(step)
        assert table.values == pytest.approx(values[step, index_of(table.states)], rel=1e-11)
        assert (table.actions == actions[step, index_of(table.states)]).all()
