import multiprocessing
import os
import signal
import subprocess
import sys
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from dask.distributed import Client, LocalCluster

import analytic
import montecarlo
import multidescent as md
from analytic import Mixture
from montecarlo.engine import progress
from tests.helpers import ROOT, gaussians

DESIGN = gaussians(20, 2, *[Mixture("1e-6")] * 4)


def run(executor=None):
    return montecarlo.risk(DESIGN, rtol=0.002, seed=5, executor=executor)


def processes(count):
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"))


@pytest.fixture(scope="module")
def alone():
    return run()


@pytest.mark.parametrize("make, count", [(ThreadPoolExecutor, 3), (processes, 2)])
def test_a_seed_gives_one_result_on_any_executor(alone, make, count):
    grid = {"n": [9, 13], "d": [1, 2], "v2": 1}
    with make(count) as pool:
        assert run(pool) == alone
        table = md.table(analytic.theorem4_bound, executor=pool, **grid)
        report = md.verify(["theorem4a", "loss"], executor=pool)
    assert table.rows == md.table(analytic.theorem4_bound, **grid).rows
    assert report.rows == md.verify(["theorem4a", "loss"]).rows


class Saboteur:
    """A Dask client that kills one of its own workers once work is under way."""

    def __init__(self, client):
        self.client, self.futures, self.killed = client, [], False

    def submit(self, *job):
        self.futures.append(self.client.submit(*job))
        if len(self.futures) == 6:
            self.futures[0].result()
            os.kill(min(self.client.run(os.getpid).values()), signal.SIGKILL)
            self.killed = True
        return self.futures[-1]


def test_dask_gives_the_same_result_even_if_a_worker_dies(alone):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        saboteur = Saboteur(client)
        assert run(saboteur) == alone and saboteur.killed
        assert run(client) == alone
        assert md.verify("lemma8", executor=client).rows == md.verify("lemma8").rows


def test_memory_does_not_grow_with_the_draws():
    peaks = []
    for draws in (40_000, 400_000):
        tracemalloc.start()
        montecarlo.plain_risk(gaussians(6, 1), draws=draws)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_progress_shows_on_a_terminal_only(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_DELAY", 0)
    montecarlo.risk(gaussians(9, 3))
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    montecarlo.risk(gaussians(9, 3))
    printed = capsys.readouterr()
    assert "simulating" in printed.err and not printed.out


@pytest.mark.parametrize(
    "work",
    [
        "md.montecarlo.risk(md.Design(50, [md.Gaussian()] * 100), rtol=1e-5, max_draws=10**8)",
        "md.risk(md.Design.from_variances(20, range(1, 200)), digits=100)",
    ],
)
def test_ctrl_c_stops_long_work(work):
    script = (
        "import signal, analytic, montecarlo, multidescent as md\n"
        "signal.signal(signal.SIGALRM, signal.default_int_handler)\n"
        f"signal.alarm(1)\n{work}"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, cwd=ROOT, timeout=60)
    assert done.stderr.strip().endswith(b"KeyboardInterrupt")
