"""Train word vectors on a corpus, and write them in GloVe's format, for where GloVe cannot be had.

    python benchmarks/word_vectors.py CORPUS.jsonl OUT.txt

They are the truncated SVD of a matrix of positive pointwise mutual information, and are not GloVe. The
documents of every test set in the data folder are left out.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from bench import text
from bench.data.cards import groups
from bench.data.leakage import HeldOut
from bench.data.loader import DatasetLoader
from bench.data.readers import read_documents

WORDS, SIZE, WINDOW = 24_000, 128, 2


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--data-dir")
    options = parser.parse_args()
    loader = DatasetLoader(options.data_dir)
    tests = HeldOut(
        e.document
        for card in groups()["all"]
        if loader.local_path(card, "test")
        for e in loader.test(card).examples
    )
    numbers, counts, parts = {}, Counter(), []
    for document in read_documents(options.corpus):
        if document not in tests:
            tokens = text.tokens(document.text)
            counts.update(tokens)
            parts.append(
                np.array([numbers.setdefault(token, len(numbers)) for token in tokens], dtype=np.int32)
            )
    words = [word for word, _ in counts.most_common(WORDS)]
    ranks = np.full(len(numbers), len(words), dtype=np.int32)
    ranks[[numbers[word] for word in words]] = np.arange(len(words))
    stream, shape = ranks[np.concatenate(parts)], (len(words) + 1,) * 2
    pairs = sum(
        sparse.coo_array(
            (np.full(len(stream) - gap, 1 / gap, np.float32), (stream[:-gap], stream[gap:])), shape
        ).tocsr()
        for gap in range(1, WINDOW + 1)
    )
    pairs = (pairs + pairs.T)[:-1, :-1].tocoo()
    totals = pairs.sum(axis=1)
    contexts = totals**0.75 / (totals**0.75).sum()
    pairs.data = np.log(pairs.data / totals[pairs.row] / contexts[pairs.col]).clip(min=0)
    left, values, _ = randomized_svd(pairs.tocsr(), SIZE, random_state=0)
    with options.out.open("w", encoding="utf-8") as file:
        for word, vector in zip(words, normalize(left * np.sqrt(values)), strict=True):
            print(word, *(f"{value:.4f}" for value in vector), file=file)


if __name__ == "__main__":
    main()
