"""spanrank."""

import json
from pathlib import Path

import numpy as np
import pytest
from bench.systems.common.stopwords import STOP_WORDS
from bench.systems.common.words import spell, split_words
from bench.systems.neural.spanrank.lexicon import Lexicon
from bench.systems.neural.spanrank.selection import choose
from bench.systems.neural.spanrank.settings import SMALL_ENCODER
from bench.systems.neural.spanrank.spans import features, find_spans
from helpers import TEXT, demo_records, training, write_dataset, write_lines
from hypothesis import given
from hypothesis import strategies as st

import bench
from bench import text
from bench.data.cards import find_card
from bench.data.domain import load_domain
from bench.data.folds import Learning
from bench.data.loader import DatasetLoader
from bench.results.store import Store

PASSAGES = st.lists(
    st.sampled_from(
        ["kelp", "reefs", "the", "of", "IT", "on-line", "802.11", "Ohm's", "C++", "ﬁsh", *",.(-/½\xad\u200b"]
    ),
    max_size=14,
).map(" ".join)


def spelled(passage, words=6):
    tokens = split_words(passage)
    spans = find_spans(tokens, words, STOP_WORDS)
    return [spell(tokens[first : last + 1]) for first, last in zip(spans.first, spans.last, strict=True)]


def test_spans_cross_no_punctuation_and_end_in_no_stop_word():
    assert spelled("The quality of service, in IT. Rust") == [
        "quality",
        "quality of service",
        "service",
        "IT",
        "Rust",
    ]
    assert {"on-line", "802.11", "Ohm's law", "C++"} < set(spelled("on-line 802.11 Ohm's law C++"))
    assert max(len(span.split()) for span in spelled("kelp " * 9, 4)) == 4


@given(PASSAGES)
def test_every_span_is_a_present_phrase_with_its_key(passage):
    tokens = split_words(passage)
    spans = find_spans(tokens, 6, STOP_WORDS)
    assert [spans.keys[index] for index in spans.phrase] == list(map(text.key, spelled(passage)))
    assert all(key in text.KeyedText.of(passage, "english") for key in spans.keys)
    assert np.isfinite(features(tokens, spans)).all()


@given(
    st.lists(
        st.tuples(PASSAGES, st.frozensets(st.sampled_from(["kelp", "kelp reef", "on line", "atol"]))),
        min_size=1,
        max_size=5,
    )
)
def test_a_training_document_gets_the_features_that_it_would_have_had_unseen(documents):
    keys = [find_spans(split_words(passage), 6, STOP_WORDS).keys for passage, _ in documents]
    golds = [gold for _, gold in documents]
    for earlier in (0, 2):  # The number of documents that a first stage has counted.
        first = Lexicon(0, {}).extended(golds[1:][:earlier], keys[1:][:earlier])
        later = golds[1 + earlier :], keys[1 + earlier :]
        counted = first.extended([golds[0], *later[0]], [keys[0], *later[1]])
        assert counted.features(keys[0], golds[0]) == pytest.approx(first.extended(*later).features(keys[0]))


def test_the_number_of_phrases_follows_each_documents_probabilities():
    def count(*probabilities):
        return len(choose([bench.Keyphrase("", p) for p in probabilities], 1))

    assert [
        count(),
        count(0.01, 0.001),
        count(0.9, 0.1, 0.1),
        count(0.9, 0.8, 0.7, 0.1),
        count(0.2, 0.2, 0.2),
    ] == [0, 1, 1, 3, 3]


def test_it_returns_nested_and_adjacent_phrases_from_any_window(tiny_bert, tmp_path):
    gold = ("blade erosion", "blade", "tidal turbines")
    # The longest is longer than the text below, so that no position is new to the model.
    passages = [
        f"{'So it was. ' * n}We study blade erosion tidal turbines suffer at sea."
        for n in (0, 3, 25, 60, 85, 110, 130)
    ]
    examples = [
        bench.Example(bench.Document(body=passage), tuple((p,) for p in gold)) for passage in passages
    ]
    system = bench.load_system(
        "spanrank", profile="smoke", weights=str(tiny_bert), epochs=30, context=64, training_windows=99
    )
    system.fit(training(examples, examples, tmp_path))
    assert {phrase.text for phrase in system.extract("So it was. " * 100 + passages[0], None)} == set(gold)
    (ranked,), chosen = system.rank(passages[:1]), system.extract(passages[0], None)
    assert ranked[:3] == chosen
    assert len(ranked) > 10
    for k, own in ((None, 3), (2, 2)):
        assert system.rank_batch([examples[0].document], k) == [(ranked, own, False)]


def test_a_batch_that_is_divided_to_save_memory_gives_the_same_losses(tiny_bert, tmp_path, monkeypatch):
    examples, losses = bench.load_dataset("demo", "valid")[:8], []
    for pieces in (10_000, 300):
        monkeypatch.setattr("bench.systems.neural.spanrank.training._TRAINING_PIECES", pieces)
        system = bench.load_system("spanrank", profile="smoke", weights=str(tiny_bert), dropout=0)
        losses.append([loss for _, loss in system.fit(training(examples, [], tmp_path))["loss"]])
    assert losses[0] == pytest.approx(losses[1], rel=1e-3)


@pytest.fixture
def science():
    test, valid = demo_records("test"), demo_records("valid")
    write_dataset("data/inspec", test=test[:6], valid=[*valid[:30], test[7]])
    write_dataset(
        "data/krapivin",
        test=test[6:12],
        valid=[*valid[30:], *({**r, "id": f"again{r['id']}"} for r in valid[:30])],
    )
    write_dataset("data/nus", test=test[12:])
    write_dataset("data/duc", test=test)
    for folder in [*Path("data").iterdir(), Path("data")]:
        folder.chmod(0o555)


@pytest.mark.parametrize("seed", range(3))
def test_the_first_stage_never_trains_on_what_a_dataset_selects_or_is_tested_on(science, seed):
    loader = DatasetLoader("data")
    trained = {
        e.document.text
        for e in load_domain(loader, find_card("inspec"), [], large=False).divided(seed).train()
    }
    assert len(trained) > 25
    for name in ("inspec", "krapivin", "nus"):
        learning = Learning.load(loader, find_card(name))
        assert trained.isdisjoint(
            e.document.text for e in (*learning.folds(seed)[0].selection, *learning.test.examples)
        )


def test_all_datasets_and_folds_share_one_first_stage_and_tables_say_who_had_it(cli, science, tiny_bert):
    settings = f"--set spanrank.weights={tiny_bert} --set spanrank.first_epochs=1 --set spanrank.epochs=1"
    settings += " --set spanrank.first_split=false"
    cli(
        "run --systems spanrank --datasets inspec,nus,duc,demo --data-dir data --profile smoke",
        "--jobs=1",
        *settings.split(),
    )
    assert sum(path.is_dir() for path in Path("cache/span-rankers").iterdir()) == 1
    given = {
        cell.dataset: cell.pretrained and cell.pretrained.sources for cell in Store("results/local").cells()
    }
    both = {"inspec/valid": 30, "krapivin/valid": 56}
    assert given == {"inspec": both, "nus": both, "duc": None, "demo": None}
    notes = Path("reports/local/table2.md").read_text().splitlines()
    (note,) = [line for line in notes if "more than the papers' taggers were given" in line]
    assert " on Inspec, NUS: " in note


def test_a_stand_in_is_the_first_stage_of_its_domain_alone(cli, tiny_bert):
    test, valid = demo_records("test"), demo_records("valid")
    write_dataset("data/acm", train=[*valid[:40], test[0]], valid=valid[40:48], test=test[20:])
    write_dataset("data/inspec", test=test[:6], valid=valid[48:])
    write_dataset("data/duc", test=test[6:12])
    Path("data").chmod(0o555)
    system = f"spanrank[weights={tiny_bert},first_epochs=1,first_steps=3,second_epochs=1]"
    cli("run --datasets inspec,duc,demo --data-dir data --profile smoke --jobs 1 --systems", system)
    assert sum(path.is_dir() for path in Path("cache/span-rankers").iterdir()) == 1
    given = {cell.dataset: cell.pretrained for cell in Store("results/local").cells()}
    assert (given["demo"], given["duc"]) == (None, None)
    notes = Path("reports/local/table2.md").read_text()
    assert "on Inspec: first learnt from acm/train (40)," in notes
    assert "from the same conferences" in notes


def test_in_bfloat16_a_text_gets_the_same_phrases_in_any_batch(tiny_bert, tmp_path, monkeypatch):
    monkeypatch.setattr("bench.systems.neural.spanrank.network.has_bfloat16", lambda _: True)
    examples = bench.load_dataset("demo", "valid")[:8]
    system = bench.load_system("spanrank", profile="smoke", weights=str(tiny_bert), mixed_precision=True)
    system.fit(training(examples, [], tmp_path))
    passages = [example.document.text for example in examples]
    assert system.rank(passages) == [system.rank([passage])[0] for passage in passages]


def test_one_command_trains_it_and_a_second_uses_it(cli, tiny_bert):
    write_lines("mine.jsonl", demo_records("valid"))
    cli(
        "train --system spanrank --dataset mine.jsonl --out model --profile cpu",
        f"--set=spanrank.weights={tiny_bert}",
    )
    tiny_bert.rename(away := tiny_bert.with_name("away"))  # The saved folder holds all that it needs.
    try:
        found = json.loads(cli("extract --system model - --json", stdin=TEXT).out)
    finally:
        away.rename(tiny_bert)
    assert found["keyphrases"]
    assert all(phrase in TEXT for phrase in found["keyphrases"])


def test_a_model_that_is_no_encoder_is_refused(tiny_gpt2):
    with pytest.raises(bench.InputError, match="not an encoder like BERT"):
        bench.load_system("spanrank", profile="smoke", weights=str(tiny_gpt2), trained_on="demo")


def test_its_english_encoders_are_not_used_on_other_languages(tiny_bert):
    with pytest.raises(bench.UnavailableError, match="only knows English"):
        bench.load_system("spanrank", profile="cpu", language="de", weights=SMALL_ENCODER)
    assert bench.load_system("spanrank", language="de", weights=str(tiny_bert)).language == "german"
