import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactlearn_core import limits


@pytest.mark.skipif(sys.platform != "linux", reason="containers' limits are Linux's")
@pytest.mark.parametrize(
    ("membership", "folder", "names", "unlimited"),
    [
        ("0::/pod/job", "", ("memory.max", "memory.current", "inactive_file"), "max"),
        (
            "4:memory:/pod/job\n3:cpu:/",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
            2**63 - 4096,
        ),
    ],
)
def test_a_containers_limit_counts(monkeypatch, tmp_path, membership, folder, names, unlimited):
    for group, limit in (("pod", 9000), ("pod/job", unlimited)):
        (path := tmp_path / folder / group).mkdir(parents=True)
        (path / names[0]).write_text(f"{limit}\n")
        (path / names[1]).write_text("5000\n")
        (path / "memory.stat").write_text(f"anon 4000\n{names[2]} 700\n")
    (tmp_path / "membership").write_text(membership)
    monkeypatch.setattr(limits, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(limits, "_CGROUPS", tmp_path)
    assert limits.available_memory() == 9000 - 5000 + 700


@given(st.integers(0, 10**5), st.integers(1, 500))
def test_the_largest_fitting_job_is_found(limit, wanted):
    expected = max(n for n in range(wanted + 1) if n * n <= limit)
    assert limits.largest_fitting(lambda n: n * n, limit, wanted) == expected
