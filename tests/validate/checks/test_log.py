import csv
import io
import json

import pandas as pd
import pytest
import xlsxwriter

from analysis import RothErev, SignalingGame
from exactlearn.cli import main
from tests.validate.plain_learners import EveryRow, NeverLearns, Plain, Switches, logged
from validate import InputError, Outcome, check_log

RULE = RothErev(0.9)
FRAME = pd.DataFrame(logged())
TEXT = FRAME.to_csv(index=False, lineterminator="\n")


@pytest.fixture(scope="module")
def clean():
    return check_log(FRAME, RULE)


@pytest.fixture
def saved(tmp_path):
    def save(content):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path = tmp_path / "games.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def relabelled(states, signals, frame=FRAME):
    names = {"state": states, "signal": signals, "action": states}
    return frame.assign(**{c: [labels[i] for i in frame[c]] for c, labels in names.items()})


def workbook():
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for i, cells in enumerate([["Pilot"], [], FRAME.columns, *FRAME.to_numpy().tolist()]):
            sheet.write_row(i, 0, cells)
    return content.getvalue()


def test_a_correct_log_passes(clean):
    assert clean.outcome is Outcome.PASSED
    assert (
        clean.data == "2,000 rounds in 40 runs; assumed 3 states (0, 1, 2) and 3 signals (0, 1, 2)"
    )
    assert check_log(FRAME, clean.fit.rule)


SAME = {
    "tabs": TEXT.replace(",", "\t"),
    "semicolons, BOM, CRLF": TEXT.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": TEXT.replace(",", "\t").encode("utf-16"),
    "workbook": workbook(),
    "JSON Lines": FRAME.to_json(orient="records", lines=True),
    "title, comments, empty rows": "Pilot 3\n# seed 1\n\n" + TEXT.replace("\n7,", "\n,,,,,\n7,"),
    "extra columns, other case": FRAME.assign(note="a, b").rename(
        columns=lambda c: f" {c.upper()}"
    ),
    "words": relabelled(["blue", "NA", "red"], ["=1+1", "Bouba", "Kiki"]),
    "numbers from 1": relabelled([1, 2, 3], [8, 9, 10]),
    "floats in one column": FRAME.astype({"action": float}),
    "true and false": FRAME.astype({"reward": bool}),
    "interleaved": FRAME.sort_values(["round", "run"]).drop(columns=["round", "reward"]),
    "shuffled": FRAME.sample(frac=1, random_state=1),
    "rounds from 0": FRAME.assign(round=FRAME["round"] - 1),
    "one counter for all runs": FRAME.assign(round=FRAME.index),
}


@pytest.mark.parametrize("name", SAME)
def test_awkward_files_give_the_clean_result(saved, clean, name):
    verdict = check_log(saved(SAME[name]), RULE)
    assert verdict.to_dict() | {"data": ""} == clean.to_dict() | {"data": ""}


class InTurn(Switches):
    """After a miss, it leans to the next option."""

    def learn(self, situation, choice, payoff):
        super().learn(situation, choice, payoff)
        if not payoff:
            self.rows[situation] = [1 + 3 * (i == (choice + 1) % 5) for i in range(5)]


@pytest.mark.parametrize(
    ("make", "discount", "test"),
    [(InTurn, 0, "rotation"), (EveryRow, 0.9, "calibration"), (NeverLearns, 1, "least likely")],
)
def test_the_order_of_the_labels_changes_nothing(make, discount, test):
    frame, rule = pd.DataFrame(logged(make, states=5, signals=5)), RothErev(discount)
    plain, worded = check_log(frame, rule), check_log(relabelled("daceb", "xzwvy", frame), rule)
    expected, found = (
        {(each.test, each.player): each.p_value for each in verdict.departures}
        for verdict in (plain, worded)
    )
    assert 0 < expected[test, "sender"] < 0.01
    assert found == pytest.approx(expected, rel=1e-6, abs=0)
    assert worded.p_value == pytest.approx(plain.p_value, rel=1e-6, abs=0)
    assert worded.fit.log_likelihood == pytest.approx(plain.fit.log_likelihood)


def test_own_column_names(saved, clean, cli):
    own = {"state": "target", "signal": "word", "action": "guess", "run": "dyad"}
    path = saved(FRAME.rename(columns=own))
    assert repr(check_log(path, RULE, columns=own)) == repr(clean)
    options = [f"--column={name}={theirs}" for name, theirs in own.items()]
    assert cli("check", path, "--discount", 0.9, *options)[:2] == (0, f"{clean}\n")
    status, _, error = cli("check", path)
    assert status == 2
    assert "'dyad', 'round', 'target', 'word', 'guess', 'reward'" in error
    assert "NAME=YOURS" in cli("check", path, "--column", "target")[2]


def test_a_signal_that_never_occurs(saved, cli):
    path = saved(relabelled("abc", "xyz", pd.DataFrame(logged(Plain, runs=100, rounds=3))))
    verdict = check_log(path, RULE, signals=4)
    assert "4 signals (x, y, z, <unseen>)" in verdict.data
    assert verdict.outcome is Outcome.FAILED
    assert repr(check_log(path, RULE, SignalingGame(3, signals=4))) == repr(verdict)
    assert cli("check", path, "--discount=0.9", "--signals=4")[:2] == (1, f"{verdict}\n")


def changed(row, **cells):
    frame = FRAME.astype(object)
    frame.loc[row, list(cells)] = list(cells.values())
    return frame


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (FRAME.drop(index=56), "line 58: round 7 of run '1' is missing before round 8"),
        (FRAME.drop(index=50), "line 52: round 1 of run '1' is missing"),
        (FRAME[FRAME["round"] > 10], "line 2: round 1 of run '0' is missing before round 11"),
        (FRAME.drop(columns="run"), "line 52: round 1 is also on line 2.*--column run=NAME"),
        (changed(5, signal=""), "line 7: signal is empty"),
        (changed(5, round=""), "line 7: round is empty"),
        (changed(5, round=5.5), "line 7: round must be a whole number"),
        (changed(5, state=0, action=1, reward=1), "line 7: reward 1 contradicts state '0'"),
        (changed(5, reward=-1), "line 7: reward is '-1'"),
        (changed(50, signal="01"), "line 52: '01' and '1' both occur"),
        (changed(50, signal="1."), r"line 52: '1' and '1\.' both occur"),
        (changed(0, run="n/a")[:50], r"line 2: run is missing \('n/a'\)"),
        (changed(0, run="O")[:50], "line 3: round 1 of run '0' is missing"),
        (relabelled("abc", "xXy"), "'X' and 'x' both occur"),
        (FRAME.assign(action="go" + FRAME["action"].astype(str)), "no action .* label of a state"),
        (FRAME.assign(state=1, action=1), "only one state"),
    ],
)
def test_refusals(saved, frame, message):
    with pytest.raises(InputError, match=message):
        check_log(saved(frame), RULE)


def test_sizes_must_fit_the_log():
    assert check_log(relabelled("abc", "xXy"), RULE, signals=3)
    with pytest.raises(InputError, match=r"has 3 signals \(0, 1, 2\), not 2"):
        check_log(FRAME, RULE, signals=2)
    with pytest.raises(InputError, match="or agree with"):
        check_log(FRAME, RULE, SignalingGame(3), signals=4)
    with pytest.raises(InputError, match="cannot be matched to the starting weights"):
        check_log(relabelled("abc", "xyz"), RothErev(sender=[[1] * 4] * 3), signals=4)


def test_an_impossible_choice_is_placed_on_its_line(saved):
    path = saved("round,state,signal,action\n2,a,y,b\n1,a,x,a\n")
    verdict = check_log(path, RothErev(0))
    assert verdict.p_value == 0
    assert "first at line 2: signal 'y' for state 'a'" in verdict.departures[0].description


def test_the_command_prints_json_and_csv(saved, cli):
    path = saved(relabelled(["=a", "=b", "=c"], ["=x", "=y", "=z"], pd.DataFrame(logged(Switches))))
    status, printed, _ = cli("check", path, "--discount", 0, "--json")
    document = json.loads(printed)
    assert (status, document["outcome"], document["fit"]["discount"]) == (1, "failed", 0)
    assert "Win-Stay/Lose-Switch" in document["likely_fault"]
    rows = list(csv.reader(io.StringIO(cli("check", path, "--discount", 0, "--csv")[1])))
    assert rows[0] == list(document["departures"][0])
    assert len(rows) == len(document["departures"]) + 1
    assert not any(cell.startswith("=") for row in rows for cell in row)


def test_labels_that_the_output_cannot_encode(saved, monkeypatch):
    monkeypatch.setattr("sys.stdout", output := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["check", str(saved(relabelled("abc", "キブマ"))), "--discount=0.9"]) == 0
    output.seek(0)
    assert "\\u30ad" in output.read()


def test_an_inconclusive_log_does_not_exit_as_a_pass(saved, cli):
    status, printed, _ = cli("check", saved(FRAME[:12]), "--discount", 0.9)
    assert status == 1
    assert printed.startswith("inconclusive")
