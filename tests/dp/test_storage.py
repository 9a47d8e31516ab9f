import hashlib
import json
import pickle
import zlib
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dp
from tests.dp.plain import PlainContingency, contingencies

DATA = Path(__file__).parent / "data"


@pytest.fixture
def saved(tmp_path):
    dp.solve(dp.Contingency(), 12).save(tmp_path / "saved")
    return tmp_path / "saved"


@settings(max_examples=15)
@given(contingencies(), st.integers(1, 12))
def test_a_saved_controller_comes_back_whole(tmp_path_factory, model, horizon):
    path = tmp_path_factory.mktemp("saved") / "controller"
    controller = dp.solve(model, horizon, exact=model.objective == "accuracy")
    controller.save(path)
    loaded = dp.load(path)
    assert (loaded.model, loaded.value, loaded.exact) == (model, controller.value, controller.exact)
    assert loaded.table(horizon // 2).to_dict() == controller.table(horizon // 2).to_dict()


@pytest.mark.parametrize(
    ("name", "model", "horizon", "kind"),
    [
        ("default", dp.Contingency(), 12, float),
        (
            "exact",
            dp.Contingency(self_steps=2, agent_prior=(2, 1), p_present="1/3", objective="accuracy"),
            9,
            Fraction,
        ),
    ],
)
def test_files_of_format_1_still_open(name, model, horizon, kind):
    controller, plain = dp.load(DATA / f"format-1-{name}.ctl"), PlainContingency(model)
    assert (controller.model, controller.horizon) == (model, horizon)
    assert isinstance(controller.value, kind)
    assert controller.value == pytest.approx(float(plain.value(plain.start, horizon)), rel=1e-13)
    for step in range(horizon):
        states = sorted(plain.reachable(step))
        expected = [plain.preference(state, horizon - step) > 0 for state in states]
        assert controller.probabilities(np.array(states), step).tolist() == expected


@pytest.mark.parametrize("keywords", [{}, {"self_steps": 3, "agent_prior": (2, 1)}])
def test_the_documented_layout_is_enough_to_read_a_file(tmp_path, keywords):
    model, horizon = dp.Contingency(**keywords), 13
    controller, plain = dp.solve(model, horizon), PlainContingency(model)
    controller.save(tmp_path / "saved")
    _, header, rest = (tmp_path / "saved").read_bytes().split(b"\n", 2)
    bits = iter(zlib.decompress(rest[: json.loads(header)["payload_bytes"]]))
    phases = {
        (s_a + f_a, step - s_b - f_b, min(z, plain.turn))
        for step in range(horizon + 1)
        for s_a, f_a, s_b, f_b, z in plain.reachable(step)
    }
    for n_b in range(horizon):
        for s_b in range((n_b if keywords else n_b // 2) + 1):
            for n_a, clock, z in sorted(p for p in phases if p[1] + n_b < horizon):
                row = int.from_bytes(bytes(next(bits) for _ in range(n_a // 8 + 1)), "little")
                assert row >> n_a + 1 == 0
                for s_a in range(n_a + 1):
                    state = s_a, n_a - s_a, s_b, n_b - s_b, z
                    assert row >> s_a & 1 == controller.action(state, horizon - clock - n_b)
    assert next(bits, None) is None


def test_every_truncation_is_named(saved):
    content = saved.read_bytes()
    for size in range(len(content)):
        saved.write_bytes(content[:size])
        with pytest.raises(dp.InputError, match="truncated"):
            dp.load(saved)


def test_every_changed_byte_is_refused(saved):
    content = saved.read_bytes()
    for at in range(len(content)):
        saved.write_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])
        with pytest.raises(dp.InputError):
            dp.load(saved)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda b: b.replace(b'"horizon": 12', b'"horizon": 13'), "edited"),
        (lambda b: b + b"\n", "edited"),
        (lambda b: b.replace(b"controller 1", b"controller 3"), "newer format 3"),
        (lambda b: pickle.dumps(dp.Contingency()), "not a saved controller"),
    ],
)
def test_the_cause_is_named(saved, change, cause):
    saved.write_bytes(change(saved.read_bytes()))
    with pytest.raises(dp.InputError, match=cause):
        dp.load(saved)


@pytest.mark.parametrize("horizon", [b"11", b"13"])
def test_a_policy_of_the_wrong_size_is_refused_despite_its_checksum(saved, horizon):
    body = saved.read_bytes()[:-32].replace(b'"horizon": 12', b'"horizon": ' + horizon)
    saved.write_bytes(body + hashlib.sha256(body).digest())
    with pytest.raises(dp.InputError, match="edited"):
        dp.load(saved)


def test_paths_that_do_not_work_are_named(tmp_path):
    with pytest.raises(dp.InputError, match="cannot read"):
        dp.load(tmp_path / "missing")
    with pytest.raises(dp.InputError, match="cannot write"):
        dp.solve(dp.Contingency(), 2).save(tmp_path / "missing" / "file")
