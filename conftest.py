"""Runs the examples in the docs and docstrings as tests, and seeds the property tests."""

import doctest
import re

import matplotlib
import pytest
from hypothesis import settings
from sybil import Sybil
from sybil.parsers import myst, rest

from exactlearn.cli import main

matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


@pytest.fixture(scope="module")
def scratch_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("examples"))
        yield


@pytest.fixture(autouse=True)
def close_figures():
    yield
    import matplotlib.pyplot as plt

    plt.close("all")


@pytest.fixture
def cli(capsys):
    """Run a command line in this process and return its status, stdout and stderr."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        # Whichever test comes first on a new machine also hears that kernels are compiled.
        return status, out, re.sub(r"exactlearn: compiling kernels.*\n", "", err)

    return run


def run_console_block(example):
    """Run each `$ exactlearn ...` line and compare what it prints; `...` matches anything."""
    import contextlib
    import io
    import shlex

    for entry in ("\n" + example.parsed).split("\n$ ")[1:]:
        command, _, expected = entry.partition("\n")
        program, *arguments = shlex.split(command)
        assert program == "exactlearn"
        printed = io.StringIO()
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(io.StringIO()) as err:
            status = main(arguments)
        got = err.getvalue() if status == 2 else printed.getvalue()
        assert doctest.OutputChecker().check_output(expected.strip(), got.strip(), FLAGS), got


pages = Sybil(
    parsers=[
        myst.PythonCodeBlockParser(doctest_optionflags=FLAGS),
        myst.CodeBlockParser("console", run_console_block),
    ],
    patterns=["*.md"],
    fixtures=["scratch_folder"],
)
docstrings = Sybil(
    parsers=[rest.DocTestParser(FLAGS)], patterns=["*.py"], fixtures=["scratch_folder"]
)
pytest_collect_file = (pages + docstrings).pytest()
