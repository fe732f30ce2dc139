"""A real scheduler and two workers, on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
import warnings
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client
from threadpoolctl import threadpool_info

from conversion import ConversionError, ConversionWarning, cluster, read_audio
from conversion.cache_versions import claimed, versions
from conversion.executors import Threads, executor
from conversion.scheduler import on_cluster
from evalapp.services.compare import compare
from tests.jobs.small_study import leftovers, small_study, stored_samples

pytestmark = pytest.mark.filterwarnings("ignore::conversion.ConversionWarning")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Dask:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        file = folder / "scheduler.json"
        self.start("scheduler", "--port", "0", "--scheduler-file", file)
        while not (file.exists() and file.read_text().rstrip().endswith("}")):
            assert self.processes[0].poll() is None
            time.sleep(0.05)
        self.address = json.loads(file.read_text())["address"]
        self.client = Client(self.address, set_as_default=False)

    def start(self, *words):
        command = [sys.executable, "-m", "dask", *words, *LOOPBACK]
        more = {"PYTHONPATH": str(Path(__file__).parents[2]), "OPENBLAS_NUM_THREADS": "2"}
        self.processes.append(subprocess.Popen(command, cwd=self.folder, env=os.environ | more))

    def with_two_workers(self):
        while sum(process.poll() is None for process in self.processes) < 3:
            self.start("worker", self.address, "--nthreads", "2", "--no-nanny")
        self.client.wait_for_workers(2, timeout=60)
        return self

    def each(self, expression):
        """Its value in each worker, whose own state is `worker`."""
        return self.client.run(lambda dask_worker: eval(expression, {"worker": dask_worker}))

    @contextmanager
    def pool(self, cache, inputs=()):
        with claimed(cache) as claim, on_cluster(self.address, inputs, claim):
            yield executor(Threads)


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    dask = Dask(tmp_path_factory.mktemp("dask"))
    try:
        with pytest.MonkeyPatch.context() as patch, pytest.raises(ConversionError) as empty:
            patch.setattr(cluster, "CONNECT_SECONDS", 1)
            with dask.pool(dask.folder):
                pass
        dask.refusal_while_empty = str(empty.value)
        yield dask
    finally:
        dask.client.close()
        for process in dask.processes:
            process.kill()
            process.wait()


@pytest.fixture
def dask(scheduler):
    return scheduler.with_two_workers()


def blas_threads(_):
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def die_once(marker):
    if marker and not marker.exists():
        marker.touch()
        os._exit(1)
    return "done"


def slowly_touch(path):
    path.touch()
    time.sleep(0.2)


def run(pool, function, jobs, progress=None):
    return pool.map(function, jobs, label="", progress=progress)


def test_a_cluster_builds_the_same_samples_and_analyses_each_file_once(lab, dask, monkeypatch):
    study = small_study(lab).name
    monkeypatch.chdir(lab.folder)  # so the audio's paths are relative
    notes = lab.run("build", study)
    local, lab.data = stored_samples(lab.data), Path("shared")

    def count_analyses(dask_worker):
        from conversion import analysis

        dask_worker.analysed, analyse = [], analysis.analyse
        analysis.analyse = lambda *a: dask_worker.analysed.append(1) or analyse(*a)

    dask.client.run(count_analyses)
    for step in "analysis.analyse", "training.align", "system.synthesise":
        monkeypatch.delattr(f"conversion.{step}")
    said = lab.run("build", study, "--scheduler", dask.address)
    assert said.replace(f"{lab.folder}{os.sep}", "") == notes
    assert stored_samples(lab.data) == local and all(row["mcd"] is not None for row in local)
    analysed = dask.each("len(worker.analysed)").values()
    assert sum(analysed) == 10 and min(analysed) > 0
    assert not leftovers(lab.data)


def test_a_cluster_gives_the_same_comparison(lab, dask, monkeypatch):
    monkeypatch.setenv("EVALAPP_WORKERS", "1")
    small_study(lab)
    job = {"methods": "pls,lmr,pls:alignment=linear", "train": 3, "test": 2, "audio": True}
    local = compare(lab.folder / "corpus", **job)
    before = dask.each("worker.state.executed_count")
    shared = compare(lab.folder / "corpus", **job, cache=lab.data, scheduler=dask.address)
    pd.testing.assert_frame_equal(shared.sentences, local.sentences, check_exact=True)
    assert all(n > before[w] for w, n in dask.each("worker.state.executed_count").items())


def test_jobs_warn_fail_and_use_blas_as_they_do_here(dask, tmp_path):
    with dask.pool(tmp_path) as pool:
        with pytest.warns(ConversionWarning) as notes:
            run(pool, warnings.warn, [ConversionWarning(n) for n in "abcdefaa"])
        assert "".join(str(note.message) for note in notes) == "abcdefaa"
        with pytest.raises(ConversionError, match=r"first\.wav: No such file"):
            run(pool, read_audio, [tmp_path / "first.wav", tmp_path / "second.wav"])
        assert run(pool, blas_threads, range(4)) == [{1}] * 4


def test_each_stage_runs_its_own_function_however_large(dask, tmp_path):
    with dask.pool(tmp_path) as pool:
        for letter in "abc":
            assert run(pool, (letter * 300_000).__getitem__, range(4)) == [letter] * 4


def test_an_interrupt_cancels_the_waiting_jobs(dask, tmp_path):
    def interrupt(label, done, total):
        if done:
            raise KeyboardInterrupt

    with dask.pool(tmp_path) as pool:
        with pytest.raises(KeyboardInterrupt):
            run(pool, slowly_touch, [tmp_path / f"{n}.job" for n in range(200)], interrupt)
        while any(dask.client.processing().values()):
            time.sleep(0.05)
    assert len(list(tmp_path.glob("*.job"))) < 200


def test_an_unfit_worker_is_named(lab, dask, monkeypatch):
    def refusal():
        said = lab.run("build", small_study(lab), "--scheduler", dask.address, fails=True)
        assert all(worker in said for worker in dask.client.nthreads())
        return said

    with monkeypatch.context() as patch:
        patch.setattr(cluster, "versions", lambda: versions() | {"numpy": "1.0"})
        assert "not 1.0. Install the same" in refusal()
    with monkeypatch.context() as patch:
        patch.setattr(cluster, "digest_of", lambda path: "another")
        assert "has other contents in" in refusal()
    write = Path.write_text
    monkeypatch.setattr(Path, "write_text", lambda p, *a: p.suffix == ".json" or write(p, *a))
    assert f"does not share {lab.data / 'cache'}" in refusal()


def test_a_missing_cluster_is_refused(lab, scheduler, monkeypatch):
    assert "has no workers" in scheduler.refusal_while_empty
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        words = ["build", lab.tones().study(), "--scheduler", address]
        assert f"No Dask scheduler answers at {address}" in lab.run(*words, fails=True)
        deaf.listen()
        assert "No Dask scheduler answers" in lab.run(*words, fails=True)
        monkeypatch.delitem(sys.modules, "conversion.cluster")
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "its 'dask' extra" in lab.run(*words, fails=True)


def test_a_worker_that_dies_costs_only_time(dask, tmp_path):
    with dask.pool(tmp_path) as pool:
        assert run(pool, die_once, [None, tmp_path / "died", None]) == ["done"] * 3
    assert len(dask.client.nthreads()) == 1
