"""Against real worker processes on 127.0.0.1."""

import gc
import os
import socket
import threading
import time
from functools import partial

import anndata
import dask
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, SchedulerPlugin
from scipy import sparse
from sklearn.naive_bayes import GaussianNB
from support.sameness import assert_same
from support.scale_tables import counts, messy, on_disk

import featrank as fr
from featrank._engine.job import prepare
from featrank._parallel import Runner
from featrank._parallel.cluster import Cluster
from featrank._parallel.payloads import Payload
from featrank.cli import invoke
from featrank.studies.ranking import rank_job

LOOPBACK = {
    "host": "127.0.0.1",
    "scheduler_port": 0,
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    "silence_logs": 50,
}


class Log(SchedulerPlugin):
    def __init__(self):
        self.keys, self.workers = [], set()

    def update_graph(self, scheduler, *, keys, **_):
        self.keys += [key[0] for key in keys]

    def transition(self, key, start, finish, *_, worker=None, **__):
        if (start, finish) == ("processing", "memory"):
            self.workers.add(worker)

    def count(self, label):
        return sum(key.startswith(f"featrank-{label}-") for key in self.keys)


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def log(client):
    client.cluster.scheduler.add_plugin(log := Log(), name="log")
    yield log
    client.cluster.scheduler.remove_plugin("log")


def eventually(holds):
    for _ in range(1200):
        if holds():
            return True
        time.sleep(0.05)
    return False


def features_and_target():
    frame = messy()
    return frame.drop(columns=["outcome", "amount"]), frame["outcome"]


@pytest.mark.parametrize("method", ["ensemble", "info_gain", "relieff", "mrmr"])
def test_rank(client, method):
    X, y = features_and_target()
    expected = fr.rank(X, y, method)
    assert_same(fr.rank(X, y, method, client=client), expected)


def test_an_estimator_is_shared_out_by_columns(client, log):
    X, y = counts(60, 5)
    expected = fr.rank(X, y, GaussianNB())
    assert_same(fr.rank(X, y, GaussianNB(), client=client), expected)
    assert log.count("score_columns") == 5


def test_resamples_of_a_whole_table_method_are_tasks(client, log):
    X, y = counts(200, 30)
    options = {"method": "cmim", "k": 3, "n_resamples": 6}
    expected = fr.stability(sparse.csr_array(X), y, **options)
    assert_same(fr.stability(sparse.csr_array(X), y, client=client, **options), expected)
    assert log.count("score_draw") >= 6


def test_a_table_is_sent_once_for_all_rounds_and_then_let_go(client, log):
    X, y = counts(200, 300)
    expected = fr.select(X, y, "info_gain", fdr=0.1, max_permutations=1000)
    assert_same(
        fr.select(X, y, "info_gain", fdr=0.1, max_permutations=1000, client=client), expected
    )
    assert log.count("arguments") > 2
    assert log.count("arraytable") == 1
    assert len(log.workers) == 2
    assert eventually(lambda: not client.cluster.scheduler.tasks)


def test_the_cells_of_compare_are_tasks(client, log):
    X, y = counts(100, 12)
    options = {"rankers": ["lr", "anova"], "learners": ["nb", "knn"], "sizes": [2, 5], "cv": 3}
    expected, found = (fr.compare(X, y, client=where, **options) for where in (None, client))
    assert_same(found.fold_scores, expected.fold_scores)
    assert (found.best.features, found.best.score) == (expected.best.features, expected.best.score)
    assert log.count("fit_and_score") >= 6
    assert log.count("arraytable") == 1


@pytest.mark.parametrize("name", ["a.parquet", "a.npy", "a.h5ad", "map"])
def test_workers_read_files_themselves(client, tmp_path, monkeypatch, name):
    X, y = counts(100, 2000)
    monkeypatch.chdir(tmp_path)  # the workers are elsewhere
    pd.DataFrame(X).add_prefix("x").to_parquet("a.parquet")
    np.save("a.npy", X)
    anndata.AnnData(sparse.csr_matrix(X)).write_h5ad("a.h5ad")
    source = np.load("a.npy", mmap_mode="r") if name == "map" else name
    sizes, pack = [], Payload.__init__
    monkeypatch.setattr(
        Payload, "__init__", lambda *a: sizes.append(sum(map(len, a[3]))) or pack(*a)
    )
    assert_same(fr.rank(source, y, "lr", client=client).scores, fr.rank(X, y, "lr").scores)
    assert 0 < max(sizes) < X.nbytes / 10


def test_a_file_that_workers_cannot_see(client, tmp_path):
    X, y = counts(100, 20)
    np.save(tmp_path / "a.npy", X)
    table = on_disk(tmp_path / "a.npy").X
    (tmp_path / "a.npy").unlink()
    with pytest.raises(fr.InputError, match="every Dask worker must see it"):
        fr.rank(table, y, "lr", client=client)


def test_the_command_line(client, log, tmp_path, capsys):
    messy().to_parquet(path := tmp_path / "a.parquet")
    printed = []
    for more in ([], ["--scheduler", client.scheduler.address]):
        assert not invoke(
            ["rank", str(path), "-t", "outcome", "-m", "nb", "--format", "csv", *more]
        )
        printed.append(capsys.readouterr().out)
    assert printed[0] == printed[1]
    assert log.count("on_blocks")
    gc.collect()
    scheduler = client.cluster.scheduler
    assert eventually(lambda: set(scheduler.clients) == {client.id, "fire-and-forget"})


def test_an_error_in_a_task_comes_back_and_ends_the_rest(client):
    def refuse(item):
        if item == 1:
            raise fr.InputError("No good.")
        time.sleep(0.2)

    with pytest.raises(fr.InputError, match="No good") as caught:
        Runner(cluster=Cluster(client)).map(refuse, range(2000))
    tasks = client.cluster.scheduler.tasks
    assert eventually(lambda: sum("refuse" in key[0] for key in list(tasks)) < 20)
    assert caught.traceback  # which a notebook holds on to, with every frame in it


def test_a_worker_that_dies_loses_nothing(client, tmp_path):
    X, y = counts(200, 40)
    parent, mark = os.getpid(), tmp_path / "died"

    def correlation(X, y):
        if os.getpid() != parent:
            (tmp_path / f"{os.getpid()}-{time.monotonic_ns()}").touch()
            if len(list(tmp_path.iterdir())) > 4 and not mark.exists():
                mark.touch()
                os._exit(1)
        return np.abs((X * (y - y.mean())[:, None]).sum(axis=0))

    expected = fr.stability(X, y, correlation, k=3, n_resamples=12)
    assert_same(fr.stability(X, y, correlation, k=3, n_resamples=12, client=client), expected)
    assert mark.exists()
    client.wait_for_workers(2, timeout=120)


def test_the_only_worker_that_holds_the_table_dies(tmp_path):
    X, y = counts(200, 400)
    with (
        LocalCluster(n_workers=1, threads_per_worker=2, **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        job, method = prepare(X, y, {"client": client}, keep_sorted=True), fr.methods.Anova()
        expected = rank_job(job, method)
        (worker,) = client.run(os.getpid).values()
        os.kill(worker, 9)
        assert_same(rank_job(job, method), expected)
        assert list(client.run(os.getpid).values()) != [worker]


def test_an_unreachable_scheduler():
    with socket.socket() as held, dask.config.set({"distributed.comm.timeouts.connect": "0.3s"}):
        held.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(fr.InputError, match=f"Cannot reach a Dask scheduler at '{address}'"):
            fr.rank(*counts(20, 3), client=address)


def test_a_scheduler_that_goes_away():
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        closer = threading.Thread(
            target=lambda: eventually(lambda: cluster.scheduler.tasks) and cluster.close()
        )
        closer.start()
        with (
            dask.config.set({"distributed.comm.timeouts.connect": "1s"}),
            pytest.warns(UserWarning, match="Waiting for workers"),
            pytest.raises(fr.InputError, match="went away"),
        ):
            fr.rank(*counts(20, 3), "lr", client=cluster.scheduler_address)
        closer.join()


def test_what_is_no_client(client):
    closed = Client(client.scheduler.address, set_as_default=False)
    closed.close()
    for given, message in [(closed, "is closed"), ("", "must be a Dask"), (4, "must be a Dask")]:
        with pytest.raises(fr.InputError, match=message):
            fr.rank(*counts(20, 3), client=given)


def test_a_worker_with_another_version():
    with pytest.raises(fr.InputError, match="same version"):
        Payload("name", "0.0.0.1", []).unpack({})


@pytest.mark.parametrize("design", ["none", "groups", "adjust", "counts"])
def test_every_design_gives_the_same_answers(client, design):
    X, y = counts(120, 300)
    by_row = {"groups": np.arange(120) // 6, "adjust": np.sin(np.arange(120)), "counts": True}
    options = {name: value for name, value in by_row.items() if name == design}
    for study in (fr.select, partial(fr.stability, n_resamples=4)):
        assert_same(study(X, y, client=client, **options), study(X, y, **options))
