"""Each kind of layout on its own: what is read, what the report says, and what is asked."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

from analysis import RothErev
from tests.validate.plain_learners import Plain, logged
from tests.validate.reading.layouts import PLAY
from tests.validate.reading.test_layouts import runs_read, swapping
from validate import InputError, Outcome, check_log, read_recordings

RULE = RothErev(0.9)
LOG = pd.DataFrame(logged(runs=8, rounds=30)).drop(columns="reward")
RUNS = sorted(run[PLAY].to_numpy().tolist() for _, run in LOG.groupby("run"))
BARE, WON = LOG[PLAY], LOG.state == LOG.action
HALF, HALF_ROUND = (LOG["round"] - 1) // 15 + 1, (LOG["round"] - 1) % 15 + 1


def with_round_0(signal, action):
    first = LOG[LOG["round"] == 1].assign(round=0, signal=signal, action=action)
    return pd.concat([first, LOG]).sort_values(["run", "round"])


def otree(log, swaps=False):
    """The export of one app, in which `id_in_group` and `role` follow each other."""
    players = []
    for person in (0, 1):
        place = (person + (log["round"] - 1) * swaps) % 2
        columns = {
            "participant.code": "p" + (2 * log.run + person).astype(str),
            "participant.label": None,
            "player.id_in_group": place + 1,
            "player.role": place.map({0: "Sender", 1: "Receiver"}),
            "group.id_in_subsession": log.run % 2 + 1,
            **{f"group.{name}": log[name] for name in PLAY},
            "subsession.round_number": log["round"],
            "session.code": "s" + (log.run // 2).astype(str),
        }
        players.append(pd.DataFrame(columns))
    return pd.concat(players).sort_values(
        ["session.code", "subsession.round_number"], kind="stable"
    )


def wide(export):
    fixed = [heading for heading in export if heading.startswith(("participant", "session"))]
    table = export.fillna("").set_index([*fixed, export["subsession.round_number"].rename("n")])
    table = table.unstack()
    return table.set_axis([f"game.{n}.{field}" for field, n in table], axis=1).reset_index()


READ = {
    "oTree": (otree(LOG), "run from 'session.code' and 'group.id_in_subsession'"),
    "oTree, swapping": (otree(swapping(LOG), True), "sender from 'player.role'"),
    "oTree, wide": (wide(otree(swapping(LOG), True)), "joined 480 rows"),
    "partners' copies": (otree(LOG).drop(columns="group.id_in_subsession"), "repeat another run"),
    "two rows, no counter": (LOG.drop(columns="round").loc[LOG.index.repeat(2)], "joined 480"),
    "a treatment group": (
        LOG.rename(columns={"run": "subject"}).assign(group=LOG.run % 2),
        "8 runs",
    ),
    "later sessions": (LOG.assign(session=HALF), "8 runs"),
    "a label on the first row": (LOG.assign(run=LOG.run.where(LOG["round"] == 1)), "cells below"),
    "NetLogo's zeros": (with_round_0(0, 0).rename(columns={"round": "[step]"}), "before play"),
    "placeholders": (with_round_0(-1, -1), "8 rows from before play"),
    "other placeholders": (with_round_0("init", "init"), "8 rows from before play"),
    "subtotals": (pd.concat([LOG, pd.DataFrame({"run": [3], "round": "Sum"})]), "1 row of totals"),
    "a footnote": (pd.concat([LOG, pd.DataFrame({"run": ["by J."]})]), "with no round in it"),
    "settings first": ([{"seed": 1}, *LOG.drop(columns="round").to_dict("records")], "1 row with"),
    "one placeholder": (with_round_0(-1, 0), "8 rows from before play"),
    "episodes of a round": (
        LOG.rename(columns={"run": "seed", "round": "episode"})[::-1],
        "'episode'",
    ),
    "two rows, row numbers": (LOG.loc[LOG.index.repeat(2)].assign(round=range(480)), "joined 480"),
    "points": (LOG.assign(reward=10 * WON), "10 as success (1) and 0 as failure (0)"),
    "penalties": (LOG.assign(reward=2 * WON - 1), "1 as success (1) and -1 as failure (0)"),
    "a schedule": (LOG.assign(picture=LOG.state.map("abc".__getitem__)).drop(columns="round"), "8"),
}


@pytest.mark.parametrize("name", READ)
def test_layouts_that_are_read_and_reported(name):
    log, note = READ[name]
    assert runs_read(log) == RUNS
    assert note in check_log(log, RULE).data


ASKED = {
    "names in stretches": (BARE.assign(name=LOG.run.map("abcdefgh".__getitem__)), "run=name"),
    "names on first rows": (BARE.assign(name=LOG.run.where(LOG["round"] == 1)), "run=name"),
    "row numbers as rounds": (BARE.assign(round=LOG.index, who=LOG.run), "run=who"),
    "a swept parameter": (LOG.assign(run=LOG.run % 4, rate=LOG.run // 4), "run=run+rate"),
    "trials are runs": (LOG.rename(columns={"run": "trial", "round": "step"}), "run=trial"),
    "blocks": (LOG.assign(block=HALF, round=HALF_ROUND), "round=block+round"),
    "sessions": (LOG.assign(session=HALF, round=HALF_ROUND), "round=session+round"),
    "a run that goes on": (LOG.assign(subject=LOG.run, run=HALF), "run=subject"),
    "run counts rounds": (BARE.assign(Try=LOG.run, Run=LOG["round"]), "round=Run --column run=Try"),
    "an unknown order": (LOG.rename(columns={"round": "t"}).iloc[::-1], "round=t"),
    "unknown turns": (swapping(LOG).rename(columns={"sender": "who"}), "sender=who"),
    "people in turn": (swapping(LOG).rename(columns={"sender": "Subj"}), "sender=Subj"),
}


@pytest.mark.parametrize("name", ASKED)
def test_a_question_offers_the_option_that_settles_it(name, cli, tmp_path):
    log, answer = ASKED[name]
    log.to_csv(path := tmp_path / "log.csv", index=False)
    status, _, question = cli("check", path)
    assert status == 2
    assert f"--column {answer}" in question
    pairs = (word.split("=") for word in shlex.split(answer) if "=" in word)
    assert runs_read(path, columns=dict(pairs)) == RUNS


def changed(row, **cells):
    log = LOG.astype(object)
    log.loc[row, list(cells)] = list(cells.values())
    return log


@pytest.mark.parametrize(
    ("log", "message"),
    [
        (BARE.assign(t=LOG["round"]), "'t' seems to be a count that starts again"),
        (BARE.assign(score=WON.groupby(LOG.run).cumsum()), "'score' seems to be a count"),
        (BARE[:30].assign(Run=range(30)), "'Run' changes with every row"),
        (BARE[:30].assign(RunId=range(30), Step=40), "'RunId' changes within a run"),
        (BARE.assign(episode=LOG.run, step=LOG.index), "'episode' seems to split"),
        (changed(5, run="O").drop(columns="round"), "row 5: run 'O' has only this row"),
        (changed(239, action="NA"), r"row 239: action is missing \('NA'\)"),
        (changed(5, signal="None"), r"row 5: signal is missing \('None'\).*--signals"),
        (changed(5, signal=7), "row 5: signal '7' occurs in only 1 round.*--signals 4"),
        (changed(5, state=7, action=7), "row 5: state '7' occurs in only 1 round.*--states 4"),
        (changed([5, 6, 7], action="late"), "row 5: action 'late' never occurs as a state"),
        (changed(5, round="six"), "row 5: round must be a whole number, not 'six'"),
        (pd.concat([LOG, changed(5, signal=7)[5:6]]), "the rows of that round disagree"),
        (with_round_0(0, 0), "--first-round 1.*--first-round 0"),
        (LOG.assign(sender=LOG["round"] % 3), "row 2: sender '0' is a third sender"),
        (LOG.assign(partner=HALF), "'partner' changes within a run"),
        (otree(LOG).assign(subject=lambda t: np.arange(len(t)) % 6), "matched anew"),
        (LOG.assign(reward=1 - WON), "contradicts"),
        (LOG.assign(reward=WON + LOG.state / 4), "must pay alike.*--column reward="),
    ],
)
def test_refusals(log, message):
    with pytest.raises(InputError, match=message):
        check_log(log, RULE)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"run": "dyad"}, "no column 'dyad'"),
        ({"noise": "run"}, "'noise' is no column to map"),
        ({"run": "state"}, "cannot serve twice"),
        ({"state": None}, "state must be one column"),
        ({"round": "run+round", "run": None, "sender": "x"}, "no column 'x'"),
    ],
)
def test_bad_columns(columns, message):
    with pytest.raises(InputError, match=message):
        check_log(LOG, RULE, columns=columns)


def test_options_that_confirm():
    assert "4 signals (0, 1, 2, 7)" in check_log(changed(5, signal=7), RULE, signals=4).data
    assert "(0, 1, 2, None)" in check_log(changed(5, signal="None"), RULE, signals=4).data
    assert runs_read(with_round_0(0, 0), first_round=1) == RUNS
    assert check_log(with_round_0(0, 0), RULE, first_round=0).data.startswith("248 rounds")
    assert runs_read(LOG.assign(side=LOG["round"] % 2), columns={"sender": None}) == RUNS
    assert runs_read(LOG.assign(reward=LOG.index), columns={"reward": None}) == RUNS
    assert len(runs_read(LOG.drop(columns="round"), columns={"run": None})) == 1


def test_records_of_settings_above_a_single_run():
    records = [{"seed": 1}, {"rate": 2}, *BARE[:30].to_dict("records")]
    assert runs_read(records) == [BARE[:30].to_numpy().tolist()]


def test_minus_one_is_a_label_where_it_is_used_as_one():
    log = pd.DataFrame(logged(runs=4, states=2, signals=2)).drop(columns="reward")
    signed = log.assign(**(2 * log[PLAY] - 1), run=log.run % 2, session=log.run // 2)
    assert runs_read(signed) == runs_read(log)


def test_rounds_without_feedback(cli, tmp_path):
    log = LOG.assign(round=LOG["round"] + 2 * (LOG["round"] > 10))
    missed = pd.DataFrame({"run": [0], "round": 11, "state": 1, "signal": 2, "action": "timeout"})
    pd.concat([log, missed]).to_csv(path := tmp_path / "log.csv", index=False)
    assert "give --skip-missing" in cli("check", path)[2]
    assert runs_read(path, skip_missing=True) == RUNS
    report = " ".join(cli("check", path, "--skip-missing")[1].split())
    assert re.search("15 missing rounds to have had no feedback; left out 1 incomplete", report)


def test_where_and_several_files(cli, tmp_path):
    log = LOG.assign(round=LOG.index, arm=np.where(LOG.run % 2, "Control", "test"))
    assert runs_read(log, where={"arm": "control", "run": [1, 2, 3]}) == runs_read(
        LOG[LOG.run.isin([1, 3])]
    )
    for run, rows in LOG.groupby("run"):
        rows[PLAY].to_csv(tmp_path / f"{run}.csv", index=False)
    assert runs_read(tmp_path) == RUNS
    files = sorted(tmp_path.iterdir())[:3]
    report = cli("check", *files, "--where", "file=0.csv", "--where", "file=2.csv")[1]
    assert "60 rounds in 2 runs" in report
    assert "left out 30 rows whose 'file' is not '0.csv' or '2.csv'" in " ".join(report.split())
    assert "it has (0.csv, 1.csv, 2.csv)" in cli("check", *files, "--where", "file=3")[2]
    assert "no column 'arm'" in cli("check", *files, "--where", "arm=3")[2]


def test_starting_weights_are_matched_to_the_log_by_label(cli, tmp_path):
    class Biased(Plain):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.rows[0][0] = 30.0

    states, signals = ["red", "blue"], ["kiki", "bouba"]
    log = pd.DataFrame(logged(Biased, runs=40, rounds=10, states=2, signals=2))
    for name, labels in zip(PLAY, (states, signals, states), strict=True):
        log[name] = log[name].map(labels.__getitem__)
    start = np.array([[30, 1], [1, 1]])
    sender, receiver = pd.DataFrame(start, states, signals), pd.DataFrame(start, signals, states)
    assert check_log(log, RothErev(0.9, sender=start, receiver=start)).outcome is Outcome.FAILED
    verdict = check_log(log, RothErev(0.9, sender=sender, receiver=receiver.sort_index()))
    assert verdict.outcome is not Outcome.FAILED
    assert check_log(log, verdict.fit.rule).outcome is not Outcome.FAILED
    for name, table in {"log": log, "sender": sender, "receiver": receiver}.items():
        table.to_csv(tmp_path / name)
    options = (f"--{name}={tmp_path / name}" for name in ("sender", "receiver"))
    assert cli("check", tmp_path / "log", "--discount=0.9", *options)[1] == f"{verdict}\n"
    with pytest.raises(InputError, match=r"no signal 'kiki', only \(Kiki, bouba\)"):
        check_log(log, RothErev(sender=sender.rename(columns={"kiki": "Kiki"})))


STEPS = pd.DataFrame({"action": [1, 0, 0, 0] * 2, "heard": [0, 1, 1, 0, 0, 0, 0, 1]})
INFANTS = STEPS.assign(subject=["Ann"] * 4 + ["Bo"] * 4, trial=[1, 2, 3, 4] * 2)


@pytest.mark.parametrize(
    "table",
    [
        INFANTS,
        INFANTS.iloc[::-1],
        INFANTS.drop(columns="trial"),
        pd.concat([INFANTS, pd.DataFrame({"subject": ["Total"], "heard": 3})]),
        pd.concat([INFANTS, pd.DataFrame({"subject": ["Ann", "Bo", "Bo"], "trial": [0, 0, 5]})]),
    ],
)
def test_recordings_keep_their_subjects_apart(table):
    recordings = read_recordings(table)
    assert [(each.run, each.heard.tolist()) for each in recordings] == [
        ("Ann", [-1, 1, 1, 0]),
        ("Bo", [-1, 0, 0, 1]),
    ]
    assert "run from 'subject'" in recordings.notes[0]


def test_recordings_are_not_joined_in_silence(cli, tmp_path):
    with pytest.raises(InputError, match="--column run=name"):
        read_recordings(INFANTS.drop(columns="trial").rename(columns={"subject": "name"}))
    with pytest.raises(InputError, match="step 1 is also on row 0"):
        read_recordings(pd.concat([INFANTS[:4]] * 2).drop(columns="subject"))
    path = tmp_path / "joined.csv"
    path.write_text(STEPS[:4].to_csv(index=False) + STEPS[4:].to_csv(index=False))
    assert "--column run=part" in cli("detect", path)[2]
    status, out, err = cli("detect", path, "--column", "run=part", "--where", "part=2", "--csv")
    assert (status, len(out.splitlines())) == (0, 5)
    assert err == "note: left out 4 rows whose 'part' is not '2'\n"
