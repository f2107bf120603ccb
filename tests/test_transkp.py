"""TransKP's decoding, and its word vectors."""

import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from bench.systems.common.words import split_words
from bench.systems.neural.batching import collate
from bench.systems.neural.transkp import glove
from bench.systems.neural.transkp.network import TransKpTagger
from bench.systems.neural.transkp.settings import TransKpSettings
from bench.systems.neural.vocabulary import WordVocabulary
from helpers import TEXT

import bench

VECTORS = "the 1 0 0\nzebra 0 2 0\nof 0 0 3\n"


@pytest.fixture(params=[True, False], ids=["aligned", "as-published"])
def model(request):
    torch.manual_seed(2)
    settings = TransKpSettings(layers=2, width=16, heads=2, feed_forward=32, aligned=request.param)
    model = TransKpTagger(settings, WordVocabulary(sorted(set(TEXT.lower().split())))).eval()
    torch.nn.init.normal_(model.classifier.weight)
    model.tags.weight.data *= 0.3
    return model


def batch_of(model, *passages):
    return collate([model.encode(passage, whole=True).windows[0] for passage in passages], model.device)


@torch.no_grad()
def test_cached_decoding_equals_decoding_each_step_from_scratch(model):
    passages = [TEXT, "Blade erosion on twelve turbines"]
    ((found, probabilities),) = model.predict(batch_of(model, *passages), [0.0])
    assert len(found[0].unique()) > 1
    for row, passage in enumerate(passages):
        alone = batch_of(model, passage)
        own = torch.zeros_like(alone.inputs)
        for step in range(int(alone.lengths)):
            probability, own[0, step] = model.scores_given(alone, own)[0, step].softmax(0).max(0)
            assert (own[0, step], probability.item()) == (
                found[row, step],
                pytest.approx(probabilities[row, step].item(), abs=1e-5),
            )


@torch.no_grad()
def test_a_step_sees_earlier_tags_but_never_its_own_or_later_ones(model):
    batch = batch_of(model, TEXT)
    gold = torch.zeros_like(batch.inputs)
    other = gold.clone()
    other[0, 10:] = 2
    changed = (model.scores_given(batch, gold) != model.scores_given(batch, other)).any(-1)[0]
    assert changed.nonzero()[0].item() == 11


def test_a_phrase_ends_with_its_sentence_also_after_saving(model, tmp_path):
    model.save(tmp_path)
    tokens, found = split_words("802.11 nets. Kelp"), np.array([2, 1, 1, 1, 1, 1])
    for tagger in (model, TransKpTagger.load(model.settings, tmp_path, "cpu")):
        assert tagger.phrases(tokens, found, np.ones(6)) == [("802.11 nets", 1.0)]


def embedding(system, word):
    return system.model.words.weight[system.model.vocabulary.ids(word)[0]]


@pytest.mark.parametrize("content", [VECTORS, "\ufeff3 3\r\n" + VECTORS.replace("\n", " \r\n")])
def test_any_file_of_vectors_starts_the_embeddings_and_is_not_needed_afterwards(content):
    Path("mine.txt").write_bytes(content.encode())
    bench.load_system("transkp-glove", profile="smoke", trained_on="demo", vectors="mine.txt", epochs=1).save(
        "model"
    )
    Path("mine.txt").unlink()
    assert str(Path.cwd()) not in Path("model/system.json").read_text()
    assert embedding(bench.load_system("model"), "zebra").tolist() == pytest.approx(
        [0, 2 / (14 / 3) ** 0.5, 0]
    )


def test_other_vectors_are_never_shown_as_glove_and_their_content_is_in_the_key(cli, tmp_path):
    Path("mine.txt").write_text(VECTORS)
    line = "run --systems transkp-glove --datasets demo --profile smoke --json"
    line += f" --set transkp-glove.vectors={tmp_path}/mine.txt"
    assert cli(line).json[0]["system"] == "transkp[vectors=mine.txt]"
    assert "glove" not in Path("reports/local/table2.md").read_text().lower()
    Path("mine.txt").write_text(VECTORS.replace("3", "4"))
    assert cli(line, "--dry-run").json[0]["plan"] != "stored"


@pytest.mark.parametrize(
    ("content", "message"),
    [("a 1 2\nb 1\n", "line 2"), ("a 1 x\n", "line 1"), ("a nan\n", "line 1"), ("", "no vectors")],
)
def test_a_bad_file_of_vectors_is_named(content, message):
    Path("mine.txt").write_text(content)
    with pytest.raises(bench.InputError, match=message):
        bench.load_system("transkp", profile="smoke", trained_on="demo", vectors="mine.txt")


def test_glove_is_read_from_its_archive_and_never_downloaded_under_smoke():
    with pytest.raises(bench.UnavailableError, match="not downloaded"):
        bench.load_system("transkp-glove", profile="smoke")
    glove.archive().parent.mkdir(parents=True)
    with zipfile.ZipFile(glove.archive(), "w") as bundle:
        bundle.writestr(glove.MEMBER, VECTORS)
    system = bench.load_system("transkp-glove", profile="smoke", trained_on="demo", epochs=1)
    assert embedding(system, "zebra").argmax() == 1
