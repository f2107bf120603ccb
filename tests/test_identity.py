"""Tables know datasets by content and origin, and systems by version. A title is only for show."""

from pathlib import Path

import pytest
from helpers import demo_records, gold_of, read_table, store, write_dataset, write_lines, write_system

import bench

BIGRAMS = """
def extract(self, doc, k):
    words = doc.title.split()
    return [" ".join(pair) for pair in zip(words, words[1:])]
"""
NOTHING = "def extract(self, doc, k):\n    return []"


def card(name, title, data):
    path = Path(f"{name}.toml")
    path.parent.mkdir(exist_ok=True)
    path.write_text(f'title = "{title}"\n[splits.test]\npath = "{data.absolute()}"')
    return path


def shown():
    bench.report()
    return {row["Dataset"]: row for row in read_table("table2") if row["Metric"] == "F1@10"}


def values(**options):
    frame = bench.scores(metrics="F1@10", **options)
    return {(line.system, line.dataset): line.value for line in frame.itertuples()}


@pytest.fixture
def two():
    return [
        write_lines(f"{name}.jsonl", demo_records(split)[:20])
        for name, split in (("one", "test"), ("two", "valid"))
    ]


def test_datasets_with_one_title_each_show_their_own_score(two):
    scores = [store("a", card(data.stem, "Papers", data), gold_of(2)).scores["F1@10"] for data in two]
    table = shown()
    assert scores[0] != scores[1]
    assert [float(table[f"Papers ({name})"]["a"]) for name in ("one", "two")] == pytest.approx(
        scores, abs=1e-4
    )


def test_one_name_from_two_origins_is_two_datasets_and_newer_content_supersedes_older():
    records, expected = demo_records("valid"), {}
    for folder, start in (("news", 0), ("science", 20), ("news", 40)):
        data = write_lines(f"{folder}/papers.jsonl", records[start : start + 20])
        expected["a", f"papers ({folder}/papers.jsonl)"] = store("a", data, gold_of(2)).scores["F1@10"]
    assert values() == expected
    assert list(shown()) == [*(name for _, name in expected), "Average"]
    assert list(values(datasets="science/papers.jsonl")) == [("a", "papers (science/papers.jsonl)")]


def test_one_content_from_two_origins_is_one_dataset_with_both_titles(two):
    store("a", card("x/papers", "Mine", two[0]), gold_of(2))
    store("b", card("y/papers", "Yours", two[0]), gold_of(3))
    assert list(shown()) == ["Mine / Yours"]
    assert bench.compare("a", "b")[0].dataset == "papers"


def test_versions_of_a_system_never_share_a_column_and_an_old_full_run_hides_no_newer_trial(two):
    def run(body, datasets, **options):
        found = bench.run(write_system(body), datasets, jobs=1, reports=None, **options)
        return [result.scores["F1@10"] for result in found]

    one, other = run(BIGRAMS, two)
    assert min(one, other) > 0
    run(BIGRAMS, two[0], limit=10)
    assert values() == {("Mine", "one"): one, ("Mine", "two"): other}
    run(NOTHING, two[0], limit=10)
    old = "Mine (earlier version)"
    assert values() == {("Mine", "one (first 10)"): 0, (old, "one"): one, (old, "two"): other}
    run(NOTHING, two[0])
    assert values() == {("Mine", "one"): 0, (old, "two"): other}
    assert "Average" not in shown()
    for data in two:
        store("rival", data, gold_of(1))
    assert [found.dataset for found in bench.compare("Mine", "rival")] == ["one"]


def test_validation_rows_say_so_and_are_in_no_average(two):
    own = write_dataset("own", test=demo_records("test"), valid=demo_records("valid"))
    bench.run("textrank", [two[0], own, "own/valid"], jobs=1, reports=None)
    frame = bench.scores(metrics="F1@10").set_index(["dataset", "split"])["value"]
    assert list(frame.index) == [("one", "test"), ("own", "test"), ("own", "valid")]
    assert float(shown()["Average"]["TextRank"]) == pytest.approx(frame.iloc[:2].mean(), abs=1e-4)
    assert "The average is over one, own." in bench.table(datasets="one,own,own/valid")


def test_tables_say_what_was_trained_elsewhere_or_saved(two):
    bench.load_system("kea", trained_on="demo").save("model")
    bench.run("model", two[0], jobs=1, reports=None)
    bench.run("kea", two[0], trained_on=two[1], jobs=1, reports=None)
    table = bench.table()
    assert "trained on two, not on the dataset tested" in table
    assert "a saved model" in table


def test_a_run_prints_two_datasets_of_one_name_apart(cli):
    for folder, split in (("news", "test"), ("science", "valid")):
        write_lines(f"{folder}/papers.jsonl", demo_records(split)[:5])
    printed = cli("run --systems textrank --datasets news/papers.jsonl,science/papers.jsonl --no-reports").out
    assert "papers (news/papers.jsonl)" in printed
    assert "papers (science/papers.jsonl)" in printed
