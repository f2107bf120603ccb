"""Against the real benchmarks, and peers' outputs on them."""

import json

import pytest
from bench.systems.common import candidates
from bench.systems.common.words import Token
from helpers import ROOT, read_lines

import bench
from bench import text
from bench.data.leakage import HeldOut

PEERS = {
    # F1@10 under `present` of pke 2.0.0, yake 0.7.3 and rakun2 0.31, and how far below it ours may be.
    "tfidf": ({"inspec": 0.213, "krapivin": 0.195, "semeval": 0.252}, 0.02),
    "kea": ({"inspec": 0.206, "krapivin": 0.199, "semeval": 0.242}, 0.02),
    "maui": ({"inspec": 0.206, "krapivin": 0.199, "semeval": 0.242}, 0),
    "textrank": ({"inspec": 0.396, "krapivin": 0.157, "semeval": 0.223, "nus": 0.190, "duc": 0.196}, 0.03),
    "singlerank": ({"inspec": 0.399, "krapivin": 0.182, "semeval": 0.261, "nus": 0.230, "duc": 0.262}, 0.03),
    "positionrank": ({"inspec": 0.372}, 0),
    "topicrank": ({"inspec": 0.318}, 0),
    "multipartiterank": ({"inspec": 0.329}, 0),
    "yake": ({"inspec": 0.225, "krapivin": 0.161, "semeval": 0.253, "nus": 0.255, "duc": 0.149}, 0.005),
    "rakun": ({"inspec": 0.229, "krapivin": 0.161, "semeval": 0.173, "nus": 0.167, "duc": 0.155}, 0.005),
}


def test_counts_of_present_gold(cli, data_dir):
    rows = cli("data stats inspec,krapivin,nus,semeval,duc --json --data-dir", data_dir).json
    names = ("gold", "present", "distinct_present", "documents_with_present")
    assert {row["dataset"]: [row[name] for name in names] for row in rows if row["split"] == "test"} == {
        "inspec": [4913, 3847, 3838, 497],
        "krapivin": [2641, 1483, 1478, 437],
        "nus": [2458, 1257, 1118, 207],
        "semeval": [1506, 670, 658, 99],
        "duc": [2484, 2419, 2414, 308],
    }


def test_peers_predictions_get_their_known_scores(data_dir, reference_dir):
    for file, protocols in json.loads((reference_dir / "scores.json").read_text()).items():
        for protocol, expected in protocols.items():
            result = bench.score(
                reference_dir / file, file.split("/")[0], protocol=protocol, data_dir=data_dir
            )
            assert {name: result.scores[name] for name in expected} == pytest.approx(expected, abs=2e-3), (
                file,
                protocol,
            )


@pytest.fixture(scope="module")
def committed():
    results = bench.report(ROOT / "results/reference", None, profile="cpu")
    return {(result.system, result.dataset): result.scores for result in results}


@pytest.mark.parametrize("name", PEERS)
def test_classical_systems_match_their_peers_and_the_committed_results(data_dir, committed, name):
    expected, below = PEERS[name]
    for result in bench.run(name, list(expected), data_dir=data_dir, reports=None):
        difference = result.scores["F1@10"] - expected[result.dataset]
        assert (-abs(difference) if name in ("yake", "rakun") else difference) >= -below, result.dataset
        assert result.scores == pytest.approx(committed[name, result.dataset], abs=1e-3)


@pytest.mark.parametrize("name", ["textrank", "singlerank"])
def test_given_pkes_tags_the_graph_rankers_choose_its_phrases(reference_dir, name, monkeypatch):
    system, shared, total = bench.load_system(name), 0, 0
    theirs = {
        line["id"]: line["keyphrases"] for line in read_lines(reference_dir / f"inspec/pke-{name}.jsonl.gz")
    }
    for line in read_lines(reference_dir / "inspec/spacy-tags.jsonl.gz"):
        pairs = [pair for sentence in line["sentences"] for pair in sentence]
        tokens = [Token(word, text.normalise(word), text.key(word), True, False) for word, _ in pairs]
        letters = "".join("N" if tag in ("NOUN", "PROPN", "ADJ") else " " for _, tag in pairs)
        monkeypatch.setattr(candidates, "terms", lambda *_, tokens=tokens: tokens)
        monkeypatch.setattr(candidates, "nominal_letters", lambda _, letters=letters: letters)
        ours = {text.key(phrase.text) for phrase in system.extract("", 10)}
        shared += sum(text.key(phrase) in ours for phrase in theirs[line["id"]])
        total += len(theirs[line["id"]])
    assert shared / total >= 0.95


def test_papers_that_benchmarks_share_are_recognised(data_dir):

    def shared(test, learning):
        held_out = HeldOut(example.document for example in bench.load_dataset(test, data_dir=data_dir))
        return sum(
            example.document in held_out
            for example in bench.load_dataset(learning, "valid", data_dir=data_dir)
        )

    assert [shared("nus", "semeval"), shared("kdd", "krapivin"), shared("inspec", "inspec")] == [14, 10, 1]
