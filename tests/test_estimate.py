"""The estimate of a run's downloads, disk and time."""

from pathlib import Path

import pytest
from bench.systems.neural.tntkid.network import TntKidTagger
from helpers import TITLE_WORDS, demo_records, write_lines, write_system

import bench
from bench.core.cost import Size, Workload
from bench.data.loader import DatasetLoader
from bench.running.estimate import estimate, rough_duration
from bench.running.run import Run

COSTLY = """
def fit(self, training): pass
def pretrain(self, training): pass
def estimate_cost(self, workload):
    from bench.core.cost import Cost, Shared, Work
    shared = Shared("once", Work(seconds=1e6), disk_bytes=10**9)
    return Cost(Work(seconds=1e3 * workload.test.documents), Work(seconds=1e4), 10**6, (shared,))
"""


def estimated(systems, datasets, profile="paper", devices=("cuda:0",), cores=1, **options):
    """With an empty data folder, and without downloading."""
    run, loader = Run(systems, datasets, **options), DatasetLoader("data", download=False)
    return estimate(run.plan(loader, profile), loader, devices, cores)


def test_the_main_command_states_its_downloads_disk_and_days_before_anything_is_at_hand(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", "hub")
    found = estimated("all", "all")
    assert {"kp20k/train", "kptimes/train", "GloVe", "openai-community/gpt2"} <= found.downloads.keys()
    assert all(found.downloads.values())
    assert 2e9 < found.dataset_bytes < found.download_bytes < 1e10 < found.disk_bytes < 1e11
    assert found.uncounted == ()
    assert all(words in found.describe() for words in ("kptimes/train (1.3 GB)", "days on 1 GPU", "assumed"))
    assert not Path("data").exists() or not any(Path("data").rglob("*.*"))


def test_a_model_that_several_cells_share_counts_once():
    def extra(systems, datasets, more_systems, more_datasets):
        return estimated(more_systems, more_datasets).seconds / estimated(systems, datasets).seconds - 1

    assert extra("tntkid", "inspec", "tntkid,tntkid-lm-bpe", "inspec,semeval") < 0.1
    assert extra("tntkid", "inspec", "tntkid,tntkid-lm", "inspec") > 0.5
    assert extra("transkp", "kp20k", "transkp", "kp20k,kdd,www") < 0.1
    assert extra("copyrnn", "nus", "copyrnn", "nus,semeval") < 0.1
    assert extra("copyrnn", "nus", "copyrnn", "nus,duc") > 0.5


def test_a_systems_own_cost_is_added_up_over_folds_and_seeds_and_its_fold_models_are_not():
    system, data = write_system(TITLE_WORDS + COSTLY), write_lines("mine.jsonl", demo_records("test"))
    one, three = (estimated(system, data, seeds=seeds, cores=2) for seeds in ([0], [0, 1, 2]))
    cell = 24 * 1e3 + 10 * 1e4
    assert [one.seconds, three.seconds] == pytest.approx([(1e6 + cell) / 2, (1e6 + 3 * cell) / 2])
    assert 10**9 + 10 * 10**6 <= one.cache_bytes == three.cache_bytes < 10**9 + 20 * 10**6
    assert "on 2 cores" in one.describe()
    assert "assumed" not in one.describe()


@pytest.mark.parametrize("more", ["", "def estimate_cost(self, text): return len(text) * 0.01"])
def test_a_system_that_declares_no_cost_is_named_and_not_counted_as_free(more):
    system = write_system(TITLE_WORDS + more)
    assert "not known" in estimated(system, "demo").describe()
    assert "under a minute on 1 core. It leaves out Mine" in estimated(["tfidf", system], "demo").describe()


def test_stored_cells_cost_nothing():
    assert estimated("textrank", "demo").disk_bytes
    bench.run("textrank", "demo", reports=None, jobs=1)
    found = estimated("textrank", "demo")
    assert (found.seconds, found.disk_bytes) == (0, 0)


@pytest.mark.parametrize(("name", "millions"), [("tntkid", 47), ("tntkid-lm-rnn", 54)])
def test_the_counted_size_of_tntkid_is_that_of_its_network(name, millions):
    import torch

    system = bench.load_system(name, profile="paper")
    with torch.device("meta"):
        network = TntKidTagger(system.settings, range(system.settings.vocabulary_size))
    parameters = sum(parameter.numel() for parameter in network.parameters())
    assert round(parameters / 1e6) == millions
    assert system.estimate_cost(Workload(Size())).model_bytes == pytest.approx(4 * parameters, rel=0.01)


def test_times_have_one_significant_figure():
    spelled = [
        "under a minute",
        "roughly 1 minute",
        "roughly 40 minutes",
        "roughly 2 hours",
        "roughly 10 days",
    ]
    assert list(map(rough_duration, [59, 80, 2_300, 7_000, 1e6])) == spelled
