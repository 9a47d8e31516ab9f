import csv
import json

import pytest
import xlsxwriter

import dp

ROWS = [("vocalize", ""), *(("listen", bit) for bit in (1, 0, 1, 0, 0)), ("vocalize", "x")]
CLEAN = "action,heard\n" + "".join(f"{action},{heard}\n" for action, heard in ROWS)


def records(out):
    return list(csv.DictReader(out.splitlines()))


@pytest.fixture
def detect(cli, tmp_path):
    def run(content, *options):
        (tmp_path / "log.csv").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return cli("detect", tmp_path / "log.csv", "--csv", *options)

    return run


def test_policies_side_by_side(cli, tmp_path):
    model, path = dp.Contingency(), tmp_path / "saved"
    dp.solve(model, 12).save(path)
    policies = {
        "optimal": dp.solve(model, 10),
        "optimal:12": dp.solve(model, 12),
        f"saved:{path}": dp.solve(model, 12),
        "window:6/3": dp.Window(dp.solve(model, 6), 3),
        f"window:{path}/2": dp.Window(dp.solve(model, 12), 2),
        "lookahead:3": dp.Lookahead(model, 3),
        "greedy": dp.Lookahead(model, 1),
        "periodic:4": dp.Periodic(4),
        "random:1/4": dp.Random(0.25),
        "never": dp.Random(0),
    }
    options = [f"--policy={name}" for name in policies]
    rows = records(
        cli("evaluate", "--horizon", 10, "--csv", "--plot", tmp_path / "a.svg", *options)[1]
    )
    expected = {name: dp.evaluate(model, policy, 10).value for name, policy in policies.items()}
    assert {row["policy"]: float(row["value"]) for row in rows} == expected
    assert "periodic:4" in (tmp_path / "a.svg").read_text()


def test_fixed_rates_as_json(cli):
    out = cli("evaluate", "--policy", "periodic:5", "--horizon", 9, "--rates", "0.8,0.2", "--json")[
        1
    ]
    expected = dp.evaluate_at(dp.Contingency(), dp.Periodic(5), 9, (0.8, 0.2)).to_dict()
    assert json.loads(out)["results"] == [{"policy": "periodic:5", "horizon": 9, **expected}]


def test_the_bandit(cli, tmp_path):
    out = cli("bandit", "--horizon", 5, "--exact", "--csv", "--plot", tmp_path / "a.png")[1]
    assert records(out)[0]["value"] == "26/9"
    (row,) = records(cli("bandit", "--rates", "0.3,0.5", "--csv")[1])
    assert float(row["variance"]) == pytest.approx(23.650456467947016)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("evaluate --policy windoe:12/8", "--policy must be"),
        ("evaluate --policy periodic:x", "in --policy periodic:x, 'x' is not a whole number"),
        ("evaluate --policy optimal:12", "Window"),
        ("evaluate --policy saved:nowhere", "cannot read"),
        ("evaluate --policy never --rates 0.5", "rates"),
        ("evaluate --horizon 1e5", "would fit"),
        ("bandit --prior-a 0,1", "prior_a"),
        ("bandit --rates 0.3,0.5 --exact", "do not go with"),
        ("detect nowhere.csv", "cannot read"),
        ("train --starts anywhere", "starts"),
        ("train --horizon 100000", "would fit"),
    ],
)
def test_bad_input_ends_with_one_line(cli, line, cause):
    status, out, err = cli(*line.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_a_recording_is_replayed(detect, tmp_path):
    rows = records(detect(CLEAN, "--plot", tmp_path / "a.png")[1])
    assert [row["heard"] for row in rows] == ["", "1", "0", "1", "0", "0", ""]
    assert (rows[0]["advised"], float(rows[5]["posterior"])) == ("listen", pytest.approx(0.625))
    assert (tmp_path / "a.png").exists()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", "\t"),
        "# as numpy.savetxt writes it\n# "
        + CLEAN.replace("listen", "0.000000000000000000e+00").replace("vocalize", "1.0e+00"),
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "# robot 7\nMonday's session\n\n" + CLEAN.replace("action,heard", " Action , HEARD"),
        CLEAN.replace("\n", ",note\n").replace("listen,1", "\nListen,1.0"),
        CLEAN.replace("listen", "0").replace("vocalize", "1"),
        "".join(json.dumps({"action": a, "heard": h != 0}) + "\n" for a, h in ROWS),
        "step,action,heard\n"
        + "".join(f"{i},{a},{h}\n" for i, (a, h) in [*enumerate(ROWS, 1)][::-1]),
    ],
)
def test_recordings_as_people_save_them(detect, content):
    assert detect(content)[:2] == (0, detect(CLEAN)[1])


def test_a_workbook_with_other_column_names(cli, detect, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "log.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([("did", "sound"), *ROWS]):
            sheet.write_row(number, 0, row)
    assert "'did', 'sound'" in cli("detect", tmp_path / "log.xlsx")[2]
    mapped = "--column", "action=did", "--column", "heard=sound"
    assert cli("detect", tmp_path / "log.xlsx", "--csv", *mapped)[1] == detect(CLEAN)[1]


def test_interleaved_runs_are_kept_apart_and_their_labels_stay_text(detect):
    content = "run,action,heard\n" + "".join(
        f"{run},{a},{h}\n" for a, h in ROWS for run in ("=A1", "b")
    )
    rows, alone = records(detect(content)[1]), records(detect(CLEAN)[1])
    assert rows == [{"run": run, **row} for run in ("'=A1", "b") for row in alone]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("action,heard\nlisten,1\nlisten,\n", [], "line 3: heard is empty"),
        ("action,heard\nlisten,1\nshout,1\n", [], "line 3: action is 'shout'"),
        ("action,heard\n1,\n0,\n0,\n", ["--self-steps=2"], "line 4: heard is empty"),
        ("action,heard\n1,\n1,\n", ["--no-interrupt"], "line 3: it vocalizes before"),
        ("step,action,heard\n0,0,1\n2,0,1\n", [], "line 3: step 1 is missing"),
    ],
)
def test_a_broken_recording_is_refused_with_its_line(detect, content, options, cause):
    status, _, err = detect(content, *options)
    assert (status, cause in err) == (2, True), err


def test_training(cli, tmp_path):
    options = "--horizon", 6, "--vocalizations", "2e3", "--checkpoints", 2, "--csv"
    rows = records(cli("train", *options, "--plot", tmp_path / "a.png")[1])
    assert [round(float(row["share_of_optimal"])) for row in rows] == [0, 1, 1]
    assert rows == records(cli("train", *options)[1])
