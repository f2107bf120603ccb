"""The benchmarks in other languages and domains, from their hosts' real files."""

import json
import re
import unicodedata
import zipfile
from functools import cache
from itertools import islice
from urllib.parse import urlsplit

import pytest
from hosts import file_host
from nltk.stem import PorterStemmer, SnowballStemmer

import bench
from bench.data.cards import bundled_cards, find_card, groups
from bench.data.folds import Learning
from bench.data.leakage import HeldOut
from bench.data.loader import DatasetLoader

HOST = "https://raw.githubusercontent.com"
SIZES = {
    "stackexchange": {"valid": 4945, "test": 4945},
    "semeval-full": {"test": 243},
    "wikinews": {"test": 100},
    "ng": {"valid": 999, "test": 988},
    "csl": {"valid": 1000, "test": 1000},
}


@pytest.fixture(scope="module")
def downloaded(sources_dir, tmp_path_factory):
    """A data folder, into which each card's files were fetched under the card's own checksums."""
    folder = tmp_path_factory.mktemp("downloaded")
    with file_host() as host, pytest.MonkeyPatch.context() as patch:

        def served(file):
            path = file.url.removeprefix(HOST)
            host.files[path] = (sources_dir / path[1:]).read_bytes()
            second = {"keywords": served(file.keywords)} if getattr(file, "keywords", None) else {}
            return file.model_copy(update={"url": host.url + path, **second})

        for card in map(find_card, SIZES):
            splits = {name: served(source) for name, source in card.splits.items()}
            patch.setitem(bundled_cards(), card.name, card.model_copy(update={"splits": splits}))
            for split in splits:
                DatasetLoader(folder).path(find_card(card.name), split)
        yield folder


def plain_records(name, sources_dir):
    """Read a test split's texts and keywords with none of the project's readers."""
    path = sources_dir / urlsplit(find_card(name).splits["test"].url).path[1:]
    if name == "csl":
        rows = (line.split("\t") for line in path.read_text("utf-8").splitlines())
        return [(passage, keywords.split("_")) for _, passage, keywords in rows]
    if name == "stackexchange":
        texts, tags = (path.with_name(f"test_{kind}.txt").read_text().splitlines() for kind in ("src", "trg"))
        return [(one.replace("<eos>", "."), own.split(";")) for one, own in zip(texts, tags, strict=True)]
    with zipfile.ZipFile(path) as archive:
        files = {member: archive.read(member).decode() for member in archive.namelist()}
    if name == "ng":
        records = map(json.loads, files["ng_1.jsonlines"].strip().split("\n"))
        return [(f"{record['title']}. {record['content']}", record["keywords"]) for record in records]
    return [
        (passage, files[member.replace("docsutf8", "keys").replace(".txt", ".key")].splitlines())
        for member, passage in files.items()
        if re.search(r"docsutf8/.+\.txt", member)
    ]


def plain_presence(records, language):
    """Count the keywords, and those whose stems stand in their text in a row."""
    stem = cache((PorterStemmer() if language in ("english", "chinese") else SnowballStemmer(language)).stem)

    def spelled(passage):
        passage = unicodedata.normalize("NFKC", passage).lower().replace("’", "'")
        if language == "chinese":
            return "".join(passage.split())
        return " ".join(["", *map(stem, re.findall(r"\w+|[^\w\s/-]", passage)), ""])

    present = [
        spelled(keyword) in whole
        for passage, keywords in records
        if (whole := spelled(passage))
        for keyword in filter(str.strip, keywords)
    ]
    return len(present), sum(present)


def test_they_are_in_all_and_not_in_the_papers():
    assert {card.name for card in groups()["all"] if card not in groups()["papers"]} == {"acm", *SIZES}


@pytest.mark.parametrize("name", SIZES)
def test_the_counts_of_present_gold_are_those_of_a_plain_computation(cli, downloaded, sources_dir, name):
    rows = {row["split"]: row for row in cli("data stats --json --data-dir", downloaded, name).json}
    assert {split: row["documents"] for split, row in rows.items()} == SIZES[name]
    gold, present = plain_presence(plain_records(name, sources_dir), find_card(name).language)
    assert rows["test"]["gold"] == gold
    assert rows["test"]["present"] == pytest.approx(present, rel=0.005)
    if words := find_card(name).words:
        assert rows["test"]["words"] / rows["test"]["documents"] == pytest.approx(words, rel=0.1)


def test_a_whole_paper_and_its_abstract_are_copies_of_each_other(downloaded, data_dir):
    papers = [example.document for example in bench.load_dataset("semeval-full", data_dir=downloaded)]
    abstracts = [example.document for example in bench.load_dataset("semeval", "valid", data_dir=data_dir)]
    of_papers, of_abstracts = HeldOut(papers), HeldOut(abstracts)
    assert all(abstract in of_papers for abstract in abstracts)
    ids = {abstract.id for abstract in abstracts}
    assert all(paper in of_abstracts for paper in islice((own for own in papers if own.id in ids), 40))
    others = bench.load_dataset("inspec", data_dir=data_dir)
    assert not any(example.document in of_papers for example in others)


def test_few_whole_papers_are_mistaken_for_others(downloaded):
    """Two pairs share a long block of authors and addresses, which costs a fold a training document."""
    folds = Learning.load(DatasetLoader(downloaded), find_card("semeval-full")).folds(0)
    assert len(folds) == 5
    assert sum(fold.removed for fold in folds) <= 5


def test_a_classical_system_finds_chinese_keywords(downloaded):
    (result,) = bench.run("tfidf", "csl", data_dir=downloaded, limit=100, reports=None)
    assert result.scores["F1@5"] > 0.2
