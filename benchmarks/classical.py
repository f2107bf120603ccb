"""The classical systems beside pke, yake and rakun2."""

import gc
import json
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from bench.systems.classical import pke
from measuring import beside, command, python, seconds, show, texts
from threadpoolctl import threadpool_limits

import bench
from bench import text
from bench.data.cards import groups
from bench.data.loader import DatasetLoader
from bench.text.memo import Memo

PKE_MODELS = {"tfidf": "TfIdf", "textrank": "TextRank", "kea": "Kea", "singlerank": "SingleRank"}
GRAPH_RANKERS = ("PositionRank", "TopicRank", "MultipartiteRank")
SHARING = ("tfidf", "textrank", "kea")


def _forget():
    """Otherwise a system would profit from the words that the one before it had met."""
    text.key.cache_clear()
    for held in gc.get_objects():
        if type(held) is Memo:
            held.clear()


def _rate(make, repeats=3):
    """Warm up on 200 learning documents, and then time test documents that have not been seen."""
    warm_up, test = texts("inspec", "valid")[:200], texts("inspec", "test")

    def once():
        _forget()
        extract_all = make()
        extract_all(warm_up)
        return seconds(lambda: extract_all(test))

    with threadpool_limits(1):
        return len(test) / min(once() for _ in range(repeats))


def _singly(extract):
    return lambda passages: [extract(passage) for passage in passages]


def _bare(name):
    from rakun2 import RakunKeyphraseDetector
    from yake import KeywordExtractor

    if name == "yake":
        return KeywordExtractor(top=10).extract_keywords
    return partial(RakunKeyphraseDetector().find_keywords, input_type="string")


def extraction(options, folder):
    """The systems of the two papers' tables, on Inspec's test abstracts."""
    ours = {
        name: bench.load_system(name, trained_on="inspec") for name in (*PKE_MODELS, "maui", "yake", "rakun")
    }
    theirs = {
        name: bench.load_system(f"pke:{model}", trained_on="inspec")
        for name, model in PKE_MODELS.items()
        if find_spec("pke")
    }
    rows = []
    for name, system in ours.items():
        peer, other = "", None
        if name in theirs:
            peer, other = "pke, batched", _rate(lambda name=name: theirs[name].extract_batch, 1)
        elif name in ("yake", "rakun"):
            peer, other = "the bare package", _rate(lambda name=name: _singly(_bare(name)))
        rows.append([f"`{name}`", peer, *beside(_rate(lambda system=system: _singly(system.extract)), other)])

    def shared_pass(passages):
        for parsed in pke._pipeline("en_core_web_sm").pipe(passages):
            for name in SHARING:
                theirs[name]._rank(theirs[name]._select(parsed), 10)

    together = _rate(lambda: lambda passages: [ours[name].extract_batch(passages) for name in SHARING])
    other = _rate(lambda: shared_pass, 1) if theirs else None
    rows.append(["The first three together", "pke, sharing one spaCy pass", *beside(together, other)])
    show("Documents a second, one core", ["System", "Peer", "Ours", "Peer's", "Ratio"], rows)


def graph_rankers(options, folder):
    """Three graph rankers beside pke's: F1@10 under `present`, and speed, on Inspec's test abstracts."""
    examples = bench.load_dataset("inspec")

    def measure(name, repeats):
        system = bench.load_system(name)
        lists = system.extract_batch([example.document for example in examples])
        predictions = {
            e.document.id: [p.text for p in found] for e, found in zip(examples, lists, strict=True)
        }
        return f"{bench.score(predictions, 'inspec').scores['F1@10']:.3f}", _rate(
            lambda: system.extract_batch, repeats
        )

    rows = []
    for model in GRAPH_RANKERS:
        f1, rate = measure(model.lower(), 3)
        their_f1, their_rate = measure(f"pke:{model}", 1) if find_spec("pke") else ("", None)
        rows.append([f"`{model.lower()}`", f1, their_f1, *beside(rate, their_rate)])
    header = ["System", "F1@10", "pke's F1@10", "Documents a second", "pke's", "Ratio"]
    show("Graph rankers on Inspec, one core", header, rows)


def pipeline(options, folder):
    """Five systems on every dataset at hand, from nothing to tables."""
    loader = DatasetLoader(download=False)
    cards = [card for card in groups()["papers"] if loader.local_path(card, "test")]
    line = f"run --systems tfidf,textrank,kea,yake,rakun --datasets {','.join(card.name for card in cards)}"
    ours, theirs = command(folder, line).seconds, None
    if find_spec("pke"):
        plan = {
            card.name: [
                str(loader.path(card, "test")),
                card.learns_from and str(loader.path(*card.learning_split())),
            ]
            for card in cards
        }
        theirs = python(folder, Path(__file__).with_name("plain_script.py"), json.dumps(plan)).seconds
    rows = [[f"Five systems on {len(cards)} datasets", *beside(ours, theirs, ".0f", rate=False)]]
    show("From nothing to tables, in seconds", ["Work", "Ours", "A plain script", "Ratio"], rows)
