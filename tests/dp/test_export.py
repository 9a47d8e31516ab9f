"""Exported tables, run without exactlearn, against `Detector`."""

import json
import random
import shutil
import subprocess

import numpy as np
import pytest

import dp
import validate

MODEL = dp.Contingency()
SKEWED = dp.Contingency(self_steps=2, agent_prior=(4, 1), p_present="1/3", interrupt=False)
ROBOT = """
#include "my robot.h"
#include "my robot.h"
#include <stdio.h>
int main(void) {
    my_robot_state state;
    int action, heard;
    my_robot_start(&state);
    while (scanf("%d %d", &action, &heard) == 2) {
        printf("%d ", my_robot_act(&state));
        if (my_robot_observe(&state, action, heard)) return 1;
        printf("%.17g\\n", POSTERIOR);
    }
    printf("%d 0\\n", my_robot_act(&state));
    return 0;
}
"""
CASES = {
    "the paper's window": (MODEL, lambda: dp.Window(dp.solve(MODEL, 12), 8), 20_000),
    "another model": (SKEWED, lambda: dp.Window(dp.solve(SKEWED, 13), 9), 3000),
    "no events": (MODEL, lambda: dp.Window(dp.solve(MODEL, 6), 0), 50),
    "a controller": (MODEL, lambda: dp.solve(MODEL, 25), 25),
    "a learner": (MODEL, lambda: dp.Window(validate.train_td(MODEL, 8, rng=1).policy, 5), 500),
    "a bandit": (dp.Bandit(), lambda: dp.Window(dp.solve(dp.Bandit(), 9), 6), 500),
}


def a_run(model, policy, steps):
    """What a detector sees and advises, in a run that ignores a fifth of its advice."""
    detector, rng, rows = dp.Detector(model, policy, rng=1), random.Random(1), []
    for step in range(steps):
        state, timer = detector.policy_state, model.timers_of(np.array([detector.state]))[0]
        allowed = model.moves[timer][1] is not None
        is_tie = policy.probabilities(np.array([state]), step)[0] == 0.5
        advice = 2 if is_tie else int(detector.act())
        action = (rng.randrange(2) if is_tie or rng.random() < 0.2 else advice) * allowed
        # The agent answers for a while and then goes away, so the odds grow huge and come back.
        heard = int(rng.random() < (0.9 if timer < 3 and step < steps // 8 else 0.3))
        detector.observe(action, heard)
        posterior = detector.posterior if isinstance(model, dp.Contingency) else 0
        rows.append((state, advice, action, heard, posterior))
    return rows


@pytest.mark.parametrize("case", CASES)
def test_json_has_every_decision(case, tmp_path):
    model, make, steps = CASES[case]
    (policy := make()).export(tmp_path / "table.json")
    document = json.loads((tmp_path / "table.json").read_text())
    assert getattr(dp, document["model"])(**document["keywords"]) == model
    assert document["events"] == policy.events
    for step, (state, advice, *_) in enumerate(a_run(model, policy, min(steps, 3000))):
        s_a, f_a, s_b, f_b, z = (*state, 1)[:5]
        table = document["decisions"][min(step, len(document["decisions"]) - 1)]
        assert int(table[s_a][f_a][s_b][f_b][z - 1]) == advice


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize("case", CASES)
def test_the_header_compiles_and_matches_a_detector(case, tmp_path):
    model, make, steps = CASES[case]
    (policy := make()).export(tmp_path / "my robot.h")
    assert "#include" not in (tmp_path / "my robot.h").read_text()
    posterior = "my_robot_posterior(&state)" if isinstance(model, dp.Contingency) else "0.0"
    (tmp_path / "main.c").write_text(ROBOT.replace("POSTERIOR", posterior))
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror"]
    subprocess.run(["cc", *flags, "main.c", "-o", "robot"], cwd=tmp_path, check=True)
    _, advice, actions, heard, posteriors = zip(*a_run(model, policy, steps), strict=True)
    lines = "".join(f"{action} {sound}\n" for action, sound in zip(actions, heard, strict=True))
    printed = subprocess.check_output([tmp_path / "robot"], input=lines, text=True)
    found = np.loadtxt(printed.splitlines())
    assert found[:-1, 0].tolist() == list(advice)
    assert found[:-1, 1] == pytest.approx(posteriors, rel=1e-7, abs=1e-28)
    assert (found[-1, 0] == -1) == (policy.events is None)


class Wavering:
    model, events = MODEL, None

    def probabilities(self, states, step):
        return np.full(len(states), 0.3)


@pytest.mark.parametrize(
    ("make", "name", "error", "cause"),
    [
        (lambda: dp.solve(MODEL, 3), "table.txt", dp.InputError, r"\.json or a \.h"),
        (lambda: dp.solve(MODEL, 90), "table.h", dp.TooLargeError, "controller of 73 steps"),
        (lambda: dp.Window(Wavering(), 2), "table.h", dp.InputError, "gives 0.3"),
        (lambda: dp.Window(lambda *_: 1, 2), "table.h", dp.InputError, "model"),
    ],
)
def test_what_no_table_can_hold_is_refused(tmp_path, make, name, error, cause):
    with pytest.raises(error, match=cause):
        make().export(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_the_command(cli, tmp_path):
    assert cli("export", tmp_path / "a.json", "--agent-steps", 2)[0] == 0
    assert json.loads((tmp_path / "a.json").read_text())["events"] == 6
    dp.solve(SKEWED, 5).save(tmp_path / "saved")
    assert cli("export", tmp_path / "1.h", "--policy", f"saved:{tmp_path / 'saved'}")[0] == 0
    assert "policy_1_act" in (tmp_path / "1.h").read_text()
    for policy in "periodic:3", "optimal":
        assert cli("export", tmp_path / "b.h", "--policy", policy)[0] == 2
