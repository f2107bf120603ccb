"""The script that a researcher would write over pke, yake and rakun2: the peer of a whole `bench run`.

It gets its best case. Each file has one batched spaCy pass, which all of pke's models share. A learning split
is learnt from once, however many datasets use it. A dataset with none is learnt from once as a whole, where
`bench run` cross-validates. It prints one table and draws nothing.
"""

import gzip
import json
import sys
from functools import cache

import pke
import spacy
from nltk.stem import PorterStemmer
from rakun2 import RakunKeyphraseDetector
from yake import KeywordExtractor

NLP = spacy.load("en_core_web_sm", disable=["ner", "textcat", "parser"])
NLP.add_pipe("sentencizer")
stem_word = cache(PorterStemmer().stem)


def stem(phrase):
    return " ".join(map(stem_word, phrase.lower().split()))


@cache
def read(path):
    with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8") as file:
        records = [json.loads(line) for line in file]
    listed = [record.get("keywords", record.get("keyword")) for record in records]
    gold = [
        {stem(p if isinstance(p, str) else p[0]) for p in (g.split(";") if isinstance(g, str) else g)}
        for g in listed
    ]
    return list(NLP.pipe(f"{record['title']}. {record['abstract']}" for record in records)), gold


@cache
def learn(path):
    (docs, gold), name = read(path), abs(hash(path))
    pke.compute_document_frequency(docs, f"{name}.df.gz", n=3)
    df = pke.load_document_frequency_file(f"{name}.df.gz")
    pke.train_supervised_model(
        enumerate(docs), dict(enumerate(gold)), f"{name}.kea", df=df, model=pke.supervised.Kea()
    )
    return df, f"{name}.kea"


def best(model, doc, **learnt):
    model.load_document(input=doc, language="en")
    model.candidate_selection()
    if not model.candidates:
        return []
    model.candidate_weighting(**learnt)
    return model.get_n_best(n=10)


def main():
    yake, rakun = KeywordExtractor(top=10), RakunKeyphraseDetector()
    for dataset, (test, learning) in json.loads(sys.argv[1]).items():
        (docs, gold), (df, kea) = read(test), learn(learning or test)
        found = {
            "tfidf": [best(pke.unsupervised.TfIdf(), doc, df=df) for doc in docs],
            "textrank": [best(pke.unsupervised.TextRank(), doc) for doc in docs],
            "kea": [best(pke.supervised.Kea(), doc, df=df, model_file=kea) for doc in docs],
            "yake": [yake.extract_keywords(doc.text) for doc in docs],
            "rakun": [rakun.find_keywords(doc.text, input_type="string") for doc in docs],
        }
        for system, lists in found.items():
            hits = sum(
                len({stem(p) for p, _ in own} & wanted) for own, wanted in zip(lists, gold, strict=True)
            )
            print(dataset, system, f"{2 * hits / (sum(map(len, lists)) + sum(map(len, gold))):.3f}")


if __name__ == "__main__":
    main()
