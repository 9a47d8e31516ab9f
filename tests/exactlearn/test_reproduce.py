"""The smallest reproduction, from the command line to its files, and the rules of agreement."""

import base64
import csv
import json
import math
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactlearn.cli import main
from exactlearn.reproduction import study
from exactlearn.reproduction.findings import OurNumber, finding, fits_rate, rounds_to
from exactlearn.reproduction.parts import PARTS
from validate import Estimate

TINY = study.Scale(
    "tiny",
    td_horizons=(8, 12),
    td_learners=2,
    td_most_vocalizations=60_000,
    learners=3,
    ages=(12_000, 60_000),
    episodes=1000,
    rounds=100,
    runs=400,
    side_runs=10,
    weight_runs=100,
    curve_rounds=1000,
    curve_runs=20,
    most_positions=500,
)


@pytest.fixture(scope="module", autouse=True)
def tiny_for_quick():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(study, "QUICK", TINY)
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reproduction")
    assert main(["reproduce", str(folder), "--quick", "--jobs", "1"]) == 0
    return folder


def read(folder, name):
    with (folder / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def found(folder, part, quantity):
    rows = read(folder, "findings")
    return next(r for r in rows if r["part"] == part and r["quantity"].startswith(quantity))


def test_every_part_has_data_a_picture_and_findings(folder):
    expected = {f"{name}.{suffix}" for name in PARTS for suffix in ("csv", "png")}
    assert {path.name for path in folder.iterdir()} == expected | {"findings.csv", "report.html"}
    assert {row["part"] for row in read(folder, "findings")} == set(PARTS)


def test_differences_have_a_note_and_only_simulations_an_interval(folder):
    for row in read(folder, "findings"):
        assert bool(row["note"]) == (row["agrees"] != "True"), row
        assert bool(row["low"]) == (row["kind"] == "simulated" and bool(row["value"])), row
        if row["low"]:
            assert float(row["low"]) <= float(row["value"]) <= float(row["high"]), row


def test_the_report_holds_every_finding_and_needs_no_other_file(folder):
    links, text = [], []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            links.extend(value for name, value in attributes if name in ("src", "href"))

        def handle_data(self, data):
            text.append(data)

    Reader().feed((folder / "report.html").read_text("utf-8"))
    pictures = [base64.b64encode((folder / f"{name}.png").read_bytes()).decode() for name in PARTS]
    assert links == [f"#{n}" for n in PARTS] + [f"data:image/png;base64,{p}" for p in pictures]
    for row in read(folder, "findings"):
        assert {row["quantity"], row["paper"], row["ours"], row["note"]} - {""} <= set(text)


def test_table_i_solves_horizon_100(folder):
    rows = read(folder, "infomax-table-1")
    assert [int(row["states"]) for row in rows] == [10479, 330231, 9078184, 263606493]
    assert float(rows[-1]["optimal_value"]) == pytest.approx(-48.3533750490964, rel=1e-11)


def test_fig_1_differs_only_in_two_states_and_four_last_digits(folder):
    rows = [row for row in read(folder, "findings") if row["part"] == "infomax-fig-1"]
    assert len(rows) == 28
    assert {row["quantity"] for row in rows if row["agrees"] == "False"} == {
        "action state, step 7",
        "decision state, step 11",
        "P(agent), step 8",
        "P(agent), step 9",
        "reward, step 6",
        "reward, step 11",
    }


@pytest.mark.parametrize(
    ("part", "quantity", "ours", "agrees"),
    [
        ("infomax-fig-2b", "gap to optimal, windowed optimal", "0.38%", "False"),
        ("infomax-fig-2b", "share of optimal, windowed optimal", "98.6%", "False"),
        ("infomax-fig-2c", "steps to 80% accuracy, fewest", "72", ""),
        ("infomax-greedy", "vocalizations", "0", "True"),
        ("signaling-fig-2", "2b: success rate", "2/3", "True"),
        ("signaling-table-1", "8 (1, ..., 8)/36: threshold", "0.986111", "True"),
    ],
)
def test_exact_findings(folder, part, quantity, ours, agrees):
    row = found(folder, part, quantity)
    assert (row["ours"], row["kind"], row["agrees"]) == (ours, "exact", agrees)


def test_table_1_sets_exact_values_beside_their_own_cells(folder):
    rows = read(folder, "signaling-table-1")
    solved = {row["game"]: row for row in rows if row["exact_failure"]}
    assert len(rows) == 55
    assert {row["discount"] for row in solved.values()} == {"0"}
    assert "32 uniform" not in solved
    for game, chance in {"3 uniform": 0.341625325522, "3 (0.1, 0.1, 0.8)": 0.648700387955}.items():
        assert float(solved[game]["exact_failure"]) == pytest.approx(chance)
        # Four standard errors: wrong by chance once in 10,000.
        assert float(solved[game]["failure"]) == pytest.approx(chance, abs=0.095)


def test_times_at_discount_0_are_exact(folder):
    name = "exact_mean_rounds_to_convention"
    exact = {r["signals"]: float(r[name]) for r in read(folder, "signaling-times") if r[name]}
    assert (exact["2"], exact["8"]) == pytest.approx((14, 25494242.7325))


def test_a_higher_share_takes_no_fewer_vocalizations(folder):
    rows = read(folder, "infomax-table-2")
    needed = [float(row["vocalizations"]) for row in rows if row["horizon"] == "12"]
    assert needed == sorted(needed)
    assert needed[0] < needed[-1]


def test_learners_come_close_to_the_optimum(folder):
    last = read(folder, "infomax-fig-2a")[-1]
    assert 0.97 < float(last["share"]) <= 1
    assert 0.85 < float(last["windowed_share"]) < 1.1  # over 4 standard errors from 0.97


def test_a_part_alone_or_resumed_is_the_same_and_the_seed_changes_it(cli, folder, tmp_path):
    def fig_3(*options):
        command = "reproduce", tmp_path, "--quick", "--only", "signaling-fig-3", "--json"
        status, out, _ = cli(*command, "--cache", tmp_path / "cache", *options)
        assert status == 0
        assert {row["part"] for row in json.loads(out)["results"]} == {"signaling-fig-3"}
        return read(tmp_path, "signaling-fig-3")

    assert fig_3("--jobs", 2) == read(folder, "signaling-fig-3")
    written = {path: path.stat().st_mtime_ns for path in (tmp_path / "cache").iterdir()}
    assert fig_3() == read(folder, "signaling-fig-3")
    assert {path: path.stat().st_mtime_ns for path in (tmp_path / "cache").iterdir()} == written
    assert fig_3("--seed", 1) != read(folder, "signaling-fig-3")


def test_bad_input_is_refused_before_any_work(cli, tmp_path):
    status, _, error = cli("reproduce", tmp_path / "new", "--only", "table-9")
    assert (status, (tmp_path / "new").exists()) == (2, False)
    assert "no part 'table-9'; the parts are infomax-table-1" in error
    (tmp_path / "file").write_text("mine")
    status, _, error = cli("reproduce", tmp_path / "file")
    assert (status, (tmp_path / "file").read_text()) == (2, "mine")
    assert "cannot write to the folder" in error


def test_an_exact_number_must_round_to_the_printed_one():
    assert rounds_to(0.45652, "0.457")
    assert rounds_to(-0.69019, "-0.690")
    assert not rounds_to(-0.6908, "-0.690")
    assert not rounds_to(9078184, "1e7")


def test_failure_rates_allow_for_the_papers_own_sampling():
    assert fits_rate(0.974, 1000, 0.963469)
    assert not fits_rate(0.974, 1000, 0.93)
    assert fits_rate(0.1, 1000, Estimate.from_successes(125, 1000))
    assert not fits_rate(0, 1000, Estimate.from_successes(20, 1000))


def test_a_median_has_the_interval_of_the_sign_test():
    assert OurNumber.median(range(1, 11)) == (5, "simulated", 2, 9)
    assert OurNumber.median([1, 2, 3]).text("g") == "2 (0 to not reached)"
    assert finding("", "", OurNumber.median([math.inf] * 9), "g", False).ours == "not reached"


@given(st.lists(st.integers(0, 99) | st.just(math.inf), min_size=1, max_size=30))
def test_a_median_is_within_its_interval_however_many_are_censored(sample):
    median = OurNumber.median(sample)
    assert median.value == sorted(sample)[(len(sample) - 1) // 2]
    assert median.covers(median.value)
