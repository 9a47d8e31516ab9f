import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dp
from exactlearn_core import limits


@pytest.mark.skipif(sys.platform != "linux", reason="containers' limits are Linux's")
@pytest.mark.parametrize(
    ("membership", "folder", "names", "unlimited"),
    [
        ("0::/pod/job", "", ("memory.max", "memory.current", ""), "max"),
        (
            "4:memory:/pod/job\n3:cpu:/",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
            2**63 - 4096,
        ),
    ],
)
def test_a_containers_limit_counts(monkeypatch, tmp_path, membership, folder, names, unlimited):
    for group, limit in (("pod", 9000), ("pod/job", unlimited)):
        (path := tmp_path / folder / group).mkdir(parents=True)
        (path / names[0]).write_text(f"{limit}\n")
        (path / names[1]).write_text("5000\n")
        (path / "memory.stat").write_text(
            f"anon 1000\nshmem 300\n{names[2]}inactive_file 700\n{names[2]}active_file 3000\n"
        )
    (tmp_path / "membership").write_text(membership)
    monkeypatch.setattr(limits, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(limits, "_CGROUPS", tmp_path)
    assert limits.available_memory() == 9000 - 5000 + 700 + 3000


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("8GB", 8e9),
        (" 1.5 g ", 1.5e9),
        ("500MiB", 500 * 2**20),
        ("4Gi", 2**32),
        ("4e9", 4e9),
        ("900TB", 9e14),
        ("1MB", limits.ALWAYS_FITS),
        ("", 9e8),
    ],
)
def test_the_users_limit_takes_the_place_of_ours(monkeypatch, text, size):
    monkeypatch.setattr(limits, "available_memory", lambda: 10**9)
    monkeypatch.setenv("EXACTLEARN_MEMORY", text)
    assert limits.memory_budget() == size
    with pytest.raises(dp.TooLargeError, match="EXACTLEARN_MEMORY"):
        limits.require_memory("a job", size + 1, "shrink it")
    with pytest.raises(dp.TooLargeError, match=r"EXACTLEARN_MEMORY.*n 1 would fit"):
        limits.require_memory_at("a job", "n", 2, lambda n: n * size)


@pytest.mark.parametrize("text", ["8", "0GB", "-1GB", "1,5GB", "lots", "50%", "nan", "1e999"])
def test_an_unclear_limit_is_refused(monkeypatch, text):
    monkeypatch.setenv("EXACTLEARN_MEMORY", text)
    with pytest.raises(dp.InputError, match="EXACTLEARN_MEMORY must be a size"):
        limits.memory_budget()


def test_a_solve_keeps_to_the_users_limit(monkeypatch):
    monkeypatch.setenv("EXACTLEARN_MEMORY", "50MB")
    with pytest.raises(dp.TooLargeError, match="50 MB"):
        dp.solve(dp.Contingency(), 400)


@given(st.integers(0, 10**5), st.integers(1, 500))
def test_the_largest_fitting_job_is_found(limit, wanted):
    expected = max(n for n in range(wanted + 1) if n * n <= limit)
    assert limits.largest_fitting(lambda n: n * n, limit, wanted) == expected
