"""Seeded. With right code, a seed fails with probability at most 0.01."""

import csv

import pytest

import dp
from dp.solvers.counts import job
from validate.control import episodes, worlds
from validate.learning import crosscheck


def test_everything_agrees(cli):
    status, out, _ = cli("validate", "--csv")
    rows = list(csv.DictReader(out.splitlines()))
    assert (status, {row["agrees"] for row in rows}) == (0, {"True"})
    assert len(rows) > 75


def solver_discounts(patch):
    right = job._TERMS[dp.Contingency]
    patch.setitem(job._TERMS, dp.Contingency, lambda *a: wrong(right(*a)))

    def wrong(terms):
        return terms._replace(discount=0.999) if isinstance(terms.discount, float) else terms


def simulator_is_overconfident(patch):
    right = worlds.ContingencyWorld.rules
    patch.setattr(
        worlds.ContingencyWorld, "rules", lambda *a: right(*a)._replace(logs=1.05 * right(*a).logs)
    )


def simulator_draws_skewed_rates(patch):
    right = episodes.draw_worlds

    def wrong(*arguments):
        worlds = right(*arguments)
        return worlds._replace(rates=worlds.rates**1.1)

    patch.setattr(episodes, "draw_worlds", wrong)


@pytest.mark.parametrize(
    "plant", [solver_discounts, simulator_is_overconfident, simulator_draws_skewed_rates]
)
def test_a_planted_fault_fails_it(cli, monkeypatch, plant):
    monkeypatch.setattr(crosscheck, "compare_learning", lambda **_: ())  # its faults have own tests
    plant(monkeypatch)
    status, out, _ = cli("validate")
    assert (status, " NO\n" in out) == (1, True)
