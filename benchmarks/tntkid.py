"""TNT-KID at the paper's size, beside its authors' code."""

import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

from measuring import beside, seconds, show

import bench
from bench.io.cache import Cache

BATCH, CONTEXT, PIECES, DOCUMENTS = 8, 256, 32_000, 128


def _rate(work, count, device):
    import torch

    def finished():
        work()
        if device != "cpu":
            torch.cuda.synchronize()

    return count / seconds(finished)


def _extraction_rate(system, passages):
    system.extract_batch(passages[-BATCH:])
    return _rate(lambda: system.extract_batch(passages[:-BATCH], None), len(passages) - BATCH, system.device)


def _paper_size(train, device, mixed):
    """Trained for one epoch, and its history. Weights do not affect its speed, so it is not pretrained."""
    from bench.systems.neural.fine_tuning import fine_tune
    from bench.systems.neural.tntkid.network import TntKidTagger
    from bench.systems.neural.vocabulary import PieceVocabulary, count_words

    class FullVocabulary(PieceVocabulary):
        """Inspec alone yields fewer pieces than the paper's model has rows for."""

        def __len__(self):
            return PIECES

    vocabulary = FullVocabulary.learn(count_words(bench.load_dataset("inspec", "valid")), PIECES)

    class Tagger(TntKidTagger):
        @classmethod
        def create(cls, settings, training):
            return cls(settings, vocabulary), {}

    system = bench.load_system("tntkid", profile="paper", device=device, epochs=1, mixed_precision=mixed)
    system.benchmarking = True
    for examples in (train[:BATCH], train):  # The first pass warms up.
        with tempfile.TemporaryDirectory() as name:
            given = bench.Training(examples, [], 0, device, Cache(Path(name)), Path(name))
            system._model, history = fine_tune(Tagger, system.settings, given)
    return system, history


def _authors(checkout, tagger, train, test, device):
    """Their rates, given the same pieces and tags, ready-made and padded to 256, and with no decoding."""
    import torch

    sys.path.insert(0, str(checkout))
    from model.transformer import TransformerModel

    sizes = {"n_ctx": CONTEXT, "n_embd": 512, "n_head": 8, "n_layer": 8, "vocab_size": PIECES}
    switches = {"classification": True, "rnn": True, "cuda": device != "cpu"}
    switches |= dict.fromkeys(["POS_tags", "masked_lm", "crf", "adaptive"], False)
    config = SimpleNamespace(
        **sizes, **switches, cutoffs=[20_000, 30_000], layer_norm_epsilon=1e-6, initializer_range=0.02
    )
    model = TransformerModel(config).to(device)
    optimiser = torch.optim.Adam(model.parameters(), lr=3e-4)

    def batches(examples):
        ids, labels = torch.zeros(2, len(examples), CONTEXT, dtype=torch.long)
        for row, (inputs, tags) in enumerate(tagger.training_windows(examples)):
            ids[row, : len(tags)] = torch.tensor(inputs[:, 0])
            labels[row, : len(tags)] = torch.tensor(tags + 1)
        return list(zip(ids.to(device).split(BATCH), labels.to(device).split(BATCH), strict=True))

    def fit(given):
        for ids, labels in given:
            optimiser.zero_grad()
            model(ids, lm_labels=labels).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 0.25)
            optimiser.step()

    @torch.no_grad()
    def predict(given):
        for ids, _ in given:
            model(ids, predict=True)

    rates = []
    for work, examples in ((fit, train), (predict, test)):
        given = batches(examples)
        model.train(work is fit)
        work(given[:1])
        rates.append(_rate(lambda work=work, given=given: work(given), len(examples), device))
    return rates


def _share_of_products(system, passages, rate):
    """Prediction's products with weights, as a share of the device's best rate on large float32 matrices."""
    import torch
    from bench.systems.common.kernels import Linear

    layer, rows = Linear(2048, 2048).to(system.device), torch.randn(4096, 2048, device=system.device)
    with torch.no_grad():
        best = max(_rate(lambda: layer(rows), rows.numel() * 2048, system.device) for _ in range(5))
    model = system.model
    weights = sum(
        w.numel()
        for name, w in model.named_parameters()
        if w.dim() == 2 and "embedding" not in name and "position" not in name
    )
    pieces = sum(len(model.encode(passage, whole=False).windows[0].inputs) for passage in passages) / len(
        passages
    )
    return f"{rate * pieces * weights / best:.0%}"


def tntkid(options, folder):
    train, test = (
        bench.load_dataset("inspec", "valid")[:DOCUMENTS],
        bench.load_dataset("inspec")[: DOCUMENTS + BATCH],
    )
    passages = [example.document.text for example in test]
    runs = [_paper_size(train, options.device, mixed) for mixed in (True, False)]
    system, checkout = runs[0][0], options.peers / "tnt_kid"
    predicting, peer = _extraction_rate(system, passages), [None, None]
    if checkout.exists() and find_spec("torchcrf"):
        peer = _authors(checkout, system.model, train, test[:DOCUMENTS], options.device)
    rows = [
        [f"Training in {h['precision']}", *beside(len(train) / h["seconds"], peer[0], ".1f")] for _, h in runs
    ]
    rows.append(["Prediction", *beside(predicting, peer[1], ".1f")])
    show(
        "TNT-KID at the paper's size, in documents a second",
        ["Work", "Ours", "Its authors' code", "Ratio"],
        rows,
    )
    share = _share_of_products(system, passages[:DOCUMENTS], predicting)
    print(f"\nPrediction reaches {share} of the matrix-product rate.")
