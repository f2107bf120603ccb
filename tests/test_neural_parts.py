"""The networks' parts against plain computations of their equations."""

import itertools
import math

import numpy as np
import pytest
import torch
from bench.systems.common.words import split_words
from bench.systems.neural import tags, vocabulary
from bench.systems.neural.batching import NO_WORD, slide, training_batches
from bench.systems.neural.crf import Crf
from bench.systems.neural.heads import SoftmaxHead
from bench.systems.neural.layers import BiLstm
from bench.systems.neural.tntkid.adaptive import AdaptiveEmbedding, AdaptiveSoftmax
from bench.systems.neural.tntkid.encoder import Encoder
from bench.systems.neural.tntkid.inputs import marked_words
from bench.systems.neural.tntkid.pretraining import LanguageModel, mask_pieces
from bench.systems.neural.tntkid.settings import TntKidSettings
from bench.systems.neural.vocabulary import MASK, PieceVocabulary
from hypothesis import given
from hypothesis import strategies as st

import bench
from bench import text


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def randomised(module):
    for parameter in module.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    return module.eval()


def prefix_mask(lengths, longest):
    return torch.arange(longest) < torch.tensor(lengths)[:, None]


@pytest.mark.parametrize("pretraining", ["autoregressive", "masked"])
def test_the_encoder_equals_the_papers_equations_written_out(pretraining):
    settings = TntKidSettings(layers=2, width=8, heads=2, feed_forward=16, pretraining=pretraining)
    encoder, ids = randomised(Encoder(settings, 30, 0.3)), torch.randint(4, 30, (5,))
    angles = torch.tensor([[(255 - i) / 10_000 ** (2 * j / 8) for j in range(4)] for i in range(5)])
    states = 16 * encoder.embedding.tables[0][ids]
    for block in encoder.blocks:
        query, key, value = block.attention.content(block.attention_norm(states)).split(8, dim=1)
        position_key = block.attention.position(torch.cat([angles.sin(), angles.cos()], dim=1))
        outputs, diagonals = [], []
        for head in (slice(0, 4), slice(4, 8)):
            scores = (query[:, head] @ key[:, head].T + query[:, head] @ position_key[:, head].T) / math.sqrt(
                4
            )
            weights = (scores + torch.ones(5, 5).triu(1) * -1e9 * (pretraining != "masked")).softmax(1)
            outputs.append(weights @ value[:, head])
            diagonals.append(weights.diagonal())
        states = states + torch.cat(outputs, dim=1)
        states = states + block.feed_forward(states)
    padded, lengths = torch.zeros(1, 8, 2, dtype=torch.long), torch.tensor([5])
    padded[0, :5, 0] = ids
    assert torch.allclose(encoder(padded, lengths)[0, :5], encoder.norm(states), atol=1e-4)
    assert torch.allclose(
        encoder.attention_diagonal(padded, lengths)[0, :, :5], torch.stack(diagonals), atol=1e-4
    )


@pytest.mark.parametrize("positives", [0.3, 0.0])
def test_the_loss_is_the_mean_over_positives_plus_the_mean_over_negatives(positives):
    scores, gold, mask = (
        torch.randn(3, 6, 2),
        (torch.rand(3, 6) < positives).long(),
        prefix_mask([6, 2, 4], 6),
    )
    losses = {0: [], 1: []}
    for row, at in mask.nonzero().tolist():
        losses[int(gold[row, at])].append(-scores[row, at].log_softmax(0)[gold[row, at]])
    expected = sum(sum(values) / len(values) for values in losses.values() if values)
    assert SoftmaxHead().loss(scores, gold, mask).item() == pytest.approx(expected.item())


@pytest.mark.parametrize(("size", "lengths"), [(2, [1]), (2, [7, 1, 4]), (3, [5, 2])])
def test_the_crf_equals_enumerating_every_path(size, lengths):
    crf, mask = randomised(Crf(size)), prefix_mask(lengths, max(lengths))
    emissions, gold = torch.randn(*mask.shape, size), torch.randint(size, mask.shape)
    best, marginals, loss = crf.decode(emissions, mask), crf.marginals(emissions, mask), 0
    for row, length in enumerate(lengths):
        paths = list(itertools.product(range(size), repeat=length))
        scores = [
            crf.start[path[0]]
            + sum(emissions[row, at, tag] for at, tag in enumerate(path))
            + sum(crf.transitions[pair] for pair in itertools.pairwise(path))
            + crf.end[path[-1]]
            for path in paths
        ]
        probabilities = torch.stack(scores).softmax(0)
        loss -= probabilities[paths.index(tuple(gold[row, :length].tolist()))].log()
        assert tuple(best[row, :length].tolist()) == paths[probabilities.argmax()]
        expected = torch.einsum("p,plt->lt", probabilities, torch.eye(size)[torch.tensor(paths)])
        assert torch.allclose(marginals[row, :length], expected, atol=1e-5)
    ours = crf.loss(emissions, gold, mask) * sum(lengths)
    assert ours.item() == pytest.approx(loss.item(), abs=1e-4)
    for pair in zip(
        *(torch.autograd.grad(value, [crf.start, crf.end]) for value in (ours, loss)), strict=True
    ):
        assert torch.allclose(*pair, atol=1e-4)


def test_the_bilstm_equals_torchs_own_on_each_unpadded_row():
    ours, theirs = BiLstm(3, 4, 2, 0.3).eval(), torch.nn.LSTM(3, 4, 2, bidirectional=True)
    for suffix, layers in (("", ours.rightward), ("_reverse", ours.leftward)):
        for depth, layer in enumerate(layers):
            for name, value in layer.named_parameters():
                getattr(theirs, name.replace("l0", f"l{depth}") + suffix).data = value.data
    states, lengths = torch.randn(3, 6, 3), [6, 1, 4]
    found = ours(states, prefix_mask(lengths, 6))
    for row, length in enumerate(lengths):
        assert torch.allclose(
            found[row, :length], sum(theirs(states[row, :length])[0].chunk(2, dim=1)), atol=1e-6
        )


def test_the_adaptive_softmax_is_a_distribution_tied_to_the_inputs():
    embedding = AdaptiveEmbedding(20, 8, [5, 12, 99], 2)
    softmax, state = randomised(AdaptiveSoftmax(randomised(embedding))), torch.randn(1, 8)
    found = torch.stack(
        [-softmax.loss(embedding, state, np.array([0]), np.array([piece])) for piece in range(20)]
    )
    assert found.exp().sum().item() == pytest.approx(1)
    within_band = (embedding(torch.arange(5, 12)) @ state[0] + softmax.biases[1]).log_softmax(0)
    assert torch.allclose(found[5:12].log_softmax(0), within_band, atol=1e-5)


def test_the_autoregressive_model_cannot_see_the_piece_that_it_predicts():
    model, generator = (
        LanguageModel(TntKidSettings(layers=1, width=16, heads=2, feed_forward=32), 12),
        np.random.default_rng(0),
    )
    optimiser = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(60):
        loss = model.loss(generator.integers(4, 12, (16, 17, 2)), generator)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    assert loss.item() == pytest.approx(math.log(8), abs=0.1)


def test_masking_follows_berts_proportions():
    inputs = np.full((100_000, 2), 7)
    rows, targets = mask_pieces(inputs, 1000, np.random.default_rng(0))
    assert (targets == 7).all()
    assert (np.delete(inputs, rows, axis=0) == 7).all()
    shares = [len(rows) / len(inputs), (inputs[rows, 0] == MASK).mean(), (inputs[rows, 0] == 7).mean()]
    assert shares == pytest.approx([0.15, 0.8, 0.1], abs=0.01)


def test_frequent_words_and_marks_are_one_piece_each():
    vocabulary = PieceVocabulary.learn(
        {"this": 900, ".": 900, "turbine": 500, "turbines": 40, "thin": 30}, 200
    )
    assert [len(vocabulary.ids(word)) for word in ("this", ".", "turbine")] == [1, 1, 1]


def test_a_marker_follows_each_sentence():
    words, _, _ = marked_words(split_words('Dr. Li left the U.S. at 3.5 pm. "Why?" Rain'), tagged=False)
    assert [part.split()[-2:] for part in " ".join(words).split("<eos>")] == [
        ["pm", "."],
        ["?", '"'],
        ["rain"],
        [],
    ]


def test_every_stemmed_occurrence_is_tagged():
    tokens = split_words("Real-time Controls beat real time, control; real/time control")
    spans = tags.gold_spans(tokens, [text.key("real time control"), text.key("time")], "english")
    assert "".join(map(str, tags.binary_tags(len(tokens), spans))) == "11110010001111"
    assert "".join(map(str, tags.bio_tags(len(tokens), spans))) == "21110020002111"


def test_decoding_keeps_runs_of_up_to_four_words_with_no_punctuation_each_once():
    tokens = split_words(
        "Ohm's law | a b c d e | x, y | state-of-the-art deep neural net- | kelp | Kelps ohm | kelps"
    )
    marked = np.array([token.text != "|" for token in tokens]).astype(int)
    probabilities = np.array([{"ohm": 1.0, "kelp": 0.9}.get(token.text, 0.6) for token in tokens])
    assert tags.decode_runs(tokens, marked, probabilities) == [
        ("kelp", 0.9),
        ("Kelps ohm", 0.8),
        ("Ohm's law", 0.7333),
        ("state-of-the-art deep neural net", 0.6),
    ]


def test_a_phrase_is_a_b_and_the_is_after_it():
    found = tags.decode_bio(split_words("a b c d e f g"), np.array([1, 2, 1, 2, 0, 1, 2]), np.arange(7) / 10)
    assert found == [("g", 0.6), ("d", 0.3), ("b c", 0.15)]


@given(
    st.lists(st.tuples(st.integers(1, 3) | st.integers(1, 30), st.booleans()), max_size=60),
    st.integers(8, 20),
)
def test_windows_fit_the_context_and_trust_each_word_once(sizes, context):
    words = np.array(
        [w for word, (size, end) in enumerate(sizes) for w in [word] * size + [NO_WORD] * end], dtype=int
    )
    windows = slide(np.arange(len(words)), words, context, whole=True)
    assert [word for window in windows for word in window.trusted] == list(range(len(sizes)))
    assert all(
        0 < len(window.inputs) <= context and set(window.trusted) <= set(window.words) for window in windows
    )
    assert len(slide(np.arange(len(words)), words, context, whole=False)) == bool(sizes)


def test_an_epoch_keeps_to_its_budget_and_groups_like_lengths():
    lengths = np.random.default_rng(0).integers(10, 250, 3000)
    batches = training_batches(lengths, 8, 50_000, np.random.default_rng(1))
    used = np.concatenate(batches)
    assert len(set(used)) == len(used)
    assert 49_750 < lengths[used].sum() <= 50_000
    assert sum(lengths[batch].max() * len(batch) for batch in batches) < 1.1 * lengths[used].sum()


def test_pieces_are_learnt_from_a_bounded_sample_however_large_the_corpus(monkeypatch):
    monkeypatch.setattr(vocabulary, "_MOST_OCCURRENCES", 20_000)
    counts = vocabulary.count_words(bench.load_dataset("demo", "valid"))
    huge = {word: count * 10**9 for word, count in counts.items()}
    assert sum(count for _, count in vocabulary._thinned(huge)) == 20_000
    assert dict(vocabulary._thinned(counts)) == counts
    assert len(vocabulary.PieceVocabulary.learn(huge, 1500).ids("the")) == 1
