"""The classical systems beside pke, yake and rakun2."""

import json
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from bench.systems.classical import pke
from bench.systems.common import candidates, pos, words
from measuring import beside, command, python, seconds, show, texts
from threadpoolctl import threadpool_limits

import bench
from bench import text
from bench.data.cards import groups
from bench.data.loader import DatasetLoader

PKE_MODELS = {"tfidf": "TfIdf", "textrank": "TextRank", "kea": "Kea", "singlerank": "SingleRank"}
SHARING = ("tfidf", "textrank", "kea")


def _forget():
    """Otherwise a system would profit from the words that the one before it had met."""
    for remembering in (
        text.key,
        text._chunk_stemmer,
        words._chunk_splitter,
        pos._lexical_tag,
        candidates._is_content,
    ):
        remembering.cache_clear()


def _bare(name):
    from rakun2 import RakunKeyphraseDetector
    from yake import KeywordExtractor

    if name == "yake":
        return KeywordExtractor(top=10).extract_keywords
    return partial(RakunKeyphraseDetector().find_keywords, input_type="string")


def extraction(options, folder):
    """Each is warmed up on 200 learning documents, and then timed on test documents that it has not seen."""
    warm_up, test = texts("inspec", "valid")[:200], texts("inspec", "test")

    def rate(make, repeats=3):
        def once():
            _forget()
            extract_all = make()
            extract_all(warm_up)
            return seconds(lambda: extract_all(test))

        with threadpool_limits(1):
            return len(test) / min(once() for _ in range(repeats))

    def singly(extract):
        return lambda passages: [extract(passage) for passage in passages]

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
            peer, other = "pke, batched", rate(lambda name=name: theirs[name].extract_batch, 1)
        elif name in ("yake", "rakun"):
            peer, other = "the bare package", rate(lambda name=name: singly(_bare(name)))
        rows.append([f"`{name}`", peer, *beside(rate(lambda system=system: singly(system.extract)), other)])

    def shared_pass(passages):
        for parsed in pke._pipeline("en_core_web_sm").pipe(passages):
            for name in SHARING:
                theirs[name]._rank(theirs[name]._select(parsed), 10)

    together = rate(lambda: lambda passages: [ours[name].extract_batch(passages) for name in SHARING])
    other = rate(lambda: shared_pass, 1) if theirs else None
    rows.append(["The first three together", "pke, sharing one spaCy pass", *beside(together, other)])
    show("Documents a second, one core", ["System", "Peer", "Ours", "Peer's", "Ratio"], rows)


def pipeline(options, folder):
    """Five systems on every dataset at hand, from nothing to tables."""
    loader = DatasetLoader(download=False)
    cards = [card for card in groups()["all"] if loader.local_path(card, "test")]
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
