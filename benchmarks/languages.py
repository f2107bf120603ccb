"""Extraction in other languages, through the Python API and the command line."""

from importlib.util import find_spec

from measuring import beside, command, seconds, show, texts
from threadpoolctl import threadpool_limits

import bench

DOCUMENTS = {"csl": 300, "wikinews": 60, "ng": 20}


def _rate(extract_all, passages):
    """Warm up on a tenth of the documents, and time the others."""
    tenth = len(passages) // 10
    extract_all(passages[:tenth])
    with threadpool_limits(1):
        return (len(passages) - tenth) / seconds(lambda: extract_all(passages[tenth:]))


def _jieba(passages):
    from jieba.analyse import extract_tags

    return [extract_tags(passage, topK=10) for passage in passages]


def _keybert(system, language):
    """Set the package up as its manual says to for this language."""
    import rjieba
    from bench.systems.common import hub
    from keybert import KeyBERT
    from sentence_transformers import SentenceTransformer
    from sklearn.feature_extraction.text import CountVectorizer

    model = KeyBERT(SentenceTransformer(str(hub.fetch(hub.MULTILINGUAL, system.model_files)), device="cpu"))
    words = {"tokenizer": rjieba.cut, "token_pattern": None} if language == "chinese" else {}
    stops = [word for word in system.stop_words if word.isalnum()]
    return lambda passages: model.extract_keywords(
        passages, vectorizer=CountVectorizer(stop_words=stops, **words), top_n=10
    )


def languages(options, folder):
    rows = []
    for dataset, count in DOCUMENTS.items():
        passages, language = texts(dataset, "test")[:count], bench.dataset(dataset).language
        ours = {
            name: bench.load_system(name, trained_on=dataset, device="cpu")
            for name in ("tfidf", "keybert", "blendrank")
        }
        package = _rate(_keybert(ours["keybert"], language), passages)
        peers = dict.fromkeys(("keybert", "blendrank"), ("the keybert package", package))
        if language == "chinese" and find_spec("jieba"):
            peers["tfidf"] = "jieba's `extract_tags`", _rate(_jieba, passages)
        (folder / "one.txt").write_text(passages[0], "utf-8")
        for name, system in ours.items():
            peer, theirs = peers.get(name, ("", None))
            once = command(folder, f"extract --system {name} --language {language} --jobs 1 one.txt").seconds
            rates = beside(_rate(system.extract_batch, passages), theirs, ",.1f")
            rows.append([f"`{dataset}`", f"`{name}`", peer, *rates, f"{once:.1f}"])
    header = ["Texts", "System", "Peer", "Ours", "Peer's", "Ratio", "Seconds for a command on one text"]
    show("Documents a second in other languages, one core", header, rows)
