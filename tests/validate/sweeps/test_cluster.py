"""Sweeps on a real Dask cluster, which these tests start on loopback."""

import os
import socket
import sys
import time

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster

from exactlearn.options import cluster as cluster_options
from validate import sweep

COMMAND = ("simulate", "--states=2,3", "--discount=0,0.9", "--rounds=200", "--seed=1", "--json")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        worker_dashboard_address="127.0.0.1:0",
        local_directory=tmp_path_factory.mktemp("dask"),
    ) as started:
        yield started


def test_the_command_gives_the_serial_result(cluster, cli, tmp_path):
    finished = cluster.scheduler.n_tasks
    remote = cli(*COMMAND, "--scheduler", cluster.scheduler_address, "--cache", tmp_path)
    assert cluster.scheduler.n_tasks >= finished + 4
    assert remote[:2] == cli(*COMMAND, "--jobs=1")[:2]
    assert len(list(tmp_path.iterdir())) == 4


@pytest.mark.parametrize("kill", [False, True])
def test_a_sweep_gives_the_serial_result(cluster, tmp_path, kill):
    here, killed = os.getpid(), tmp_path / "killed"

    def cell(place, large, rng):
        if kill and place == 5 and os.getpid() != here and not killed.exists():
            killed.touch()
            os._exit(1)
        time.sleep(0.01)
        return {"value": large.sum() + rng.random(), "process": os.getpid()}

    grid = {"place": range(12), "large": [np.arange(10_000)]}
    with Client(cluster), joblib.parallel_config(backend="dask"):
        rows = sweep(cell, grid, rng=1)
    serial = sweep(cell, grid, rng=1, n_jobs=1)
    assert [row["value"] for row in rows] == [row["value"] for row in serial]
    assert here not in {row["process"] for row in rows}
    assert killed.exists() == kill


def test_a_scheduler_that_does_not_answer_is_named(cli, monkeypatch):
    monkeypatch.setattr(cluster_options, "_SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        status, _, error = cli(*COMMAND, "--scheduler", address)
    assert status == 2
    assert f"cannot reach a Dask scheduler at {address}" in error


def test_the_missing_extra_is_named(cluster, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, error = cli(*COMMAND, "--scheduler", cluster.scheduler_address)
    assert status == 2
    assert "dask[distributed]" in error
