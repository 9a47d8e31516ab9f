"""`exactlearn detect` on time-stamped recordings, and its default adviser."""

import csv
import json

import pandas as pd
import pytest

import dp
import validate
from benchmarks.shift_rates import visit
from tests.validate.utterances.files import VISIT, elan, table


@pytest.fixture
def path(tmp_path):
    pd.DataFrame(visit(1, 90, 0.7)).to_csv(tmp_path / "visit.csv", index=False)
    return tmp_path / "visit.csv"


def test_every_output_has_the_shift_test_beside_the_posterior(cli, path, tmp_path):
    model, recording = (
        dp.Contingency(agent_steps=4),
        validate.read_utterances(path, "CHI", step=0.5),
    )
    test = validate.shift_test(model, recording)
    posterior = dp.replay(model, dp.Random(0), recording.actions, recording.heard).posterior
    line = "detect", path, "--speaker", "CHI", "--step", 0.5, "--response", 2

    summary = cli(*line, "--plot", tmp_path / "plot.svg")[1]
    assert (
        f"posterior        {posterior[-1]:.6g}\nshift test       p = {test.p_value:.3g}" in summary
    )
    assert "others           MOT\n" in summary
    picture = (tmp_path / "plot.svg").read_text()
    assert all(f"<!-- {text} -->" in picture for text in ("CHI", "MOT", "seconds"))
    assert f"Shift test: p = {test.p_value:.2g}" in picture

    document = json.loads(cli(*line, "--json")[1])
    (result,) = document["results"]
    assert (document["policy"], result["others"]) == ("window:15/10", ["MOT"])
    assert (result["shift_test"], result["posterior"]) == (test.to_dict(), posterior.tolist())

    _, out, err = cli(*line, "--csv")
    rows = list(csv.DictReader(out.splitlines()))
    assert [float(row["posterior"]) for row in rows] == posterior.tolist()
    assert (rows[3]["seconds"], rows[3]["step"]) == ("1.5", "3")
    assert f"p = {test.p_value:.3g}" in err


def test_a_short_recording_keeps_its_posterior_beside_a_long_one(cli, path, tmp_path):
    (short := tmp_path / "short.eaf").write_text(elan(VISIT))
    line = "detect", short, path, "--speaker", "CHI"
    first, second = cli(*line, "--plot", tmp_path / "plot.png")[1].split("\n\n")
    assert "too short for the shift test" in first
    assert "p = " in second
    results = json.loads(cli(*line, "--json")[1])["results"]
    assert [result["shift_test"] is None for result in results] == [True, False]


@pytest.mark.parametrize("content", [elan(VISIT), table("speaker,start,end")], ids=["elan", "csv"])
def test_without_a_speaker_those_found_are_listed(cli, tmp_path, content):
    (tmp_path / "visit").write_text(content)
    status, _, err = cli("detect", tmp_path / "visit")
    assert status == 2
    assert "--speaker" in err
    assert "CHI, MOT, FAT" in err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--step 0.3 --response 2", "no multiple of --step 0.3; take 1.8 or 2.1"),
        ("--step 0.01 --response 2", "may have 100; take a --step of at least 0.02"),
        ("--response 2 --agent-steps 3", "choose one of --response and --agent-steps"),
        ("--response soon", "must be a finite number"),
    ],
)
def test_timings_that_do_not_fit(cli, path, options, cause):
    status, _, err = cli("detect", path, "--speaker", "CHI", *options.split())
    assert status == 2
    assert cause in err


def test_the_default_adviser_follows_the_models_timings(cli, tmp_path):
    (tmp_path / "log.csv").write_text("action,heard\n" + "listen,0\n" * 80)
    line = "detect", tmp_path / "log.csv", "--self-steps", 5, "--agent-steps", 15, "--json"
    document = json.loads(cli(*line)[1])
    assert document["policy"] == "window:60/40"
    # Once its 8 events are all silence, the window of the default model never advises it again.
    assert not any(
        json.loads(cli(*line, "--policy", "window:12/8")[1])["results"][0]["advised"][8:]
    )
    assert all(document["results"][0]["advised"][8:])
