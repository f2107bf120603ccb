"""Score spanrank and TransKP against the number of ACM abstracts that they learn from.

    python benchmarks/learning_curve.py spanrank 200 1200 all --data-dir DATA

Each point is the `cpu` network, trained on a sample of acm/train without copies of test documents. spanrank
has its first stage only. TransKP selects its epoch and bias on KP20k's learning split, as in a run. The
scores are KDD's F1@M under the transkp protocol, and nothing is chosen by them.
"""

import argparse
import random
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.systems.neural.spanrank.network import SpanRanker
from bench.systems.neural.spanrank.training import first_stage
from measuring import show

import bench
from bench.data.cards import find_card
from bench.data.loader import DatasetLoader
from bench.running.training_data import load_training_data


def spanrank(loader, documents, scratch):
    system = bench.load_system("spanrank", profile="cpu", first_documents=documents)
    domain = load_training_data(loader, find_card("kdd"), system.learns_from, {}).domain
    training = bench.Training((), (), 0, system.device, loader.cache, scratch, domain)
    model = SpanRanker.load(system.settings, first_stage(system.settings, domain, training)[0], system.device)
    return lambda docs: list(map(model.choose, model.rank([doc.text for doc in docs], system.language)))


def transkp(loader, documents, scratch):
    system = bench.load_system("transkp", profile="cpu")
    (fold,) = load_training_data(loader, find_card("kdd"), system.learns_from, {}).learning.folds(0)
    sample = random.Random(0).sample(list(fold.train), documents) if documents else fold.train
    # Six passes over a sample are what the profile allows, as long as they fit in a large split's epochs.
    system = bench.load_system("transkp", profile="cpu", epoch_pieces=system.settings.large_epoch_pieces)
    system.fit(bench.Training(sample, fold.selection, 0, system.device, loader.cache, scratch))
    return lambda docs: system.extract_batch(docs, None)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", choices=["spanrank", "transkp"])
    parser.add_argument("documents", nargs="+", help="Numbers of documents, or `all`.")
    parser.add_argument("--data-dir")
    options = parser.parse_args()
    loader, rows = DatasetLoader(options.data_dir), []
    train = {"spanrank": spanrank, "transkp": transkp}[options.system]
    for count in options.documents:
        with TemporaryDirectory() as scratch:
            extract = train(loader, None if count == "all" else int(count), Path(scratch))
        docs = list(loader.test(find_card("kdd")).documents())
        phrases = {doc.id: [p.text for p in own] for doc, own in zip(docs, extract(docs), strict=True)}
        result = bench.score(phrases, "kdd", protocol="transkp", data_dir=options.data_dir)
        rows.append([count, f"{result.scores['F1@M']:.3f}"])
    show(f"{options.system}: F1@M under transkp", ["Documents", "KDD"], rows)


if __name__ == "__main__":
    main()
