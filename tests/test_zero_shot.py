"""The rankers on pretrained models, run on random stand-ins."""

import json
import pickle
import shutil

import numpy as np
import pytest
from bench.systems.common.candidates import noun_phrases
from bench.systems.zero_shot.blendrank.features import with_parts
from bench.systems.zero_shot.blendrank.selection import choose
from bench.systems.zero_shot.pieces import Pieces
from bench.systems.zero_shot.samrank import Occurrences, piece_scores
from helpers import DEVICES, TEXT, demo_records, phrases_of, write_dataset
from hypothesis import given
from hypothesis import strategies as st
from tiny_models import write_t5

import bench
from bench import text

RANKERS = ["keybert", "patternrank", "promptrank", "samrank", "blendrank"]
DOCUMENTS = [example.document for example in bench.load_dataset("demo")[:6]]
LONG = f"{TEXT} " * 30 + "They also saw a walrus."


@pytest.fixture(scope="module")
def settings_of(tiny_bert, tmp_path_factory):
    t5 = write_t5(tmp_path_factory.mktemp("models") / "tiny-t5")
    own = {"promptrank": {"weights": t5}, "samrank": {"layer": 1, "head": 2}}
    return lambda name: {"weights": tiny_bert, **own.get(name, {})}


@pytest.fixture(scope="module")
def load(settings_of):
    def system(name, device="cpu", **changes):
        return bench.load_system(name, device=device, **settings_of(name) | changes)

    return system


@pytest.fixture(scope="module", params=RANKERS)
def ranker(request, load):
    return load(request.param)


def spelled(found):
    return [phrase.text for phrase in found]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", RANKERS)
def test_a_documents_phrases_depend_neither_on_its_batch_nor_on_k(load, name, device):
    together = load(name, device).extract_batch(DOCUMENTS, 8)
    alone = load(name, device)
    for document, found in zip(DOCUMENTS[::-1], together[::-1], strict=True):
        whole = alone.extract(document, None)
        assert len(found) > 4
        assert spelled(found) == spelled(whole)[: len(found)]
        assert [p.score for p in whole] == sorted((p.score for p in whole), reverse=True)
        assert all(text.key(phrase.text) in document.keyed_text("english") for phrase in whole)


@pytest.mark.parametrize("passage", ["", " \n", "?!", "of the", "\u200b"])
def test_a_text_with_no_candidates_has_no_phrases(ranker, passage):
    assert ranker.extract(passage) == []


@pytest.mark.parametrize(
    "passage",
    [
        "Kelp",
        "KELP FORESTS",
        "The [SEP] token, </s> and kelp 🌿 forests",
        "kelp " * 700,
        "Kelp and " + "x" * 1900,
    ],
    ids=["word", "capitals", "specials", "one-run", "long-word"],
)
def test_odd_texts_get_finite_scores(ranker, passage):
    found = ranker.extract(f"{passage}. It is a forest.", None)
    assert found
    assert np.isfinite([phrase.score for phrase in found]).all()


def test_a_long_text_is_read_whole_outside_a_run(ranker):
    scores = dict(ranker.extract(LONG, None))
    assert np.isfinite(scores["walrus"])
    assert scores != dict(ranker.extract(LONG.replace("They also", "We then"), None))
    assert ranker.characters_read(bench.Document(body=LONG)) == len(LONG)


def test_a_system_that_has_loaded_its_model_can_be_sent_to_a_worker(ranker):
    found = ranker.extract(TEXT)
    assert spelled(pickle.loads(pickle.dumps(ranker)).extract(TEXT)) == spelled(found)


def test_a_run_reports_the_gold_that_a_system_did_not_read(settings_of, tmp_path):
    long = {"id": "long", "title": "", "abstract": LONG, "keywords": ["tidal turbines", "walrus"]}
    folder = write_dataset(tmp_path / "mine", test=[long, *demo_records("test")[:1]])
    settings = {name: settings_of(name) for name in RANKERS}
    unread = {}
    for result in bench.run("zero-shot", folder, settings=settings, reports=None, jobs=1, profile="smoke"):
        assert all(phrases_of(result))
        (record,) = (json.loads(path.read_text()) for path in result.predictions.parent.glob("*.json"))
        unread[record["system"]] = record["gold_unread"] > 0
    assert unread == {name: name not in ("samrank", "blendrank") for name in RANKERS}


def test_without_the_network_a_group_skips_them_and_extract_names_another_system(cli, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    cells = bench.plan("zero-shot", "demo")
    assert "all-MiniLM-L6-v2" in str(cells)
    results = bench.run("zero-shot,yake", "demo", reports=None, limit=2, jobs=1)
    skipped = {result.system: result.reason for result in results if result.status == "skipped"}
    assert set(skipped) == set(RANKERS)
    assert all("could not be downloaded" in reason for reason in skipped.values())
    message = cli("extract -", stdin=TEXT, status=1).err
    assert "could not be downloaded" in message
    assert "yake" in message


@pytest.mark.parametrize("name", ["promptrank", "samrank", "blendrank"])
def test_candidates_can_be_ngrams(load, name):
    assert "lose power" in spelled(load(name, candidates="ngrams").extract(TEXT, None))
    assert "lose power" not in spelled(load(name).extract(TEXT, None))


def test_a_model_of_the_wrong_kind_or_size_is_named(load, settings_of, tiny_bert):
    for name, changes, message in [
        ("promptrank", {"weights": tiny_bert}, "needs a T5 model"),
        ("blendrank", settings_of("promptrank"), "needs an encoder"),
        ("keybert", settings_of("promptrank"), "needs an encoder"),
        ("samrank", {"layer": 9}, "no layer 9"),
        ("samrank", {"head": 9}, "no head 9"),
        ("samrank", {"layer": None, "head": None}, "set layer and head"),
        ("keybert", {"shortest": 2}, "cannot be more than n"),
    ]:
        with pytest.raises(bench.InputError, match=message):
            load(name, **changes).extract(TEXT)


def test_keybert_pools_as_the_model_says_and_refuses_what_it_cannot_do(load, tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert, tmp_path / "pooled")
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling" / "config.json").write_text('{"pooling_mode_cls_token": true}')
    assert load("keybert", weights=folder).extract(TEXT) != load("keybert").extract(TEXT)
    (folder / "modules.json").write_text('[{"type": "sentence_transformers.models.Dense"}]')
    with pytest.raises(bench.InputError, match="uses Dense"):
        load("keybert", weights=folder).extract(TEXT)


def test_no_ngram_of_keybert_runs_past_a_title_or_a_paragraph(load):
    document = bench.Document(title="Kelp forests", body="Urchins graze\n\nOtters hunt")
    found = load("keybert", shortest=2, n=2).extract(document, None)
    assert set(spelled(found)) == {"kelp forests", "urchins graze", "otters hunt"}


@pytest.mark.parametrize("ending", ["", "."])
def test_promptranks_prefix_tree_gives_the_scores_of_a_pass_for_each_candidate(load, ending):
    import torch
    from transformers import AutoTokenizer, T5ForConditionalGeneration

    system = load("promptrank", mixed_precision=False, candidates="ngrams", ending=ending)
    tokenizer = AutoTokenizer.from_pretrained(system.settings.weights)
    model = T5ForConditionalGeneration.from_pretrained(system.settings.weights)
    source = tokenizer(f'Book:"{TEXT}"', return_tensors="pt").input_ids
    prompt = tokenizer("This book mainly talks about", add_special_tokens=False).input_ids
    candidates, scores, words = system.candidates(bench.Document(body=TEXT)), {}, len(TEXT.split())
    for phrase, spans in zip(candidates.phrases, candidates.by_key.values(), strict=True):
        own = tokenizer(phrase.lower() + ending, add_special_tokens=False).input_ids
        with torch.no_grad():
            logits = model(source, decoder_input_ids=torch.tensor([[0, *prompt[1:], *own]])).logits[0]
        total = logits.log_softmax(-1)[len(prompt) - 1 : -1][range(len(own)), own].sum().item()
        scores[phrase] = total / len(own) ** 0.6 * (spans[0][0] / words + 1.2e8 / words**3)
    assert dict(system.extract(TEXT, None)) == pytest.approx(scores, rel=1e-5)


def test_samrank_scores_pieces_as_the_paper_does():
    both_ways = np.array([[0.2, 0.3, 0.5], [0.6, 0.2, 0.2], [0.2, 0.0, 0.8]])
    assert piece_scores(both_ways) == pytest.approx([1 + 0.2 + 0.6, 0.5 + 0.6 + 0.4, 0.2])
    left_to_right = np.array([[1.0, 0, 0], [0.7, 0.3, 0], [0.5, 0.1, 0.4]])
    assert piece_scores(left_to_right) == pytest.approx([0, 0.4 + 0.75, 0.4 + 0.25 + 1])


def test_samrank_sums_a_phrases_occurrences_and_averages_a_words_own():
    passage = "kelp , kelp forest , giant kelp forest , kelp"
    candidates = noun_phrases(passage)
    ends = np.cumsum([len(word) + 1 for word in passage.split()])
    pieces = Pieces([0] * 10, np.stack([np.r_[0, ends[:-1]], ends - 1], axis=1))
    scores = 2.0 ** np.arange(10)
    assert candidates.phrases == ["kelp", "kelp forest", "giant kelp forest"]
    assert list(Occurrences(candidates, pieces, 10).scores(scores)) == [513 / 2, 12 + 192, 224]
    assert Occurrences(candidates, pieces, 5).scores(scores)[0] == 513


def test_samrank_reads_gpt2_too(load, tiny_gpt2):
    by_head = [load("samrank", weights=tiny_gpt2, layer=2, head=head).extract(LONG) for head in (1, 2)]
    assert "tidal turbines" in [phrase.lower() for phrase in spelled(by_head[0])]
    assert by_head[0] != by_head[1]


def test_blendrank_measures_the_parts_of_noun_phrases(load):
    system = load("blendrank")
    candidates = system.candidates(bench.Document(body="We saw a coastal kelp forest. The kelp has DNA."))
    names = ["count", "fragment", "head", "one_word", "acronym"]
    assert dict(
        zip(candidates.phrases, system.features(candidates, names).round(2).tolist(), strict=True)
    ) == {
        "coastal kelp": [0, 1, 0, 0, 0],
        "coastal kelp forest": [0, 0, 1, 0, 0],
        "kelp": [0.69, 0, 1, 1, 0],
        "kelp forest": [0, 1, 1, 0, 0],
        "forest": [0, 1, 1, 1, 0],
        "DNA": [0, 0, 1, 1, 1],
    }


def test_blendrank_moves_a_near_duplicate_down():
    candidates = with_parts(noun_phrases("A kelp forest and an otter"))
    assert candidates.phrases == ["kelp", "kelp forest", "forest", "otter"]
    found = choose(candidates, np.array([2.9, 3, 1, 2.6]), 1, None)
    assert found == [("kelp forest", 3), ("otter", 2.6), ("kelp", 2.4), ("forest", 0.5)]


@given(st.integers(0, 3000), st.integers(1, 600))
def test_windows_are_equal_and_cover_every_piece_once(count, room):
    ids = list(range(count))
    windows = [ids[window] for window in Pieces(ids, np.zeros((count, 2), int)).windows(room)]
    assert [piece for window in windows for piece in window] == ids
    assert len(windows) == -(-count // room)
    assert all(len(windows[-1]) - 1 <= len(window) <= room for window in windows)
