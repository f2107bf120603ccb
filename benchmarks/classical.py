"""The classical systems beside their peers, from raw text to phrases on one core.

    python benchmarks/classical.py [--dataset inspec]

pke, where it is installed, gets its best case: one batched spaCy pass, with a model that is already loaded.
Each system is warmed up on the learning split, and then timed on test documents that it has not seen.
"""

import argparse
import time

from threadpoolctl import threadpool_limits

import bench
from bench import text
from systems import words

PKE_MODELS = {"tfidf": "TfIdf", "textrank": "TextRank", "singlerank": "SingleRank", "kea": "Kea"}


def rate(extract_all, warm_up, texts):
    extract_all(warm_up)
    started = time.perf_counter()
    extract_all(texts)
    return len(texts) / (time.perf_counter() - started)


def bare_yake(texts):
    from yake import KeywordExtractor

    extractor = KeywordExtractor(top=10)
    return [extractor.extract_keywords(passage) for passage in texts]


def bare_rakun(texts):
    from rakun2 import RakunKeyphraseDetector

    detector = RakunKeyphraseDetector()
    return [detector.find_keywords(passage, input_type="string") for passage in texts]


def peer(name, **learning):
    if name not in PKE_MODELS:
        return {"yake": bare_yake, "rakun": bare_rakun}.get(name)
    try:
        return bench.load_system(f"pke:{PKE_MODELS[name]}", **learning).extract_batch
    except bench.UnavailableError:
        return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", default="inspec")
    parser.add_argument("--data-dir")
    options = parser.parse_args()
    learning = {"trained_on": options.dataset, "data_dir": options.data_dir}
    valid, test = (
        [
            example.document.text
            for example in bench.load_dataset(options.dataset, split, data_dir=options.data_dir)
        ]
        for split in ("valid", "test")
    )
    print(f"Documents a second on {options.dataset}\n{'system':12}{'ours':>8}{'peer':>8}")
    for name in ("tfidf", "textrank", "singlerank", "kea", "maui", "yake", "rakun"):
        system, other = bench.load_system(name, **learning), peer(name, **learning)
        # Otherwise one system would profit from the test words that the one before it had stemmed.
        text._chunk_stemmer.cache_clear()
        words._chunk_splitter.cache_clear()
        with threadpool_limits(1):
            ours = rate(system.extract_batch, valid[:200], test)
            theirs = other and rate(other, valid[:200], test)
        print(f"{name:12}{ours:8.0f}" + (f"{theirs:8.0f}{ours / theirs:7.1f}x" if theirs else ""), flush=True)


if __name__ == "__main__":
    main()
