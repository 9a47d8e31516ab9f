import io

import pytest

from exactlearn_core import progress


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_on_a_terminal_only(monkeypatch, is_terminal):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    with progress.progress("Solving", 4) as report:
        report(1)
    assert ("Solving" in stream.getvalue()) == is_terminal
