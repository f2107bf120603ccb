"""No test document reaches training, as seen by a system that reports all it is given."""

import json
from pathlib import Path

import pytest
from helpers import demo_records, phrases_of, read_lines, write_dataset, write_lines, write_system

import bench
from bench.results.store import Store

SPY = """
domain_use = {domain!r}
def fit(self, training):
    ids = lambda examples: [example.document.id for example in examples]
    pooled = [document.id for document in training.domain.documents()] if training.domain else []
    self.seen = dict(train=ids(training.train), selection=ids(training.selection), domain=pooled)
def extract(self, doc, k):
    assert not hasattr(doc, "gold")
    return [bench.Keyphrase(json.dumps(self.seen), 1.0)]
"""
TEST, VALID = demo_records("test"), demo_records("valid")
COPIES = [
    {**VALID[0], "id": "same-title", "title": TEST[0]["title"].upper().replace(" ", " - ") + "."},
    {**TEST[1], "id": "same-text", "title": "Another title", "abstract": TEST[1]["abstract"][20:].lower()},
    {
        **VALID[1],
        "id": "full-paper",
        "title": "A paper",
        "abstract": TEST[2]["abstract"] + VALID[1]["abstract"] * 9,
    },
]


def seen(dataset, domain=None, **options):
    """What the spy had been given, by test document, and its cell's record."""

    (result,) = bench.run(write_system(SPY.format(domain=domain)), dataset, reports=None, **options)
    record = max(Store("results/local").cells(), key=lambda cell: cell.requested)
    return {line["id"]: json.loads(line["keyphrases"][0]) for line in read_lines(result.predictions)}, record


def ids(records):
    return {record["id"] for record in records}


def test_the_learning_split_is_divided_by_seed():
    first, second = (seen("demo", seeds=[seed])[0][TEST[0]["id"]] for seed in (0, 1))
    assert (len(first["train"]), len(first["selection"])) == (45, 11)
    assert {*first["train"], *first["selection"]} == ids(VALID)
    assert first["selection"] != second["selection"]


def test_copies_of_test_documents_are_removed_and_counted_even_beyond_a_limit():
    given, record = seen(write_dataset("mine", test=TEST, valid=VALID + COPIES), limit=1)
    (view,) = given.values()
    assert {*view["train"], *view["selection"]} == ids(VALID)
    assert record.learnt.removed == [3]


def test_with_three_splits_train_trains_and_valid_selects():
    given, _ = seen(
        write_dataset("mine", test=TEST, train=VALID[:40] + COPIES[:1], valid=VALID[40:] + COPIES[1:])
    )
    view = given[TEST[0]["id"]]
    assert (set(view["train"]), set(view["selection"])) == (ids(VALID[:40]), ids(VALID[40:]))


def test_cross_validation_tests_each_document_once_unseen_and_keeps_twins_apart():
    twin = {**VALID[0], "id": "twin"}
    given, record = seen(write_lines("one.jsonl", [*VALID, twin]), domain="text")
    assert list(given) == [record["id"] for record in [*VALID, twin]]
    assert len(record.learnt.train) == 10
    assert set(record.learnt.selection) <= {4, 5}
    for name, view in given.items():
        unseen = {"twin", VALID[0]["id"]} if name in ("twin", VALID[0]["id"]) else {name}
        assert unseen.isdisjoint(view["train"] + view["selection"] + view["domain"])


def test_shared_material_excludes_every_test_set_of_the_domain_whichever_was_asked_for():
    write_dataset("data/semeval", test=TEST[10:], valid=VALID[:30] + COPIES[:1])
    write_dataset("data/inspec", test=TEST[3:10], valid=VALID[30:50])
    write_dataset("data/nus", test=TEST[:3])
    write_dataset("data/kp20k", train=VALID[55:])
    for folder in (Path("data"), Path("data/kp20k")):
        folder.chmod(0o555)
    options = {
        "data_dir": "data",
        "corpora": {"science": write_lines("corpus.jsonl", VALID[50:55] + COPIES[1:])},
    }
    given, record = seen("inspec", domain="text", **options)
    assert set(given[TEST[3]["id"]]["domain"]) == ids(VALID[:55])
    assert (record.pretrained.removed, record.pretrained.large_split) == (3, False)
    assert record.pretrained.held_out == ["inspec/test", "nus/test", "semeval/test"]

    write_dataset("data/nus", test=TEST[:3] + VALID[:1])
    given, later = seen("inspec", domain="text", **options)
    assert later.key != record.key
    assert VALID[0]["id"] not in given[TEST[3]["id"]]["domain"]


def test_a_large_split_is_learnt_from_only_where_a_system_declares_it():
    write_dataset("data/kp20k", train=VALID[:40] + COPIES, valid=VALID[40:]).chmod(0o555)
    write_dataset("data/kdd", test=TEST).parent.chmod(0o555)
    body = SPY.format(domain=False) + "learns_from = bench.LearnsFrom(large_splits=('kp20k',))"
    (result,) = bench.run(write_system(body), "kdd", data_dir="data", reports=None)
    (record,) = Store("results/local").cells()
    assert (record.learnt.source, record.learnt.train, record.learnt.selection) == ("kp20k/train", [40], [16])
    assert "kp20k/train has 43 of 514,000 documents" in result.partial


def test_a_stand_in_serves_only_the_systems_that_name_it():
    write_dataset("data/acm", train=VALID[:30] + COPIES + TEST[20:], valid=VALID[30:35], test=TEST[20:])
    write_dataset("data/kp20k", train=VALID[35:40], valid=VALID[40:]).chmod(0o555)
    write_dataset("data/kdd", test=TEST[:20]).parent.chmod(0o555)

    def given(**learns_from):
        body = SPY.format(domain=None) + f"learns_from = bench.LearnsFrom(**{learns_from})"
        (result,) = bench.run(write_system(body), "kdd", data_dir="data", reports=None, limit=1)
        return {part: set(own) for part, own in json.loads(phrases_of(result)[0][0]).items()}

    named = given(large_splits=("acm",), domain="text", large_domain="acm")
    assert (named["train"], named["selection"]) == (ids(VALID[:30]), ids(VALID[40:]))
    assert named["domain"] == ids(VALID[:35] + VALID[40:])
    published = given(large_splits=("kp20k", "acm"), domain="text", large_domain=True)
    assert (published["train"], published["domain"]) == (ids(VALID[35:40]), ids(VALID[30:]))


def test_a_retitled_revision_is_a_copy_but_shared_boilerplate_makes_none():
    def record(name, *parts):
        words = (f"{word}{n}" for word, count in parts for n in range(count))
        return {"id": name, "title": f"On {name}", "abstract": " ".join(words), "keywords": ["kelp"]}

    test = [record(f"t{n}", (f"own{n}x", 100), ("notice", 50)) for n in range(20)]
    valid = [record(f"v{n}", (f"other{n}x", 100), ("notice", 50)) for n in range(5)]
    revision = record("revision", ("own3x", 35), ("new", 120))
    given, _ = seen(write_dataset("mine", test=test, valid=[*valid, revision]), limit=1)
    assert {*given["t0"]["train"], *given["t0"]["selection"]} == ids(valid)


def test_numbered_titles_and_placeholder_abstracts_are_not_copies():
    def records(numbers):
        return [
            {"id": n, "title": f"Report {n}", "abstract": "No abstract is available.", "keywords": ["report"]}
            for n in numbers
        ]

    assert seen(write_dataset("mine", test=records([1]), valid=records(range(2, 9))))[1].learnt.removed == [0]


def test_training_on_nothing_but_test_documents_fails():
    (result,) = bench.run("tfidf", write_dataset("mine", test=TEST, valid=TEST), reports=None)
    assert result.status == "failed"
    assert "nothing to learn from" in result.reason


def test_a_card_cannot_learn_from_its_test_split():
    Path("card.toml").write_text('learns_from = "test"\n[splits.test]\npath = "x.jsonl"')
    with pytest.raises(bench.InputError, match="test split cannot be learnt from"):
        bench.run("tfidf", "card.toml")
