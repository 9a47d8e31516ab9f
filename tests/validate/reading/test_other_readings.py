"""Layouts that only the choices give away. Seeded: a right log fails with a chance of 0.01."""

import random

import pytest

from analysis import RothErev
from validate import InputError, check_log


def play(rounds, discount, seed, senders=1):
    """The rounds of one pair of plain learners, who may swap roles at random."""
    rng = random.Random(seed)
    tables = [[[[1.0] * 3 for _ in range(3)] for _ in range(2)] for _ in range(senders)]
    for _ in range(rounds):
        sender, state = rng.randrange(senders), rng.randrange(3)
        sent, heard = tables[sender]
        (signal,) = rng.choices(range(3), sent[state] if any(sent[state]) else None)
        (action,) = rng.choices(range(3), heard[signal] if any(heard[signal]) else None)
        for row, choice in (sent[state], signal), (heard[signal], action):
            row[:] = [discount * weight for weight in row]
            row[choice] += action == state
        yield {"state": state, "signal": signal, "action": action, "side": "LR"[sender]}


def assert_is_asked(log, rule, cause, settled, **options):
    with pytest.raises(InputError, match=f"fails as it was read.*{cause}"):
        check_log(log, rule)
    assert check_log(log, rule, **options).outcome != "failed"
    assert check_log(log, rule, **settled).outcome == "failed"


def swapping(discount):
    return [
        row | {"pair": pair, "round": n}
        for pair in range(20)
        for n, row in enumerate(play(150, discount, pair, senders=2), 1)
    ]


def test_roles_that_swap_at_random_under_an_unknown_name():
    settled = {"columns": {"sender": None}}
    assert_is_asked(swapping(0.8), RothErev(0.8), "side", settled, columns={"sender": "side"})


def test_a_faulty_learner_still_fails_beside_such_a_column():
    assert check_log(swapping(0.3), RothErev(0.9)).outcome == "failed"


def test_subjects_who_go_on_in_the_next_session():
    log = [
        row | {"session": n // 40, "subject": subject, "trial": n % 40 + 1}
        for subject in range(15)
        for n, row in enumerate(play(120, 0.8, subject))
    ]
    log.sort(key=lambda row: row["session"])  # as if each session had subjects of its own
    columns = {"run": "subject", "round": ["session", "trial"]}
    settled = {"columns": {"run": ["subject", "session"]}}
    assert_is_asked(log, RothErev(0.8), "session\\+trial", settled, columns=columns)


def test_a_row_of_zeros_before_a_single_run():
    rows = [{"state": 0, "signal": 0, "action": 0}, *play(80, 0, seed=3)]
    log = [row | {"round": n, "side": "L"} for n, row in enumerate(rows)]
    assert_is_asked(log, RothErev(0), "before play", {"first_round": 0}, first_round=1)
