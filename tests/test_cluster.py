"""`--scheduler`, with a real Dask scheduler and two workers on loopback; and a machine's several GPUs."""

import json
import os
import signal
from pathlib import Path

import pytest
from distributed import LocalCluster
from helpers import TITLE_WORDS, demo_records, read_lines, start, wait_for, write_dataset, write_system

import bench
from bench.running import workers

WHERE = """
threaded = True
def extract(self, doc, k):
    return [bench.Keyphrase(self.device, 1.0)]
"""


@pytest.fixture
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1, "silence_logs": 50}
    with LocalCluster(n_workers=2, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, **options) as local:
        yield local


def predictions(results):
    return [read_lines(cell["predictions"]) for cell in results]


def test_a_cluster_gives_a_local_runs_results_even_if_a_worker_is_killed(cli, cluster, monkeypatch):

    victim = write_system(
        TITLE_WORDS.replace(
            "    return",
            "    if not os.path.exists('pid'):\n"
            "        pathlib.Path('pid').write_text(str(os.getppid())); time.sleep(60)\n"
            "    return",
        )
    )
    line = (
        f"run --systems {victim},maui,tntkid-lm,tntkid-lm-rnn --datasets demo --profile smoke --jobs 1 --json"
    )
    line += " --set tntkid-lm.epochs=2 --set tntkid-lm-rnn.epochs=2 --no-reports"
    with start(f"{line} --scheduler {cluster.scheduler_address}") as process:
        wait_for(lambda: Path("pid").exists() and Path("pid").read_text())
        assert int(Path("pid").read_text()) in [worker.pid for worker in cluster.workers.values()]
        os.kill(int(Path("pid").read_text()), signal.SIGKILL)
        remote = json.loads(process.communicate()[0])
    assert process.returncode == 0
    assert all(any(line["keyphrases"] for line in lines) for lines in predictions(remote))
    assert sum(path.is_dir() for path in Path("cache/language-models").iterdir()) == 1
    monkeypatch.setenv("BENCH_CACHE_DIR", "local-cache")
    assert predictions(remote) == predictions(cli(line, "--results", "local", "--device", "cpu").json)


def test_training_is_placed_on_the_worker_that_has_a_gpu(cluster, monkeypatch):
    with cluster.get_client() as client:
        _, with_gpu = sorted(client.scheduler_info()["workers"])
        client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.add_resources(with_gpu, {"GPU": 1}))
        client.run(
            lambda dask_worker: dask_worker.state.available_resources.update(GPU=1), workers=[with_gpu]
        )
        client.run(lambda dask_worker: dask_worker.state.total_resources.update(GPU=1), workers=[with_gpu])
        # The device is only a name here: this system never loads torch.
        client.run(
            lambda: setattr(__import__("bench.core.devices").core.devices, "gpu_count", lambda: 1),
            workers=[with_gpu],
        )
    results = bench.run(
        write_system(WHERE), "demo", seeds=[0, 1, 2], scheduler=cluster.scheduler_address, reports=None
    )
    assert {(r.profile, read_lines(r.predictions)[0]["keyphrases"][0]) for r in results} == {
        ("paper", "cuda:0")
    }


def test_cells_are_spread_over_a_machines_gpus(monkeypatch):
    monkeypatch.setattr("bench.core.devices.gpu_count", lambda: 2)
    results = bench.run(write_system(WHERE), "demo", seeds=[0, 1], reports=None)
    assert {read_lines(result.predictions)[0]["keyphrases"][0] for result in results} == {"cuda:0", "cuda:1"}


def test_tasks_carry_no_documents_to_the_scheduler(cluster, monkeypatch):
    sizes, pack = [], workers.pack
    monkeypatch.setattr(workers, "pack", lambda task: sizes.append(len(packed := pack(task))) or packed)
    records = [{**record, "abstract": record["abstract"] + " so" * 3000} for record in demo_records("test")]
    data = write_dataset("long", test=records[:12], valid=records[12:])
    results = bench.run("tfidf,kea", data, scheduler=cluster.scheduler_address, reports=None)
    assert [result.status for result in results] == ["ok"] * 2
    assert 0 < max(sizes) < 5_000


def test_a_scheduler_that_does_not_answer_is_named(cli, server, monkeypatch):
    monkeypatch.setattr("bench.running.cluster._CONNECT_SECONDS", 1)
    address = server.url.replace("http", "tcp")
    assert (
        f"No Dask scheduler answers at {address}"
        in cli("run --systems yake --datasets demo --scheduler", address, status=2).err
    )
