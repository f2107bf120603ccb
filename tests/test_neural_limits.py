"""The limits on training and prediction: checkpoints, memory, and how much data is prepared."""

import ast
import graphlib
import itertools
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from bench.systems.common.words import split_words
from bench.systems.neural import checkpoints, loop
from bench.systems.neural.batching import map_in_batches
from bench.systems.neural.sampling import Budget
from bench.systems.neural.vocabulary import count_words
from helpers import ROOT, training
from hypothesis import given
from hypothesis import strategies as st

import bench
from bench.core import progress


def train_line(scratch, steps=20, on_step=lambda step: None):
    torch.manual_seed(0)
    model = torch.nn.Linear(30, 1)

    def loss(step, _):
        on_step(step)
        return model(torch.randn(4, 30)).square().mean()

    config = loop.TrainConfig(1, 0.01, 0, None, 1.0, False)
    loop.train(model, loop.Objective("training", lambda _: range(steps), loss), config, 0, scratch)
    return model.weight.tolist()


@pytest.mark.parametrize("saving", [0.1, 40, 100])
def test_saving_takes_at_most_a_tenth_of_the_time(tmp_path, monkeypatch, saving):
    spent, save_file = Counter(), checkpoints.save_file
    monkeypatch.setattr(checkpoints, "time", SimpleNamespace(monotonic=spent.total))

    def slow_save(*arguments, **options):
        spent["saving"] += saving
        save_file(*arguments, **options)

    monkeypatch.setattr(checkpoints, "save_file", slow_save)
    train_line(tmp_path, 100, lambda _: spent.update(training=20))
    assert spent["saving"] >= 3 * saving
    # The last save has not yet been followed by its share of training.
    assert spent["saving"] - saving <= spent.total() / 10


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data,
        lambda data: b"",
        lambda data: data[:100],
        lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
        lambda data: data.replace(b'step\\": 19', b'step\\": 11'),
    ],
    ids=["whole", "empty", "cut", "one bit", "state"],
)
def test_a_damaged_checkpoint_is_set_aside_and_training_starts_again(tmp_path, monkeypatch, damage):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "SAVING_SHARE", 1)
    expected, path, steps = train_line(tmp_path), tmp_path / "checkpoint.safetensors", []
    whole = path.read_bytes()
    path.write_bytes(damaged := damage(whole))
    assert train_line(tmp_path, on_step=steps.append) == expected
    assert (len(steps), path.with_suffix(".damaged").exists()) == (
        (1, False) if damaged == whole else (20, True)
    )


@given(st.lists(st.integers(1, 50), max_size=40), st.integers(1, 2_000), st.integers(50, 400))
def test_batches_shrink_until_they_fit_and_every_row_is_answered_once(sizes, budget, memory):
    answered = []

    def compute(indices):
        if len(indices) * max(sizes[index] for index in indices) > memory:
            raise torch.OutOfMemoryError
        answered.extend(indices)
        return indices

    assert map_in_batches(compute, sizes, budget) == sorted(answered) == list(range(len(sizes)))


@pytest.mark.parametrize(("error", "calls"), [(torch.OutOfMemoryError(), 4), (RuntimeError("bad shape"), 1)])
def test_a_row_that_never_fits_and_any_other_error_are_raised(error, calls):
    tried = []

    def compute(indices):
        tried.append(len(indices))
        raise error

    with pytest.raises(type(error)):
        map_in_batches(compute, [1] * 8, 8)
    assert tried == [8, 4, 2, 1][:calls]


@pytest.mark.parametrize(
    ("name", "method"), [("transkp", "predict"), ("copyrnn", "encode"), ("spanrank", "_score")]
)
def test_prediction_gives_the_same_phrases_when_memory_runs_out(
    name, method, tiny_bert, tmp_path, monkeypatch
):
    examples, settings = bench.load_dataset("demo", "valid")[:8], {"weights": str(tiny_bert)}
    system = bench.load_system(name, profile="smoke", epochs=30, **(settings if name == "spanrank" else {}))
    system.fit(training(examples, [], tmp_path))
    documents, plain, refused = [example.document for example in examples], getattr(system.model, method), []
    expected = [[phrase.text for phrase in found] for found in system.extract_batch(documents, 3)]

    def cramped(batch, *more):
        if len(getattr(batch, "inputs", batch)) > 2:
            refused.append(batch)
            torch.empty(1 << 60, dtype=torch.uint8)  # This raises the allocator's real error.
        return plain(batch, *more)

    monkeypatch.setattr(system.model, method, cramped)
    assert [[phrase.text for phrase in found] for found in system.extract_batch(documents, 3)] == expected
    assert refused
    assert any(expected)


@given(st.lists(st.integers(0, 30), max_size=60), st.integers(1, 300), st.integers(0, 9))
def test_a_sample_is_in_order_and_holds_twice_the_budget_or_else_everything(lengths, pieces, seed):
    sample = Budget(pieces).sample(range(len(lengths)), lambda index: "word " * lengths[index], seed)
    assert sample == sorted(set(sample))
    if sum(lengths) < 2 * pieces:
        assert len(sample) == len(lengths)
    else:
        assert 2 * pieces <= sum(lengths[index] for index in sample) < 2 * pieces + 30


def test_a_sample_comes_from_the_whole_stream():
    sample = Budget(documents=200).sample(iter(range(10_000)), str, 0)
    assert len(sample) == 400
    assert all(70 < count < 130 for count in Counter(index // 2_500 for index in sample).values())


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("bilstm-crf", {"epochs": 1, "epoch_pieces": 500}),
        ("copyrnn", {"max_steps": 1, "selection_documents": 1}),
        ("tntkid", {"lm_pieces": 500, "epochs": 1, "epoch_pieces": 500}),
    ],
)
def test_a_short_run_prepares_only_a_sample_of_large_data(name, settings, tmp_path):
    examples, updates = bench.load_dataset("demo", "valid") * 20, []
    with progress.listening(updates.append):
        bench.load_system(name, profile="smoke", **settings).fit(training(examples, [], tmp_path))
    prepared = [update.done for update in updates if update.finished and "documents" in update.activity]
    prepared += [update.done for update in updates if update.finished and "text" in update.activity]
    assert 0 < max(prepared) <= 20


def test_words_are_counted_as_the_networks_will_read_them():
    examples = bench.load_dataset("demo", "valid")
    tokens = itertools.chain.from_iterable(split_words(example.document.text) for example in examples)
    assert count_words(iter(examples)) == Counter(token.normal for token in tokens)


def test_pretraining_by_itself_leaves_nothing_for_fit_to_pretrain(tmp_path):
    examples, updates = bench.load_dataset("demo", "valid")[:8], []
    whole = training(examples, [], tmp_path)
    alone = bench.Training((), (), 0, "cpu", whole.cache, whole.scratch, whole.domain)
    bench.load_system("tntkid-lm", profile="smoke").pretrain(alone)
    with progress.listening(updates.append):
        diagnostics = bench.load_system("tntkid-lm-rnn", profile="smoke", epochs=1).fit(whole)
    assert diagnostics["pretraining"]["loss"]
    assert "pretraining" not in {update.activity for update in updates}


def test_the_neural_modules_import_in_no_circle():
    def imported(path):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level:
                base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
                for alias in node.names:
                    places = [base / f"{alias.name}.py", base.with_suffix(".py"), base / "__init__.py"]
                    yield next(filter(Path.is_file, places))

    graph = {path: set(imported(path)) for path in (ROOT / "systems" / "neural").rglob("*.py")}
    assert set(graphlib.TopologicalSorter(graph).static_order()) >= graph.keys()
