"""A log gives its clean twin's verdict in any layout, or a question that an option settles."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis import RothErev
from tests.validate.plain_learners import NeverLearns, Plain, logged
from tests.validate.reading.layouts import PLAY, Layout
from validate import InputError, Outcome, check_log
from validate.reading.game_log import read_game_log
from validate.reading.labels import Expected

RULE = RothErev(0.9)


def clean_log(make):
    return pd.DataFrame(logged(make, runs=16, rounds=30)).drop(columns="reward")


def swapping(log):
    """Pairs of runs as one run in which two people take turns to send."""
    who = log.run % 2
    log = log.assign(
        run=log.run // 2, round=2 * log["round"] - 1 + who, sender=who.map("AB".__getitem__)
    )
    return log.sort_values(["run", "round"], ignore_index=True)


def runs_read(source, **options):
    read = read_game_log(source, Expected(), Expected(), **options)
    plays = np.column_stack([read.states, read.signals, read.actions])
    return sorted(run.tolist() for run in np.split(plays, np.flatnonzero(read.rounds == 0)[1:]))


def check_layout(log, seed, folder):
    """The file and the arguments with which it gave exactly the runs of `log`."""
    layout = Layout(rng := np.random.default_rng(seed))
    source = layout.write(swapping(log) if rng.random() < 0.3 else log, folder)
    options = layout.options
    try:
        runs = runs_read(source, **options)
    except InputError as error:
        refusal, options = str(error), options | {"columns": layout.columns}
        runs = runs_read(source, **options)
    else:
        refusal = None
    assert refusal is None or (layout.may_ask and "--column" in refusal), (refusal, layout.steps)
    expected = sorted(run[PLAY].to_numpy().tolist() for _, run in log.groupby("run"))
    assert runs == expected, layout.steps
    return source, options


@pytest.mark.parametrize("make", [Plain, NeverLearns])
def test_a_layout_never_changes_the_verdict(tmp_path_factory, make):
    log = clean_log(make)
    clean = check_log(log, RULE)
    assert (clean.outcome is Outcome.FAILED) == (make is NeverLearns)

    @settings(max_examples=60)
    @given(st.integers(0, 2**32))
    def same_verdict(seed):
        source, options = check_layout(log, seed, tmp_path_factory.mktemp("layout"))
        verdict = check_log(source, RULE, **options)
        assert verdict.outcome is clean.outcome
        assert verdict.fit.log_likelihood == pytest.approx(clean.fit.log_likelihood)

    same_verdict()
