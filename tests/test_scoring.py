"""The matching rule and the protocols, through `bench score`."""

import pytest
from helpers import write_lines
from hypothesis import given
from hypothesis import strategies as st
from nltk.stem import PorterStemmer

import bench
from bench import text
from bench.scoring.evaluation import Evaluator
from bench.scoring.protocols import PROTOCOLS, find_protocol
from bench.scoring.selection import at_cutoffs

EVERYTHING = "kelp, reef, sea wall, dune, gull, tern, tide"


def score(listed, predicted, passage=EVERYTHING, **options):
    data = write_lines("data.jsonl", [{"id": "a", "abstract": passage, "keywords": listed}])
    return bench.score({"a": predicted}, data, **{"cutoffs": [2, 5, "M", "O"], **options}).scores


@pytest.mark.parametrize("gold", [["kelp", "reef"], ["reef", "kelp"]])
def test_order_of_gold_does_not_matter(gold):
    assert score(gold, ["reef", "kelp"])["F1@2"] == 1


@pytest.mark.parametrize(("protocol", "expected"), [("present", 0.667), ("chan", 0.286)])
def test_what_precision_divides_by(protocol, expected):
    assert score(["kelp", "reef"], ["kelp"], protocol=protocol)["F1@5"] == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_repeated_and_blank_predictions_are_dropped_before_the_cut(protocol):
    scores = score(["sea wall", "dune"], ["sea wall", " ", "-", "Sea Walls", "dune"], protocol=protocol)
    assert (scores["F1@2"], scores["R@5"]) == (1, 1)


@pytest.mark.parametrize(
    ("passage", "present", "absent"),
    [
        ("Particles hit the sea walls.", ["sea wall"], ["art"]),
        ("Real-time control needs C++ templates.", ["real time control", "C++ templates"], ["C"]),
        ("Ohm’s law fails here.", ["Ohm's law"], ["Ohms law"]),
        (
            "Cafe\u0301 ﬁlters use C# and input/output—fast.",
            ["café filter", "c#", "input output fast"],
            ["cafe"],
        ),
        ("हिन्दी भाषा", ["भाषा"], ["भ"]),
    ],
)
def test_presence(passage, present, absent):
    for kind, phrases in (("present", present), ("absent", absent)):
        assert score(present + absent, phrases, passage, gold=kind, protocol="tntkid")["F1@M"] == 1


@pytest.mark.parametrize(("protocol", "precision"), [("present", 1), ("tntkid", 0.5)])
def test_no_match_crosses_punctuation(protocol, precision):
    passage = "Steel weakens bridges. Rust spreads."
    assert score(["steel"], ["bridges rust", "steel"], passage, protocol=protocol)["P@2"] == precision


def test_no_match_crosses_from_title_to_body():
    data = write_lines(
        "data.jsonl", [{"title": "Old bridges", "abstract": "Rust", "keywords": ["bridges rust", "rust"]}]
    )
    assert bench.score({0: ["rust"]}, data).scores["R@M"] == 1


def test_stemmed_gold_is_not_stemmed_again(tmp_path):
    write_lines(
        "data.jsonl", [{"id": "a", "abstract": "A database response.", "keywords": ["databas respons"]}]
    )
    (tmp_path / "card.toml").write_text('stemmed = true\n[splits.test]\npath = "data.jsonl"')
    assert bench.score({"a": ["database response"]}, "card.toml").scores["F1@5"] == 1


def test_any_alternative_form_is_a_hit_once():
    scores = score([["gull", "tern"], "kelp"], ["tern", "gull"])
    assert (scores["P@2"], scores["R@2"]) == (0.5, 0.5)


@pytest.mark.parametrize(
    ("protocol", "recall"), [("present", 1), ("chan", 1), ("transkp", 1), ("tntkid", 0.5), ("meng", 0.5)]
)
def test_repeated_gold(protocol, recall):
    assert score(["Kelp", "kelps"], ["kelp"], protocol=protocol)["R@5"] == recall


def test_cutoffs_and_kinds_of_gold():
    gold, predicted = ["kelp", "reef", "whale"], ["whale", "gull", "kelp", "reef"]
    assert score(gold, predicted)["P@O"] == 0.5
    assert score(gold, predicted)["P@M"] == pytest.approx(2 / 3)
    assert score(gold, predicted, gold="absent")["F1@M"] == 1
    assert score(gold, predicted, gold="all")["P@M"] == 0.75


@pytest.fixture
def two():
    gold = {"a": ["kelp"], "b": ["whale"]}
    return write_lines(
        "two.jsonl", [{"id": name, "abstract": EVERYTHING, "keywords": gold[name]} for name in gold]
    )


def predictions(**phrases):
    return write_lines("p.jsonl", [{"id": name, "keyphrases": listed} for name, listed in phrases.items()])


def test_a_document_with_no_present_gold_is_left_out_and_the_output_says_so(cli, two):
    assert (
        "1 scored and 1 left out" in cli("score", predictions(a=["kelp"], b=["reef"]), "--dataset", two).out
    )


@pytest.mark.parametrize(
    ("protocol", "f1"), [("present", 1), ("tntkid", 1), ("meng", 1), ("chan", 0.5), ("transkp", 2 / 3)]
)
def test_documents_with_no_present_gold(cli, two, protocol, f1):
    (cell,) = cli(
        "score --json --protocol", protocol, predictions(b=["reef"], a=["kelp"]), "--dataset", two
    ).json
    assert cell["scores"]["F1@M"] == pytest.approx(f1)
    assert cell["signature"].startswith(f"protocol:{protocol}|")


def test_no_predictions_score_zero_and_count():
    data = write_lines(
        "data.jsonl", [{"id": name, "abstract": EVERYTHING, "keywords": ["kelp"]} for name in "ab"]
    )
    assert bench.score({"a": ["kelp"], "b": []}, data).scores["P@5"] == 0.5


def test_a_limit_scores_the_first_documents_and_says_so(cli, two):
    (cell,) = cli("score --json --limit 1", predictions(a=["kelp"]), "--dataset", two).json
    assert (cell["limit"], cell["scores"]["F1@5"]) == (1, 1)


@given(st.text())
def test_stemming_by_chunks_equals_stemming_the_whole_text(passage):
    assert text.stems(passage) == list(map(PorterStemmer().stem, text.tokens(passage)))


phrases = st.lists(
    st.sampled_from(["kelp", "Kelps", "reef", "dune", "gull", "whale", "squid", ""]), max_size=7
)


def plain_scores(documents, protocol, k):
    """The table of protocols, read literally."""
    rows = []
    for listed, returned in documents:
        inside = {text.key(word) for word in EVERYTHING.split(", ")}
        if protocol.gold == "all":
            inside |= {"whale", "squid"}
        gold = [key for key in map(text.key, listed) if key in inside]
        gold = set(gold) if protocol.repeats == "merged" else gold
        keys = [key for key in dict.fromkeys(map(text.key, returned)) if key]
        keys = [key for key in keys if key in inside or protocol.unmatched == "wrong"][:k]
        if gold or protocol.no_gold == "counted":
            rows.append(
                (sum(key in gold for key in keys), k if protocol.precision == "k" else len(keys), len(gold))
            )
    if protocol.average == "micro":
        rows = [tuple(map(sum, zip(*rows, strict=True)))]
    pairs = [(hits / (divisor or 1), hits / (size or 1)) for hits, divisor, size in rows]
    means = [sum(column) / len(pairs) for column in zip(*pairs, strict=True)]
    f1s = [2 * p * r / (p + r or 1) for p, r in (pairs if protocol.average == "document-f1" else [means])]
    return [*means, sum(f1s) / len(f1s)]


@pytest.mark.parametrize("name", PROTOCOLS)
@given(st.lists(st.tuples(phrases, phrases), max_size=5), phrases, st.integers(1, 6))
def test_scores_equal_a_plain_computation(name, documents, first, k):
    documents, protocol = [(["reef"], first), *documents], find_protocol(name)
    document = bench.Document(body=EVERYTHING)
    examples = [bench.Example(document, tuple((phrase,) for phrase in gold)) for gold, _ in documents]
    scores = Evaluator(examples).scores([found for _, found in documents], protocol, at_cutoffs([k]))
    assert list(scores.values.values()) == pytest.approx(plain_scores(documents, protocol, k))
