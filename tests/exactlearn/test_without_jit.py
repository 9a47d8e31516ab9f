"""Under NUMBA_DISABLE_JIT=1 the kernels run as plain Python, and give the same results."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

COMMANDS = [
    "solve --horizon 9",
    "solve --horizon 4 --exact --objective accuracy",
    "solve --horizon 6 --self-steps 2 --agent-steps 2 --objective accuracy",
    "bandit --horizon 9",
    "evaluate --horizon 7 --policy optimal --policy lookahead:2 --policy window:5/3",
    "detect recording.csv --policy lookahead:3",
    "train --horizon 4 --vocalizations 200 --seed 1",
    "learning --states 2 --discount 0.5 --rounds 4",
    "learning --states 2 --discount 1 --rounds 3 --exact",
    "learning --prior 1,2,3 --discount 0 --rounds 30",
    "simulate --states 2,20 --prior 1,2,5 --discount 0,0.5,1 --rounds 300 --runs 2 --seed 1",
    "simulate --states 3 --discount 0.1 --cutoff 0,0.01 --rounds 900 --runs 2 --seed 1",
    "check log.csv --discount 0.9",
]
SCRIPT = """
import sys
from exactlearn.cli import main
for command in sys.argv[1:]:
    main([*command.split(), "--json"])
    print("END")
"""


def read(printed, number=float):
    def untimed(part):
        return {key: value for key, value in part.items() if "seconds" not in key}

    return json.loads(printed, parse_float=number, object_hook=untimed)


def nearly(text):
    """Compiled, a multiplication and an addition may be rounded once in place of twice."""
    return pytest.approx(float(text), rel=1e-10, abs=1e-14)


def test_commands_give_the_same_results(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(1)
    for name, columns in ("log", "state,signal,action"), ("recording", "action,heard"):
        rows = rng.integers(2, size=(40, columns.count(",") + 1))
        np.savetxt(f"{name}.csv", rows, "%d", ",", header=columns, comments="")
    plain = subprocess.run(
        [sys.executable, "-W", "error", "-c", SCRIPT, *COMMANDS],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    assert not plain.stderr
    for command, printed in zip(COMMANDS, plain.stdout.split("END")[:-1], strict=True):
        assert read(printed) == read(cli(*command.split(), "--json")[1], nearly), command
