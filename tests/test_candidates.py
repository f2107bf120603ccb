"""The candidate selectors, and the graph rankers against plain computations of their papers' formulas."""

import math
from itertools import combinations, product

import networkx as nx
import pytest
from bench.systems.classical import topicrank
from bench.systems.common.candidates import ngrams, nominal_runs, noun_phrases
from bench.systems.common.stopwords import STOP_WORDS
from helpers import TEXT
from scipy.cluster.hierarchy import fcluster, linkage

import bench
from bench import text

SELECTORS = [noun_phrases, nominal_runs, lambda passage: ngrams(passage, 3, "english", STOP_WORDS)]
PASSAGE = f"{TEXT} Blade coatings slow the erosion. Large turbines need a network of sensors."


@pytest.mark.parametrize("select", SELECTORS)
@pytest.mark.parametrize(
    "term",
    [
        "Parkinson's disease",
        "Bayes’ theorem",
        "Node.js",
        "AT&T",
        "vitamin D",
        "vitamin A",
        "T cells",
        "TCP/IP",
    ],
)
def test_terms_stay_whole(select, term):
    phrases = select(f"We know of {term}, and they write about {term}.").phrases
    assert term in phrases
    assert not {"Parkinson's", "Bayes’", "js", "Node", "AT", "T", "D", "A", "IP"} & set(phrases)


@pytest.mark.parametrize("select", SELECTORS)
def test_markup_and_bare_numbers_are_never_candidates(select):
    body = r"In 2019-2020, <digit> <em>kelp</em> &amp; \leq &mgr; at https://x.org/reef, 10-15 or 2020."
    assert select(bench.Document(body=body).text).phrases == ["kelp"]


def test_a_name_that_owns_many_things_is_a_candidate_by_itself():
    found = noun_phrases("Smith's boat sank. Smith swam to Smith's island.")
    assert found.phrases == ["Smith", "boat", "island"]


def test_noun_phrases_have_their_occurrences_and_characters():
    passage = "We propose a new lower bound for tidal  turbines, as a tidal turbine is large."
    found = noun_phrases(passage)
    assert found.phrases == ["lower bound", "tidal turbines"]
    assert found.by_key[text.key("tidal turbine")] == [(7, 9), (12, 14)]
    assert [passage[start:end] for start, end in found.characters[1]] == ["tidal  turbines", "tidal turbine"]
    assert noun_phrases(passage, longest=1).phrases == []


def scores(name):
    return {text.key(phrase): score for phrase, score in bench.load_system(name).extract(PASSAGE, None)}


def plain_topics(found):
    keys = list(found.by_key)
    distances = [1 - len(a & b) / len(a | b) for a, b in combinations([set(k.split()) for k in keys], 2)]
    numbers = fcluster(linkage(distances, "average"), 0.74, "distance")
    topics = [[key for key, own in zip(keys, numbers, strict=True) if own == n] for n in set(numbers)]
    assert 1 < len(topics) < len(keys)
    return topics


def plain_closeness(found, one, other):
    pairs = map(sorted, product(found.by_key[one], found.by_key[other]))
    return sum(1 / (later[0] - earlier[1] + 1) for earlier, later in pairs)


def test_positionrank_follows_its_paper():
    found, graph, jumps = noun_phrases(PASSAGE, 3), nx.MultiGraph(), {}
    words = [(at, token.key) for at, token in enumerate(found.tokens) if found.content[at]]
    for at, word in words:
        jumps[word] = jumps.get(word, 0) + 1 / (at + 1)
    graph.add_nodes_from(jumps)
    graph.add_edges_from((a, b) for (i, a), (j, b) in combinations(words, 2) if j - i < 10 and a != b)
    ranks = nx.pagerank(graph, personalization=jumps)
    expected = {key: sum(map(ranks.get, key.split())) for key in found.by_key}
    assert scores("positionrank") == pytest.approx(expected, abs=2e-3)


def test_topicrank_follows_its_paper():
    found, graph = noun_phrases(PASSAGE), nx.Graph()
    for one, other in combinations(plain_topics(found), 2):
        graph.add_edge(one[0], other[0], weight=sum(plain_closeness(found, *p) for p in product(one, other)))
    assert scores("topicrank") == pytest.approx(nx.pagerank(graph), abs=1e-4)


def test_multipartiterank_follows_its_paper():
    found, graph = noun_phrases(PASSAGE), nx.DiGraph()
    for sources, targets in product(plain_topics(found), repeat=2):
        for source in sources if sources != targets else ():
            first, *others = (plain_closeness(found, source, target) for target in targets)
            first += 1.1 * math.exp(1 / (1 + found.by_key[targets[0]][0][0])) * sum(others)
            graph.add_weighted_edges_from(
                zip([source] * len(targets), targets, [first, *others], strict=True)
            )
    assert scores("multipartiterank") == pytest.approx(nx.pagerank(graph), abs=1e-4)


def test_a_very_long_text_keeps_its_most_frequent_candidates(monkeypatch):
    whole = scores("multipartiterank")
    monkeypatch.setattr(topicrank, "_BLOCK", 4)
    assert scores("multipartiterank") == pytest.approx(whole)
    monkeypatch.setattr(topicrank, "_MOST_CANDIDATES", 2)
    found = bench.load_system("topicrank").extract("A reef, a dune, a gull, a dune, a gull.")
    assert {phrase.text for phrase in found} == {"dune", "gull"}
