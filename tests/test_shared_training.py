"""Training that cells share, and what the cache keeps of it."""

from pathlib import Path

import pytest
from helpers import TITLE_WORDS, demo_records, write_dataset, write_lines, write_system

import bench
from bench.io.cache import Cache, default_root, lock

LEARNER = """
def fit(self, training): print("fit", file=open("work.log", "a")); {}
def save_state(self, folder): (folder / "state").write_text("kelp" * 1000)
def load_state(self, folder): assert (folder / "state").read_text() == "kelp" * 1000
"""
PRETRAINS = """
domain_use = "text"
def pretrain(self, training):
    assert not training.train
    build = lambda *_: print("pretrain", file=open("work.log", "a")) or {}
    training.cache.get("shared", training.domain.fingerprint, build)
"""


@pytest.fixture
def datasets():
    """Three datasets of one domain, which is the demo's."""
    for name in "ab":
        write_lines(f"{name}.jsonl", demo_records("test"))
        Path(f"{name}.toml").write_text(
            f'domain = "demo"\nlearns_from = "demo/valid"\n[splits.test]\npath = "{name}.jsonl"'
        )
    return "demo,a.toml,b.toml"


def work():
    return Path("work.log").read_text().split()


@pytest.mark.parametrize(("fault", "status"), [("", "ok"), ("1 / 0", "failed")])
def test_a_model_that_datasets_share_is_fitted_once_even_if_that_fails(datasets, fault, status):
    results = bench.run(write_system(LEARNER.format(fault) + TITLE_WORDS), datasets, jobs=2, reports=None)
    assert ([result.status for result in results], work()) == ([status] * 3, ["fit"])


def test_pretraining_that_fails_is_not_repeated_for_each_fold():
    write_lines("few.jsonl", demo_records("test"))
    Path("few.toml").write_text('domain = "demo"\n[splits.test]\npath = "few.jsonl"')
    (result,) = bench.run(
        write_system(LEARNER.format("") + PRETRAINS.format("1 / 0") + TITLE_WORDS), "few.toml", reports=None
    )
    assert (result.status, work()) == ("failed", ["pretrain"])


def test_a_folds_model_is_dropped_once_its_cell_is_stored_and_a_whole_one_is_kept():
    bench.run("kea", ["demo", write_lines("few.jsonl", demo_records("test"))], reports=None)
    assert sum(path.is_dir() for path in Path("cache/models").iterdir()) == 1
    assert not list(Path("cache/running").iterdir())


@pytest.mark.parametrize("damage", [b"", b"reef" * 1000])
def test_a_damaged_cached_model_is_set_aside_and_trained_again(damage):
    system = write_system(LEARNER.format("") + TITLE_WORDS)
    bench.run(system, "demo", reports=None)
    next(Path("cache/models").glob("*/model/state")).write_bytes(damage)
    assert bench.run(system, "demo", k=3, reports=None)[0].status == "ok"
    assert (work(), len(list(Path("cache/models").glob("*.damaged")))) == (["fit"] * 2, 1)


def test_the_cache_shows_and_clears_only_its_own_entries_that_are_not_in_use(cli):
    cache = Cache(default_root())
    busy, _ = (
        cache.get("models", key, lambda folder, _: (folder / "w").write_bytes(bytes(5000))) for key in "ab"
    )
    write_dataset("cache/data/mine", test=[])
    cache.get("answers", "paid", lambda *_: None)
    Path("cache/models/notes.txt").write_text("mine")
    shown = cli("cache --json").json
    assert [(own["kind"], own["entries"], own["bytes"] // 1000) for own in shown] == [
        ("models", 2, 10),
        ("answers", 1, 0),
        ("data", 1, 0),
    ]
    with lock(busy):
        assert "Removed 1 entries" in cli("cache clear").err
    assert busy.is_dir()
    cli("cache clear models data answers")
    assert (cli("cache --json").json, Path("cache/models/notes.txt").exists()) == ([], True)
    assert "Unknown kind" in cli("cache clear ..", status=2).err
