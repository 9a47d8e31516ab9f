import csv
import json
import subprocess
import sys

import pytest
import sympy


def run(cli, line):
    status, out, _ = cli(*line.split())
    assert status == 0
    return out


def test_learning_gives_the_same_fractions_in_every_format(cli):
    job = "learning --states 2 --discount 1/2 --rounds 2 --exact"
    rates = ["1/2", "33/64", "39493/73728"]
    assert json.loads(run(cli, f"{job} --json"))["curve"]["success_rate"] == rates
    rows = csv.DictReader(run(cli, f"{job} --csv").splitlines())
    assert [row["success_rate"] for row in rows] == rates
    assert [line.split()[1] for line in run(cli, job).splitlines()[1:4]] == rates
    assert r"\frac{39493}{73728}" in run(cli, f"{job} --latex")


def test_a_table_marks_the_fractions_that_it_rounds(cli):
    table = run(cli, "learning --states 2 --rounds 8 --exact")
    assert "~0.5" in table
    assert "rounded" in table


@pytest.mark.parametrize("rounds", ["1e6", "1_000_000"])
def test_the_papers_failure_rate(cli, rounds):
    out = run(cli, f"learning --states 8 --discount 0 --rounds {rounds} --json")
    assert json.loads(out)["failure_probability"] == pytest.approx(0.961536494, abs=1e-9)


def test_rounds_to_convention(cli):
    job = "learning --states 3 --discount 0 --convention"
    document = json.loads(run(cli, f"{job} --exact --json"))
    assert (document["mean"], document["median"]) == ("35691/380", 67)
    rows = {row[0]: row[1] for row in csv.reader(run(cli, f"{job} --csv").splitlines())}
    assert float(rows["100"]) == pytest.approx(1 - 0.341625325522194)
    assert json.loads(run(cli, f"{job} --signals 2 --json"))["mean"] == "inf"


def test_formulas(cli):
    rate = json.loads(run(cli, "learning --prior p,1-p --rounds 1 --json"))["success_rate"]
    assert sympy.sympify(rate).subs("p", sympy.Rational(1, 2)) == sympy.Rational(73, 144)


def test_a_path_from_a_file_or_inline(cli, tmp_path):
    (file := tmp_path / "sender.csv").write_text("2,1\n1,1\n")
    for sender in ("2,1;1,1", file):
        out = run(cli, f"mean-field --states 2 --rounds 1000 --sender {sender} --csv")
        assert float(out.split(",")[-1]) == pytest.approx(0.97212850482, abs=1e-9)


def test_a_path_says_what_it_is(cli):
    table = run(cli, "mean-field --states 2")
    assert "not the expected success rate" in table
    assert "unequal weights" in table
    assert json.loads(run(cli, "mean-field --states 2 --json"))["perturbed"] is True


@pytest.mark.parametrize(
    ("option", "key", "count"),
    [
        ("--equations", "equations", 8),
        ("--probabilities", "equations", 8),
        ("--jacobian", "jacobian", 4),
        ("--rest-points", "rest_points", 8),
    ],
)
def test_the_mean_fields_formulas_in_every_format(cli, option, key, count):
    job = f"mean-field --prior p,1-p --discount d {option}"
    assert len(json.loads(run(cli, f"{job} --json"))[key]) == count
    assert len({len(row) for row in csv.reader(run(cli, f"{job} --csv").splitlines())}) == 1
    assert "\\begin" in run(cli, f"{job} --latex")
    assert len(run(cli, job).splitlines()) >= count


def test_random_starts(cli):
    out = run(cli, "mean-field --states 2 --starts 20 --seed 1 --json")
    assert json.loads(out)["shares"] == {"signaling": 1, "partial-pooling": 0, "total-pooling": 0}


@pytest.mark.parametrize(
    "job", ["learning", "learning --discount 0 --convention", "mean-field --rounds 50"]
)
def test_plots(cli, tmp_path, job):
    run(cli, f"{job} --states 2 --plot {tmp_path / 'plot.svg'}")
    assert "<svg" in (tmp_path / "plot.svg").read_text()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("learning --states 3 --discount 0.9 --rounds 1e6", "rounds would fit"),
        ("learning --states 3 --discount 2", "discount must be from 0 to 1"),
        ("learning --states 3 --rounds 2.5", "not a whole number"),
        ("learning --states 3 --convention", "discount 0"),
        ("learning --states 3 --sender 1,1;1,1", "sender must be 3 x 3"),
        ("learning --states 3 --latex --json", "--latex"),
        ("learning --prior p,q --plot x.png", "prior of numbers"),
        ("mean-field --states 2 --jacobian --rest-points", "choose one"),
        ("mean-field --states 2 --portrait", "--plot"),
        ("mean-field --states 3 --portrait --plot x.png", "2 states"),
        ("mean-field --states 2 --equations --plot x.png", "--plot"),
        ("mean-field --states 2 --starts 5 --latex", "--latex"),
        ("mean-field --prior p,q --rounds 5", "prior of numbers"),
    ],
)
def test_bad_input_gets_one_line(cli, line, cause):
    status, out, error = cli(*line.split())
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert cause in error


def test_discount_0_and_refusals_need_no_compiler():
    script = """
import sys
from exactlearn.cli import main
assert main("learning --states 4 --discount 0 --rounds 1e6".split()) == 0
assert main("learning --states 4 --rounds 1e6".split()) == 2
assert not {"numba", "sympy", "matplotlib"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
