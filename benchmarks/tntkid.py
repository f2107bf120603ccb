"""Paper-size TNT-KID beside its authors' code, in training and prediction on Inspec.

    python benchmarks/tntkid.py --authors CHECKOUT_OF_EMBEDDIA_TNT_KID [--device cuda]

The peer needs pytorch-crf. It gets the same pieces and tags, ready-made and padded to 256 as published,
and is timed without its decoding. Ours is timed from raw text to phrases. Weights do not affect speed, so
neither model is pretrained.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import torch

import bench
from bench.cache import Cache
from systems.neural.fine_tuning import fine_tune
from systems.neural.vocabulary import PieceVocabulary, count_words
from systems.tntkid.network import TntKidTagger

BATCH, CONTEXT, PIECES = 8, 256, 32_000


def timed(work, device):
    started = time.perf_counter()
    work()
    if device != "cpu":
        torch.cuda.synchronize()
    return time.perf_counter() - started


class FullVocabulary(PieceVocabulary):
    """Inspec alone yields fewer pieces than the paper's model has rows for."""

    def __len__(self):
        return PIECES


def ours(vocabulary, train, test, device, mixed):
    class Tagger(TntKidTagger):
        @classmethod
        def create(cls, settings, training):
            return cls(settings, vocabulary), {}

    system = bench.load_system("tntkid", profile="paper", device=device, epochs=1, mixed_precision=mixed)
    system.benchmarking = True
    with tempfile.TemporaryDirectory() as folder:
        for examples in (train[:BATCH], train):  # The first pass warms up.
            scratch = Path(tempfile.mkdtemp(dir=folder))
            model, history = fine_tune(
                Tagger, system.settings, bench.Training(examples, [], 0, device, Cache(scratch), scratch)
            )
    system._model = model
    documents = [example.document for example in test]
    system.extract_batch(documents[:BATCH])
    seconds = timed(lambda: system.extract_batch(documents, None), device)
    return model, history["precision"], len(train) / history["seconds"], len(test) / seconds


def authors(checkout, tagger, train, test, device):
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
        for row, (window, tags) in enumerate(tagger.training_windows(examples)):
            ids[row, : len(tags)], labels[row, : len(tags)] = (
                torch.tensor(window.inputs[:, 0]),
                torch.tensor(tags + 1),
            )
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
        rates.append(len(examples) / timed(lambda work=work, given=given: work(given), device))
    return rates


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--authors", type=Path, required=True)
    parser.add_argument("--data-dir")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--documents", type=int, default=128)
    options = parser.parse_args()
    valid, test = (
        bench.load_dataset("inspec", split, data_dir=options.data_dir) for split in ("valid", "test")
    )
    vocabulary = FullVocabulary.learn(count_words(valid), PIECES)
    train, test = valid[: options.documents], test[: options.documents]
    runs = [ours(vocabulary, train, test, options.device, mixed) for mixed in (True, False)]
    peer = authors(options.authors, runs[0][0], train, test, options.device)
    print(f"Documents a second on {options.device}, {torch.get_num_threads()} threads")
    print(f"authors' code:            training {peer[0]:7.1f}         prediction {peer[1]:7.1f}")
    for _, precision, *rates in runs:
        training, prediction = (
            f"{rate:7.1f} ({rate / theirs:4.1f}x)" for rate, theirs in zip(rates, peer, strict=True)
        )
        print(f"ours, trained in {precision:8} training {training} prediction {prediction}")


if __name__ == "__main__":
    main()
