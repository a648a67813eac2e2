"""A backlog on two real Dask workers on loopback."""

import socket
import time
from contextlib import closing

import psutil
import pytest

from support.commands import as_json, tagwright
from tagwright.demo.samples import write_samples
from tagwright.home import Home
from tagwright.store.database import Database
from tagwright_core import cluster as clusters
from tagwright_core.engines.quick.encoder import Encoder
from tagwright_core.reading import Reader

distributed = pytest.importorskip("distributed", reason="the [cluster] extra is not installed")


@pytest.fixture(scope="module")
def papers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("papers")
    write_samples(folder)
    (folder / "broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    return folder


@pytest.fixture(scope="module")
def workers():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**options, scheduler_port=0) as cluster:
        yield cluster


def code(papers, home, monkeypatch, config=""):
    """Every coding that a first pass stores."""
    monkeypatch.setenv("TAGWRIGHT_HOME", str(home))
    home.mkdir()
    (home / "config.toml").write_text(config)
    tagwright("init", "--folder", papers, "--scheme", "ctg", "--yes")
    tagwright("sync")
    with closing(Database(Home(home).database)) as db:
        return [tuple(row) for row in db.execute("SELECT text_version, reading, body FROM codings ORDER BY paper_id")]


@pytest.fixture(scope="module")
def coded_here(papers, tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        return code(papers, tmp_path_factory.mktemp("local") / "home", monkeypatch)


def test_the_cluster_does_the_work_outlives_a_worker_and_gives_the_same_results(
    papers, workers, coded_here, home, monkeypatch
):
    read_here, embedded_here, killed = [], [], []
    convert, compute, wait = Reader._convert, Encoder.compute, clusters.wait
    monkeypatch.setattr(Reader, "_convert", lambda self, *a: read_here.append(a[0].name) or convert(self, *a))
    monkeypatch.setattr(Encoder, "compute", lambda self, texts: embedded_here.extend(texts) or compute(self, texts))

    def busy_worker():
        busy = [address for address, worker in list(workers.scheduler.workers.items()) if worker.processing]
        return next((nanny.pid for nanny in workers.workers.values() if nanny.worker_address in busy), None)

    def kill_and_wait(futures, *arguments):
        while not killed and not all(future.done() for future in futures):
            if pid := busy_worker():
                killed.append(psutil.Process(pid).kill())
            time.sleep(0.01)
        return wait(futures, *arguments)

    monkeypatch.setattr(clusters, "wait", kill_and_wait)
    on_cluster = code(
        papers, home, monkeypatch, f'[cluster]\nscheduler = "{workers.scheduler_address}"\nmin_papers = 2'
    )
    assert killed and len(on_cluster) > 5 and on_cluster == coded_here
    assert read_here == ["broken.pdf"]
    assert embedded_here and not set(embedded_here) & {"1 Methods", "Methods", "Abstract"}
    assert "does the work meanwhile" not in (Home(home).log.read_text() if Home(home).log.exists() else "")


def test_a_cluster_that_is_away_changes_no_result_and_is_named(papers, coded_here, home, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        config = f'[cluster]\nscheduler = "{address}"\nmin_papers = 2\npatience_seconds = 0.5'
        assert code(papers, home, monkeypatch, config) == coded_here
        assert f"{address} cannot be reached" in Home(home).log.read_text()
        assert [each["subject"] for each in as_json("doctor", fails=True)["checks"] if not each["ok"]] == ["Cluster"]


def test_workers_of_another_release_deliver_nothing(papers, workers, home, monkeypatch):
    monkeypatch.setattr(clusters, "READER_VERSION", -1)
    settings = clusters.ClusterSettings(scheduler=workers.scheduler_address)
    with closing(clusters.Cluster(settings, home)) as cluster, pytest.raises(clusters.TagwrightError, match="release"):
        cluster.read(sorted(papers.iterdir()), clusters.ReadingSettings())
    assert not home.exists()
