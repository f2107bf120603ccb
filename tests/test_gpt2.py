"""GPT-2's pieces, its features, and doing without it."""

from pathlib import Path

import numpy as np
import pytest
import torch
from bench.systems.neural.batching import collate
from bench.systems.neural.gpt2 import backbone
from bench.systems.neural.gpt2.network import Gpt2Tagger
from bench.systems.neural.gpt2.settings import Gpt2Settings
from helpers import TEXT

import bench
from bench.io.cache import Cache

PASSAGES = [
    "Naïve café-style re\u0301sume\u0301s — Škrlj’s state-of-the-art 🌊 C++ <|endoftext|> x",
    TEXT * 30,
]


@pytest.mark.parametrize("frozen", [True, False])
@pytest.mark.parametrize("passage", PASSAGES, ids=["accents", "long"])
@torch.no_grad()
def test_each_word_gets_the_state_of_its_own_last_piece(tiny_gpt2, passage, frozen):
    model = Gpt2Tagger(
        Gpt2Settings(frozen=frozen, context=40, mixed_precision=False), tiny_gpt2, pretrained=True
    ).eval()
    plain, encoded = backbone.load_model(tiny_gpt2).eval(), model.encode(passage, whole=True)
    assert [word for window in encoded.windows for word in window.trusted] == list(range(len(encoded.tokens)))
    states = model.word_states(collate(encoded.windows, model.device))
    for window, found in zip(encoded.windows, states, strict=True):
        ids, start = window.inputs[:, 0].tolist(), 0
        expected = plain(torch.tensor([[0, *ids]])).last_hidden_state[0, 1:]
        for word, last, state in zip(window.words, window.inputs[:, 1].nonzero()[0], found, strict=False):
            assert (
                model.tokenizer.pretrained.decode(ids[start : last + 1]).strip() == encoded.tokens[word].text
            )
            assert torch.allclose(state, expected[last], atol=5e-3)
            start = last + 1
        assert start == len(ids)


def test_frozen_features_are_computed_once_for_all_epochs_and_both_heads(tiny_gpt2, monkeypatch):
    calls, states = [], backbone.states
    monkeypatch.setattr(backbone, "states", lambda *args: calls.append(1) or states(*args))
    for name in ("gpt2", "gpt2-bilstm-crf"):
        bench.load_system(name, profile="smoke", trained_on="demo", weights=tiny_gpt2)
    assert len(calls) == 56


def test_with_no_network_a_group_skips_it_by_name_and_succeeds(cli, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("bench.core.registry.groups", lambda: {"all": ["gpt2", "transkp-glove", "textrank"]})
    line = "run --datasets demo --profile smoke --systems"
    assert "To download: openai-community/gpt2" in cli(line, "all", "--dry-run").out
    shown = cli(line, "all").out
    assert "skipped: openai-community/gpt2 could not be downloaded" in shown
    assert "skipped: GloVe is not downloaded" in shown
    assert cli(line, "gpt2", "--json", status=1).json[0]["status"] == "failed"


def test_a_folder_that_is_not_gpt2_is_named():
    Path("empty").mkdir()
    with pytest.raises(bench.InputError, match="does not hold a GPT-2"):
        bench.load_system("gpt2", profile="smoke", trained_on="demo", weights="empty")


@pytest.mark.parametrize(
    "damage", [lambda data: data[:100], lambda data: b"", lambda d: d[:900] + b"!!" + d[902:]]
)
def test_damaged_features_are_computed_again(tiny_gpt2, tmp_path, damage):
    frozen, cache = backbone.Frozen(tiny_gpt2, "tiny", torch.device("cpu"), False), Cache(tmp_path)
    inputs = np.column_stack([np.arange(300, 330), np.ones(30, dtype=int)])
    whole = frozen.words(inputs, cache)
    (path,) = tmp_path.glob("gpt2-features/*")
    path.write_bytes(damage(path.read_bytes()))
    assert (frozen.words(inputs, cache) == whole).all()
