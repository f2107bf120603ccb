"""A dataset's identity, its validation data, and training on another."""

import pickle
from pathlib import Path

import pytest
from helpers import demo_records, write_dataset, write_lines
from hypothesis import given
from hypothesis import strategies as st

import bench
from bench.data import leakage, streams
from bench.data.cards import find_card, groups
from bench.data.domain import domain_name, load_domain
from bench.data.folds import Learning
from bench.data.loader import DatasetLoader
from bench.data.splits import examples_digest
from bench.io import files

TEST, VALID = demo_records("test"), demo_records("valid")


def ids(items):
    return {item["id"] if isinstance(item, dict) else getattr(item, "document", item).id for item in items}


def data(**datasets):
    """A loader over a read-only folder of these benchmarks."""
    for name, splits in datasets.items():
        write_dataset(f"data/{name.replace('_', '-')}", **splits).chmod(0o555)
    Path("data").chmod(0o555)
    return DatasetLoader("data")


def learnt(loader, card, seed=0, large=()):
    """The ids of all the documents that any system could be given, by any route."""
    found = set()
    for fold in Learning.load(loader, card, large).folds(seed):
        found |= ids(fold.train) | ids(fold.selection)
    if domain := load_domain(loader, card, (), large=bool(large)):
        division = domain.divided(seed)
        found |= ids(domain.documents()) | ids(division.train()) | ids(division.selection)
    return found


def test_two_files_of_one_name_stay_apart(tmp_path):
    a, b = (bench.dataset(write_lines(f"{n}/papers.jsonl", part)) for n, part in (("a", TEST), ("b", VALID)))
    loader = DatasetLoader()
    assert (a.name, a.origin.partition("#")[0]) == (b.name, "a/papers.jsonl")
    assert [len(loader.test(card).examples) for card in (a, b)] == [24, 56]
    assert [len(Learning.load(loader, card).test.examples) for card in (a, b)] == [24, 56]
    Path("link").symlink_to("a")
    assert bench.dataset(tmp_path / "link/papers.jsonl", separator=",").origin == a.origin
    others = [write_lines("deeper/a/papers.jsonl", TEST), "b/papers.jsonl"]
    origins = [bench.dataset("a/papers.jsonl", columns={"text": "title"}), *map(bench.dataset, others), a]
    assert len({card.origin for card in origins}) == 4


def test_only_a_card_makes_a_dataset_join_a_domain():
    loader = data(kptimes={"valid": VALID[:30]})
    named = find_card(write_lines("news.jsonl", TEST))
    assert load_domain(loader, named, (), large=True) is None
    corpus = write_lines("corpus.jsonl", VALID[30:] + TEST[:1])
    assert domain_name(named) == "news"
    assert ids(load_domain(loader, named, [corpus], large=True).documents()) == ids(VALID[30:])
    Path("mine.toml").write_text('domain = "news"\n[splits.test]\npath = "news.jsonl"')
    assert ids(load_domain(loader, find_card("mine.toml"), (), large=False).documents()) == ids(VALID[:30])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('origin = "x"', "origin cannot be set"),
        ('selects_on = "valid"\n[splits.valid]', "selects_on needs another split"),
        ("x = " + "[" * 5000 + "]" * 5000, "nested too deeply"),
        ("x = " + "{a=" * 5000 + "1" + "}" * 5000, "nested too deeply"),
        ("a" + '.a . "b\\""' * 10_000 + " = 1", "nested too deeply"),
        ("#" * 300_000, "larger than 256 KB"),
    ],
    ids=range(6),
)
def test_a_bad_card_is_refused(content, cause):
    Path("card.toml").write_text(f'{content}\n[splits.test]\npath = "x.jsonl"')
    with pytest.raises(bench.InputError, match=cause):
        bench.dataset("card.toml")


def test_a_card_can_learn_from_another_beside_it():
    write_dataset("cards/other", test=TEST[:2], valid=VALID)
    write_lines("cards/x.jsonl", TEST)
    Path("cards/mine.toml").write_text('learns_from = "other/valid"\n[splits.test]\npath = "x.jsonl"')
    assert learnt(DatasetLoader(), find_card("cards/mine.toml")) == ids(VALID)


@given(st.lists(st.tuples(st.text(max_size=9), st.text(max_size=9), st.sampled_from(["english", "german"]))))
def test_a_splits_hash_is_that_of_the_first_release(records):
    examples = [
        bench.Example(bench.Document("1", a, b), ((a, b),), False, tongue) for a, b, tongue in records
    ]
    contents = [["1", a, b, [[a, b]], False, *({tongue} - {"english"})] for a, b, tongue in records]
    assert examples_digest(examples) == files.digest(contents)


@pytest.mark.parametrize("large", [(), ("kp20k",)])
@pytest.mark.parametrize("name", ["kp20k", "kdd"])
def test_validation_data_is_learnt_by_no_route_and_holds_no_test_document(name, large):
    copies = [{**record, "id": f"copy of {record['id']}"} for record in VALID[:40] + TEST]
    loader = data(
        kp20k={"test": TEST, "valid": VALID[:40] + copies[40:], "train": copies + VALID[40:]},
        kdd={"test": TEST},
        inspec={"valid": copies[:40]},
    )
    card = find_card(f"{name}/valid")
    tested = ids(loader.test(card).examples)
    assert card.name == f"{name}/valid"
    assert 4 < len(tested) < 14
    assert tested < ids(VALID[:40])
    for seed in (0, 1):
        seen = {name.removeprefix("copy of ") for name in learnt(loader, card, seed, large)}
        assert seen == ids(VALID if large else VALID[:40]) - tested
        assert Learning.load(loader, card, large).folds(seed)[0].selection


def test_a_selection_split_is_validated_on_whole_and_then_selects_nothing():
    write_dataset("mine", test=TEST, train=VALID[:40] + TEST[:1], valid=VALID[40:])
    loader, card = DatasetLoader(), find_card("mine/valid")
    assert card == find_card("mine").validation() == card.validation()
    assert ids(bench.load_dataset("mine/valid")) == ids(VALID[40:])
    assert learnt(loader, card) == ids(VALID[:40])
    assert Learning.load(loader, card).folds(0)[0].selection


def test_validation_documents_with_one_id_are_numbered():
    write_dataset("mine", test=TEST, valid=[{**record, "id": "x"} for record in VALID])
    assert len(ids(DatasetLoader().test(find_card("mine/valid")).examples)) == 11


def test_a_cross_validated_dataset_has_no_validation_data():
    for name in ("nus/valid", f"{write_lines('one.jsonl', TEST)}/valid"):
        with pytest.raises(bench.InputError, match="no validation data: it is cross-validated"):
            find_card(name)


def test_training_on_another_dataset_leaves_out_both_test_sets():
    mine = find_card(write_dataset("mine", test=TEST[:12], valid=VALID[50:]))
    other = find_card(write_dataset("other", test=TEST[12:], train=VALID[:40] + TEST, valid=VALID[40:50]))
    loader, card = DatasetLoader(), mine.trained_on(other)
    (fold,) = Learning.load(loader, card).folds(0)
    assert (ids(fold.train), ids(fold.selection), fold.removed) == (ids(VALID[:40]), ids(VALID[40:50]), 24)
    assert learnt(loader, card) == ids(VALID[:50])
    assert (loader.test(card), domain_name(card)) == (loader.test(mine), "other")
    assert card.trained_on(mine) == mine
    assert learnt(loader, card.validation()) == ids(VALID[:50])
    assert loader.test(card.validation()) == loader.test(mine.validation())
    with pytest.raises(bench.InputError, match="German"):
        mine.trained_on(bench.dataset("other", language="de"))


def test_a_cross_validated_dataset_lends_all_its_documents():
    loader = data(nus={"test": VALID + TEST[:2]}, duc={"test": TEST})
    card = find_card("duc").trained_on(find_card("nus"))
    (fold,) = Learning.load(loader, card).folds(0)
    assert ids(fold.train) | ids(fold.selection) == ids(VALID)
    assert ids(load_domain(loader, card, (), large=False).documents()) == ids(VALID)


def test_what_a_read_only_folder_lacks_is_recorded_but_a_large_split_is_required():
    loader = data(duc={"test": TEST}, kptimes={"valid": VALID})
    census = load_domain(loader, find_card("duc"), (), large=False).census()
    assert census["lacking"] == ["kptimes/test", "jptimes/test"]
    with pytest.raises(bench.UnavailableError, match="kptimes/train is not in the data folder"):
        load_domain(loader, find_card("duc"), (), large=True)


@pytest.fixture
def large():
    tests = {"kdd": {"test": TEST[8:16]}, "www": {"test": TEST[16:]}}
    return data(kp20k={"test": TEST[:8], "valid": VALID[40:] + TEST, "train": TEST + VALID[:40]}, **tests)


def test_the_datasets_of_a_large_split_share_one_fold_and_one_pass(large, monkeypatch):
    load_domain(large, find_card("kdd"), (), large=True).census()
    with monkeypatch.context() as patched:
        patched.setattr(streams, "read_examples", None)
        loader = DatasetLoader("data")
        folds = [Learning.load(loader, find_card(n), ["kp20k"]).folds(0)[0] for n in ("kp20k", "kdd", "www")]
        assert len({fold.fingerprint for fold in folds}) == 1
        sent = pickle.dumps(folds[0].train)
    assert VALID[0]["title"].encode() not in sent
    train = pickle.loads(sent)
    assert (len(train), ids(train), train[-1].document.id) == (40, ids(VALID[:40]), VALID[39]["id"])
    assert (ids(folds[1].selection), folds[1].removed) == (ids(VALID[40:]), 48)


def test_damaged_notes_are_made_again_and_an_edited_large_split_is_noticed(large):
    def train():
        return Learning.load(DatasetLoader("data"), find_card("kdd"), ["kp20k"]).folds(0)[0].train

    train()
    for note in Path("cache").rglob("note.json"):
        note.write_text(note.read_text().replace("1", "2"))
    before = train()
    assert ids(before) == ids(VALID[:40])
    write_lines("data/kp20k/train.jsonl", VALID[:30] + TEST)
    with pytest.raises(bench.BenchError, match="changed during the run"):
        list(before)
    assert ids(train()) == ids(VALID[:30])


def test_a_cache_that_cannot_be_written_only_costs_time(large):
    Path("cache").write_text("A file stands where the folder should.")
    assert learnt(large, find_card("kdd"), large=["kp20k"]) == ids(VALID)


def test_no_system_learns_from_a_zero_shot_edition_and_it_changes_no_benchmark():
    def edition(records):
        return {"test": [{"doc": record["abstract"], "label": ["x"]} for record in records]}

    # The edition has no titles, so only the benchmark that it is an edition of can reveal this copy.
    same_title = {**VALID[0], "id": "copy", "title": TEST[0]["title"]}
    loader = data(
        nus={"test": TEST[:8]},
        zs_nus=edition(TEST[:8] + VALID[1:2]),
        zs_semeval2017=edition(VALID[2:3]),
        kp20k={"test": TEST[8:], "valid": [same_title, *VALID[1:]]},
    )
    assert learnt(loader, find_card("zs-nus")) == ids(VALID[2:])
    shared = [load_domain(loader, find_card(n), (), large=False) for n in ("zs-nus", "zs-semeval2017", "nus")]
    assert shared[0].fingerprint == shared[1].fingerprint
    assert (ids(shared[0].documents()), ids(shared[2].documents())) == (ids(VALID[3:]), ids(VALID[1:]))
    assert not [name for name in (*shared[2].lacking, *shared[2].census()["held_out"]) if "zs" in name]
    assert all(card.learns_from and card not in groups()[card.domain] for card in groups()["zs"])


def test_repeated_titles_and_texts_cost_no_more_than_one():
    form = " ".join(f"word{n}" for n in range(60))
    documents = [bench.Document(str(n), "No subject", f"{form} {n} a b c d e") for n in range(500)]
    held = leakage.HeldOut(documents)
    assert max(len(held.matches(document)) for document in documents) <= 50
    assert leakage.count_duplicates([*documents, bench.Document("x", "Kelp", "It regrows.")]) == 499


@given(st.text(max_size=12), st.lists(st.sampled_from(["a", "b", "é", "“c”", "-"]), min_size=1, max_size=80))
def test_every_document_with_a_word_is_a_copy_of_itself(title, words):
    document = bench.Document("", title, " ".join(["a", *words]))
    assert document in leakage.HeldOut([document])
