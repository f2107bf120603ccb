"""`bench table`, table files, and the long frame that they are views of."""

import csv
import io
import shutil
from pathlib import Path
from statistics import mean

import pytest
from helpers import ROOT, demo_records, gold_of, read_table, store, write_dataset, write_lines
from latex import compile_latex

import bench
from bench.papers import catalogue

REFERENCE = ROOT / "results/reference"


def rows(*spec, **options):
    return list(csv.DictReader(io.StringIO(bench.table(*spec, format="csv", **options))))


@pytest.fixture
def stored():
    for name, split in (("x", "test"), ("y", "valid")):
        data = write_lines(f"{name}.jsonl", demo_records(split)[:24])
        for system, count in (("a", 1), ("b", 3), ("c[n=2,m=1]", 4)):
            store(system, data, gold_of(count))


def test_a_table_shows_what_was_asked_in_that_order_and_is_a_view_of_the_frame(stored):
    options = {"systems": "c[n=2,m=1],a", "datasets": "y,x", "metrics": "MAP,F1@5"}
    table, frame = rows(**options), bench.scores(**options)
    assert list(frame.columns[:6]) == ["system", "dataset", "split", "seed", "metric", "value"]
    assert (len(frame), set(frame["split"]), set(frame["seed"])) == (8, {"test"}, {0})
    assert [row["System"] for row in table] == ["c[n=2,m=1]", "a"]
    assert list(table[0])[1:7] == ["y MAP", "y F1@5", "x MAP", "x F1@5", "Average MAP", "Average F1@5"]
    turned = {(row["Dataset"], row["Metric"]): row for row in rows(rows="datasets", percent=True, **options)}
    for line in frame.itertuples():
        (row,) = (row for row in table if row["System"] == line.system)
        assert float(row[f"{line.dataset} {line.metric}"]) == pytest.approx(line.value, abs=1e-4)
        assert float(turned[line.dataset, line.metric][line.system]) == pytest.approx(
            100 * line.value, abs=1e-4
        )


def test_the_frame_has_a_row_for_each_document_on_request(stored):
    options = {"metrics": "F1@T", "systems": "b", "datasets": "x.jsonl", "protocol": "meng"}
    each, whole = bench.scores(per_document=True, **options), bench.scores(**options)
    assert set(each["document"]) <= {record["id"] for record in demo_records("test")}
    assert len(each) > 20
    assert (each["value"].mean(), set(each["k"])) == (pytest.approx(whole["value"][0]), {3})


def test_a_file_gives_the_same_table_as_options_and_latex_compiles(stored, cli):
    Path("main.toml").write_text(
        'title = "50% & more"\nsystems = ["b", "c[n=2,m=1]"]\nmetrics = "F1@5,F1@T"\npercent = true\n'
        '[names]\n"c[n=2,m=1]" = "Ours_2"\nx = "News"\n'
    )
    options = "--systems b,c[n=2,m=1] --metrics F1@5,F1@T --percent --name c[n=2,m=1]=Ours_2 --name x=News"
    text = cli(f"table --format tex {options} --title", "50% & more").out
    cli("table main.toml --out paper/main.tex")
    assert Path("paper/main.tex").read_text() == text
    best = bench.scores(metrics="F1@5", systems="c[n=2,m=1]")["value"][0]
    assert rf"Ours\_2 & \textbf{{{100 * best:.1f}}}" in text
    assert r"\multicolumn{2}{c}{News}" in text
    assert [row["System"] for row in rows("main.toml", systems="a")] == ["a"]
    compile_latex("paper")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--systems a,z", "Unknown system"),
        ("table3 --systems z", "Unknown system"),
        ("--datasets x,inspec", "Unknown dataset"),
        ("--format pdf", "Unknown format"),
        ("--rows metrics", "rows"),
        ("--name a", "LABEL=SHOWN"),
        ("tabel2", "Did you mean 'table2'"),
        ("missing.toml", "no file"),
        ("bad.toml", "system: Extra"),
        ("transkp", "none of this table's"),
        ("--results results/local --results typo", "typo has no results"),
    ],
)
def test_a_mistake_is_named(cli, arguments, message):
    store("a", write_lines("x.jsonl", demo_records("test")[:3]), gold_of(1))
    Path("bad.toml").write_text('system = ["a"]')
    assert message in cli(f"table {arguments}", status=2).err


def test_published_rows_are_marked_and_take_no_part_in_the_contest():
    options = {"results": REFERENCE, "systems": "yake,rakun,gpt2", "datasets": "inspec", "metrics": "F1@10"}
    same = bench.table(published=True, protocol="tntkid", **options).replace(" ", "")
    figure = next(
        f
        for f in catalogue().tables["table2"].paper.figures()
        if f[:4] == ("gpt2", "inspec", "tntkid", "F1@10")
    )
    assert f"|GPT-2(published)|{figure.value:.3f}|" in same
    assert same.count("**") == 2
    brief = bench.table(published=True, brief=True, **options)
    assert ("Martinc" in same, "Martinc" in brief, "another protocol" in brief) == (True, False, True)
    assert "published under tntkid" in rows(published=True, **options)[-1]["notes"]


def test_a_users_system_narrows_nobodys_average():
    for system in ("yake", "textrank"):
        for dataset in ("semeval", "nus", "duc"):
            shutil.copytree(REFERENCE / "cells" / dataset / system, f"theirs/cells/{dataset}/{system}")
    shutil.copytree(REFERENCE / "datasets", "theirs/datasets")
    for cell in Path("theirs/cells/nus/yake").glob("*.json"):
        shutil.copytree(cell.parent, "results/local/cells/nus/mine", dirs_exist_ok=True)
        Path("results/local/cells/nus/mine", cell.name).write_text(
            cell.read_text().replace('"yake"', '"mine"')
        )
    shutil.copytree(REFERENCE / "datasets", "results/local/datasets")
    before = rows(results="theirs", metrics="F1@5")
    *after, mine = rows(results=["results/local", "theirs"], metrics="F1@5")
    assert [row["Average"] for row in after] == [row["Average"] for row in before]
    assert float(after[0]["Average"]) == pytest.approx(
        mean(float(after[0][name]) for name in ("SemEval", "NUS", "DUC")), abs=1e-4
    )
    assert (mine["System"], mine["NUS"], mine["Average"]) == ("mine", after[1]["NUS"], "")
    shutil.copytree(REFERENCE / "cells/nus/rakun", "results/local/cells/nus/rakun")
    averages = [row["Average"] for row in rows(results=["results/local", "theirs"], metrics="F1@5")]
    assert averages == [*(row["Average"] for row in before), "", ""]


def test_the_zero_shot_sets_have_a_table_of_their_own_and_stay_out_of_the_others(monkeypatch):
    monkeypatch.setenv("BENCH_DATA_DIR", "data")
    cards = {name: bench.dataset(name) for name in ("zs-inspec", "zs-duc", "inspec", "duc")}
    for name, card in cards.items():
        text, gold = card.columns.get("text", "text"), card.columns.get("keywords", "keywords")
        records = [{"id": r["id"], text: r["abstract"], gold: r["keywords"]} for r in demo_records("test")]
        write_dataset(f"data/{name}", test=records[: 12 + len(name)])
    for folder in (Path("data"), *Path("data").iterdir()):
        folder.chmod(0o555)  # Nothing is downloaded into a read-only folder.
    for name in cards:
        store("mine", name, gold_of(2))
    bench.report()
    (summary,) = read_table("summary")
    assert float(summary["Average"]) == pytest.approx(
        mean([float(summary["Inspec"]), float(summary["DUC"])]), abs=1e-4
    )
    assert {row["Dataset"] for row in read_table("table2")} == {"Inspec", "DUC", "Average"}
    line = read_table("zero-shot")[1]
    (ours,) = bench.scores(metrics="F1@10", datasets="zs-inspec", protocol="sifrank")["value"]
    assert (float(line["mine"]), line["PromptRank (published)"]) == (
        pytest.approx(100 * ours, abs=1e-4),
        "37.88",
    )
    assert "gold:all" in line["signature"]


def test_promptranks_figures_give_its_published_mean():
    figures = catalogue().tables["zero-shot"].paper.figures()
    assert mean(f.value for f in figures if f.metric == "F1@10") == pytest.approx(0.2746, abs=5e-5)


def test_what_a_run_matched_is_reused_but_never_in_place_of_the_stored_phrases(monkeypatch):
    class Mine(bench.System):
        def extract(self, doc, k):
            return doc.title.split()

    (result,) = bench.run(Mine, "demo", jobs=1, reports=None)
    (index,) = Path("results/local/matches").iterdir()

    def scores():
        frame = bench.scores(systems=Mine, datasets=bench.dataset("demo"))
        return dict(zip(frame["metric"], frame["value"], strict=True))

    with monkeypatch.context() as patch:
        patch.setattr("bench.results.scored.match", None)
        assert scores() == result.scores
    whole = index.read_bytes()
    index.write_bytes(whole[:20])
    assert scores() == result.scores
    index.write_bytes(whole)
    result.predictions.write_bytes(b"")
    with pytest.raises(bench.InputError, match="damaged"):
        scores()


@pytest.mark.parametrize("count", [30, 50, 120])
def test_a_latex_table_fits_the_page_however_many_notes_it_has(stored, count):
    notes = [f"Note {number}." for number in range(count)]
    Path("main.toml").write_text(f"notes = {notes}\n")
    Path("paper").mkdir()
    Path("paper/main.tex").write_text(text := bench.table("main.toml", format="tex"))
    assert all(note in text for note in notes)
    assert "Float too large" not in compile_latex("paper")


def test_systems_that_are_skipped_for_one_reason_share_a_note():
    table = bench.table(results=REFERENCE, systems="textrank,singlerank,tfidf", datasets="wikinews")
    assert table.count("Skipped") == table.count("Skipped: it only knows English, not French") == 1
