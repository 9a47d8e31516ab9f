"""What the commands do when they are told little."""

import csv
import json

import pytest

from analysis import SignalingGame, equilibria


def test_a_cutoff_is_named_wherever_it_is_set(cli, tmp_path):
    for job in ("simulate --runs 5", "learning"):
        line = f"{job} --states 2 --discount 0.5 --rounds 3".split()
        assert "cutoff" not in cli(*line)[1]
        for form in ([], ["--csv"], ["--json"]):
            out = cli(*line, "--cutoff", "1e-9", *form, "--plot", tmp_path / "plot.svg")[1]
            assert "cutoff" in out
            assert "1e-09" in out
        assert "cutoff 1e-09" in (tmp_path / "plot.svg").read_text()


@pytest.mark.parametrize(("self_steps", "agent_steps"), [(1, 1), (5, 15), (2, 7)])
def test_default_policies_follow_the_models_timings(cli, self_steps, agent_steps):
    out = cli("evaluate", "--self-steps", self_steps, "--agent-steps", agent_steps, "--csv")[1]
    shares = {row["policy"]: row["share_of_optimal"] for row in csv.DictReader(out.splitlines())}
    planners = [name for name in shares if name.startswith(("window", "lookahead"))]
    assert planners
    assert all(float(shares[name]) > 0.95 for name in planners)


def test_real_learners_stand_beside_a_path(cli):
    line = ["mean-field", "--states", "8", "--discount", "0", "--rounds", "1e4"]
    found = json.loads(cli(*line, "--json")[1])
    assert found["success_rate"] > 0.99
    assert found["simulated"]["success_rate"]["mean"][-1] < 0.3
    assert "simulated (95%)" in cli(*line)[1]
    assert "simulated" not in cli(*line, "--runs", "0")[1]


def test_json_counts_survive_a_reader_of_floats(cli):
    out = cli("states", "--horizon", "20000", "--json")[1]
    as_floats = json.loads(out, parse_int=float)
    assert int(as_floats["states"]) == sum(map(int, as_floats["by_step"])) > 2**53
    family = equilibria(SignalingGame(20), stable_only=True)[0]
    assert family.to_dict()["copies"] == str(family.copies) == "2432902008176640000"
