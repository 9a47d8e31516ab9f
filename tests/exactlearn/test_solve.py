import csv
import json
from importlib.metadata import version

import pytest

import dp


def test_the_main_job(cli):
    status, out, _ = cli("solve", "--horizon", 12, "--horizon", 50)
    assert status == 0
    assert [line.split()[:4] for line in out.splitlines()[1:]] == [
        ["12", "-7.75527809097", "listen", "10,479"],
        ["50", "-27.3198808085", "listen", "9,078,184"],
    ]


def test_the_version(cli):
    assert cli("--version")[:2] == (0, f"exactlearn {version('exactlearn')}\n")


def test_every_model_option_reaches_the_model(cli):
    options = (
        "--self-steps 2 --agent-steps 1 --p-present 1/3 --agent-prior 4,1 --background-prior 1,0.5 "
        "--no-interrupt --objective accuracy --vocalization-cost 0.01 --discount 0.9"
    )
    model = dp.Contingency(
        self_steps=2,
        agent_steps=1,
        p_present="1/3",
        agent_prior=(4, 1),
        background_prior=(1, 0.5),
        interrupt=False,
        objective="accuracy",
        vocalization_cost=0.01,
        discount=0.9,
    )
    document = json.loads(
        cli("solve", "--horizon", "1e1", "--exact", "--json", *options.split())[1]
    )
    assert dp.Contingency(**document["model"]) == model
    assert document["results"][0]["value"] == str(dp.optimal_value(model, 10, exact=True))


def test_csv_keeps_every_digit(cli):
    (row,) = csv.DictReader(cli("solve", "--horizon", 8, "--csv", "--jobs", 1)[1].splitlines())
    assert float(row["value"]) == dp.optimal_value(dp.Contingency(), 8)


def test_saving_and_plotting(cli, tmp_path):
    cli("solve", "--horizon", 5, "--save", tmp_path / "one.ctl", "--plot", tmp_path / "one.svg")
    cli("solve", "--horizon", 3, "--horizon", 4, "--save", tmp_path / "two.ctl")
    horizons = {path.name: dp.load(path).horizon for path in tmp_path.glob("*.ctl")}
    assert horizons == {"one.ctl": 5, "two-3.ctl": 3, "two-4.ctl": 4}
    assert "optimal 5-step controller" in (tmp_path / "one.svg").read_text()


def test_states_are_counted_listed_and_solved(cli, tmp_path):
    assert json.loads(cli("states", "--json", "--plot", tmp_path / "a.png")[1])["states"] == 10479
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    listed = cli("states", "--step", 1, "--csv")[1]
    assert listed == "s_a,f_a,s_b,f_b,z\n0,0,0,0,1\n0,0,0,1,5\n0,0,1,0,5\n"
    (row,) = csv.DictReader(cli("states", "--step", 0, "--horizon", 12, "--csv")[1].splitlines())
    assert (row["action"], float(row["value_vocalize"])) == ("listen", pytest.approx(-7.792188733))
    table = json.loads(cli("states", "--step", 1, "--horizon", 3, "--no-interrupt", "--json")[1])
    assert table["action_values"][0][1] == "-inf"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("solve --horizon 0", "horizon must be at least 1"),
        ("solve --horizon 2.5", "--horizon"),
        ("solve --horizon 12 --horizon 100_000", "would fit"),
        ("solve --horizon 50,100", "repeat the option"),
        ("solve --horizon 1,000,000", "horizon 1,000,000 is"),
        ("solve --horizon 10^6", "horizon 1,000,000 is"),
        ("solve --exact", "not rational"),
        ("solve --json --csv", "choose one"),
        ("solve --agent-prior 1", "agent_prior"),
        ("solve --discount nan", "discount"),
        ("solve --jobs 0", "jobs"),
        ("solve --save no/such/folder.ctl", "does not exist"),
        ("solve --plot picture.txt", ".png"),
        ("solve --horizen 3", "--horizon"),
        ("states --step 5 --horizon 5", "below the horizon"),
        ("states --exact", "--step"),
        ("states --step 1e5", "would fit"),
    ],
)
def test_bad_input_ends_with_one_line(cli, line, cause):
    status, out, err = cli(*line.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
