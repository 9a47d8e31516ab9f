import csv
import json

import pytest

from analysis import RothErev, SignalingGame
from validate import simulate_learning

SMALL = ("simulate", "--rounds=1e2", "--runs=200")


def test_each_cell_is_what_the_library_gives_for_its_seed(cli):
    options = "--states=2", "--prior=1,1,8", "--discount=0,0.9", "--discount=1", "--json"
    cells = json.loads(cli(*SMALL, *options)[1])["cells"]
    assert [(cell["game"]["states"], cell["rule"]["discount"]) for cell in cells] == [
        (states, discount) for states in (2, 3) for discount in ("0", "9/10", "1")
    ]
    game, rule = SignalingGame(prior="1,1,8"), RothErev(0.9)
    result = simulate_learning(game, rule, 100, runs=200, rng=cells[4]["seed"]).to_dict()
    for name in ("success_rate", "failure_probability", "threshold", "curve"):
        assert cells[4][name] == result[name]


def test_the_table_names_the_seed_that_repeats_it(cli):
    options = *SMALL, "--states=3", "--signals=2,3", "--initial-weight=1,0.01"
    table = cli(*options)[1]
    assert table.split()[:5] == ["states", "signals", "discount", "initial", "weight"]
    assert "> 100" in table
    assert cli(*options, "--jobs=1", "--seed", table.split()[-3])[1] == table


def test_csv_holds_the_last_round_or_the_whole_curve(cli):
    options = *SMALL, "--prior=0.25,0.75", "--seed=1", "--csv"
    (last,) = csv.DictReader(cli(*options)[1].splitlines())
    curve = list(csv.DictReader(cli(*options, "--curve")[1].splitlines()))
    assert (last["prior"], curve[0]["rounds"], curve[0]["success_rate"]) == ("1 3", "0", "0.5")
    assert curve[-1].items() <= last.items()
    assert float(last["success_rate_low"]) < float(last["success_rate"])


def test_a_cache_repeats_and_extends_a_sweep(cli, tmp_path):
    options = *SMALL, "--states=2", "--csv", "--cache", tmp_path / "new"
    first = cli(*options)[1]
    assert cli(*options, "--discount=1,0.5")[1].startswith(first)
    assert len(list((tmp_path / "new").iterdir())) == 3  # the seed and two cells


def test_it_draws_a_picture(cli, tmp_path):
    assert cli(*SMALL, "--states=2,3", "--curve", "--plot", tmp_path / "a.png")[0] == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "--states"),
        (("--states=2,x",), "'x' is not a whole number"),
        (("--states=2", "--discount=0.5,2"), "discount must be from 0 to 1"),
        (("--prior=p,1-p",), "symbols"),
        (("--states=2,3", "--sender=1,2;3,4"), "sender must be 3 x 3"),
        (("--states=2,5000",), "states x signals"),
        (("--states=2", "--scheduler="), "needs an address"),
    ],
)
def test_bad_input_is_refused_before_any_cell_runs(cli, options, cause):
    status, printed, error = cli("simulate", "--rounds=1e11", *options)
    assert (status, printed) == (2, "")
    assert cause in error


def test_a_bad_count_in_a_list_names_its_option(cli):
    status, _, error = cli("simulate", "--states", "2", "--signals", "2,x")
    assert status == 2
    assert "'--signals': 'x' is not a whole number" in error
