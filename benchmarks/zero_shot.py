"""Time keybert, blendrank and promptrank beside their peers, on one thread and Inspec's validation abstracts.

    BENCH_DATA_DIR=DATA python benchmarks/zero_shot.py

It needs the keybert package, and takes about two minutes. Speeds are by CPU time, with the models loaded.
"""

import time

import torch
from bench.systems.common import hub
from bench.systems.zero_shot.base import MINILM, T5_BASE
from bench.systems.zero_shot.keybert import KeyBert
from measuring import beside, show, texts

import bench
from bench.core import labels

PADDED_PASSES = 8


def rate(work, passages, warm_up):
    """Give the documents a second of `work`, after a call on other documents."""
    work(warm_up)
    started = time.process_time()
    work(passages)
    return len(passages) / (time.process_time() - started)


def ours(name, **settings):
    system = bench.load_system(name, device="cpu", **settings)
    system.benchmarking = True  # It then reads as much of a text as its peer does.
    return system.extract_batch


def padded_rate(passages):
    """Time PromptRank as its authors run it: a float32 pass, padded to 512 pieces, for each occurrence.

    Every such pass has the same shape, so the time of one batch gives that of any number of them.
    """
    from transformers import AutoTokenizer, T5ForConditionalGeneration

    folder, system = hub.fetch(T5_BASE), bench.load_system("promptrank", device="cpu")
    tokenizer, model = (
        AutoTokenizer.from_pretrained(folder),
        T5ForConditionalGeneration.from_pretrained(folder),
    )
    candidates = [system.candidates(bench.Document(body=passage)) for passage in passages]
    occurrences = sum(len(spans) for own in candidates for spans in own.by_key.values())

    @torch.inference_mode()
    def score(phrases):
        options = {"padding": "max_length", "truncation": True, "return_tensors": "pt"}
        source = tokenizer([f'Book:"{passages[0]}"'] * len(phrases), max_length=512, **options)
        target = tokenizer(
            [f"This book mainly talks about {own} ." for own in phrases], max_length=30, **options
        )
        model(**source, decoder_input_ids=target.input_ids).logits.softmax(-1)

    phrases = [phrase for own in candidates for phrase in own.phrases]
    return rate(score, phrases[:PADDED_PASSES], phrases[:1]) * len(passages) / occurrences


def zero_shot(*_):
    from keybert import KeyBERT
    from sentence_transformers import SentenceTransformer

    torch.set_num_threads(1)
    passages = texts("inspec", "valid")
    many, few, warm_up = passages[:128], passages[:40], passages[-2:]
    package = KeyBERT(SentenceTransformer(str(hub.fetch(MINILM, KeyBert.model_files)), device="cpu"))

    def theirs(longest):
        return lambda batch: package.extract_keywords(batch, keyphrase_ngram_range=(1, longest), top_n=10)

    words, ngrams = rate(theirs(1), many, warm_up), rate(theirs(3), few, warm_up)
    padded = padded_rate(few)
    peer, authors = "the keybert package, 1- to 3-grams, batched", "a padded pass for each occurrence"
    trials = [
        ("keybert", {}, many, "the package, batched", words),
        ("keybert", {"n": 3}, few, peer, ngrams),
        ("blendrank", {}, few, peer, ngrams),
        ("blendrank", {"mixed_precision": False}, few, peer, ngrams),
        ("promptrank", {}, few, authors, padded),
        ("promptrank", {"mixed_precision": False}, few, authors, padded),
    ]
    rows = [
        [labels.spell(name, changes), who, *beside(rate(ours(name, **changes), batch, warm_up), speed, ".3g")]
        for name, changes, batch, who, speed in trials
    ]
    show("Documents a second, with pretrained models", ["System", "Peer", "Ours", "Theirs", "Ratio"], rows)


if __name__ == "__main__":
    zero_shot()
