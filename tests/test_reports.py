"""Tables and figures."""

import re
import shutil
import statistics
from pathlib import Path

import pytest
from helpers import (
    ROOT,
    demo_records,
    gold_of,
    read_table,
    snapshot,
    store,
    write_dataset,
    write_lines,
)
from latex import compile_latex

import bench
from bench.papers import catalogue

HOSTILE = ["=SUM(A1)", "<script>alert(1)</script>", "_a_b % & $x$ | \\input{x} #1 ~^", "[x] *é*"]
FIGURES = [
    "keyword-count",
    "overlap",
    "fine-tuning",
    "attention-diagonal",
    "keyword-positions",
    "loss",
    "agreement",
    "quality-speed",
]


@pytest.fixture
def three():
    records = demo_records("valid")
    return [write_lines(f"set{n}.jsonl", records[20 * n : 20 * n + 20]) for n in range(3)]


def test_averages_cover_only_the_datasets_that_every_column_has(three):
    scores = {
        name: [store(name, data, gold_of(n)).scores["F1@10"] for data in three[:n]]
        for name, n in (("a", 2), ("b", 3))
    }
    bench.report()
    rows = {(row["Dataset"], row["Metric"]): row for row in read_table("table2")}
    assert rows["set2", "F1@10"]["a"] == ""
    assert float(rows["set1", "Phrases"]["a"]) == 2
    for name in scores:
        assert float(rows["Average", "F1@10"][name]) == pytest.approx(
            statistics.mean(scores[name][:2]), abs=1e-4
        )
    page = Path("reports/local/table2.md").read_text()
    assert "The average is over set0, set1." in page
    assert f"**{scores['b'][0]:.3f}**" in page
    assert f"**{scores['a'][0]:.3f}**" not in page


def test_seeds_give_a_mean_and_a_deviation():
    scores = [store("mine", "demo", gold_of(seed + 1), seed=seed).scores["F1@5"] for seed in range(3)]
    bench.report()
    assert (
        f"{statistics.mean(scores):.3f} ± {statistics.stdev(scores):.3f}"
        in Path("reports/local/table2.md").read_text()
    )
    assert float(read_table("table2")[0]["mine sd"]) == pytest.approx(statistics.stdev(scores), abs=1e-4)


def test_two_versions_of_a_dataset_never_share_a_row():
    store("a", write_lines("d.jsonl", demo_records("test")), gold_of(2))
    store("b", write_lines("d.jsonl", demo_records("valid")), gold_of(2))
    bench.report()
    assert sorted(
        (bool(row["a"]), bool(row["b"])) for row in read_table("table2") if row["Metric"] == "F1@5"
    ) == [(False, True), (True, False)]


def test_imported_predictions_cannot_take_a_systems_name():
    with pytest.raises(bench.InputError, match="Choose another"):
        store("yake", "demo", gold_of(2))


def test_published_figures_stand_beside_ours_under_their_own_protocol(cli):
    write_dataset("data/duc", test=demo_records("test"))
    write_dataset("data/kdd", test=demo_records("test"))
    cli("run --systems textrank --datasets duc,kdd --data-dir data")
    rows = {(row["Dataset"], row["Metric"]): row for row in read_table("published")}
    for dataset, metric, protocol, published in (
        ("DUC", "F1@10", "tntkid", 0.181),
        ("KDD", "P@5", "transkp", 0.051),
    ):
        row, ours = rows[dataset, metric], bench.report(reports=None, protocol=protocol)[0].scores[metric]
        assert (row["Protocol"], float(row["Published"])) == (protocol, published)
        assert [float(row["Ours"]), float(row["Difference"])] == pytest.approx(
            [ours, ours - published], abs=1e-4
        )
        assert float(row["95% from"]) < float(row["Difference"]) < float(row["to"])
        assert "partial" in row["notes"]
    assert float(read_table("transkp")[0]["KDD P"]) == float(rows["KDD", "P@5"]["Ours"])
    assert "0.337 in its Table 2 and as 0.357" in Path("reports/local/published.md").read_text()


def test_the_published_figures_reproduce_the_papers_own_averages():
    figures = list(catalogue().tables["table2"].paper.figures())
    for system, average in {
        "tfidf": 0.152,
        "yake": 0.170,
        "catseqd": 0.295,
        "gpt2": 0.288,
        "tntkid": 0.386,
    }.items():
        values = [figure.value for figure in figures if (figure.system, figure.metric) == (system, "F1@10")]
        assert (len(values), statistics.mean(values)) == (8, pytest.approx(average, abs=6e-4))


def test_absent_phrases_have_a_table_of_their_own():
    record = {
        "id": "1",
        "text": "Kelp shelters the reef.",
        "keywords": ["kelp", "seaweed", "coral", "algae", "tide"],
    }
    data = write_lines("sea.jsonl", [record])
    store("mine", data, lambda _: ["kelp", "seaweeds", "reef", "sand"])
    bench.run("yake", data)
    rows = read_table("absent")
    assert "YAKE" not in rows[0]
    # One of two absent predictions is among the four absent gold phrases.
    assert {row["Metric"]: float(row["mine"]) for row in rows} == pytest.approx(
        {"F1@5": 1 / 3, "F1@M": 1 / 3, "R@10": 1 / 4, "Phrases": 2}, abs=1e-4
    )


@pytest.mark.figures
def test_published_scores_stand_in_for_a_rival_that_was_not_run():
    shutil.copytree(ROOT / "results/reference/datasets", "results/local/datasets")
    for folder in ROOT.glob("results/reference/cells/*/tntkid"):
        shutil.copytree(folder, Path("results/local/cells", folder.parent.name, "tntkid"))
    bench.report()
    assert "CatSeqD (published)" in Path("reports/local/figures/README.md").read_text()


def test_a_run_rewrites_the_reports_only_when_they_would_change_or_are_missing():
    def run(systems="textrank", **options):
        bench.run(systems, "demo", jobs=1, **options)
        return snapshot("reports")

    first, table = run(), Path("reports/local/table2.md")
    assert run() == first
    table.unlink()
    assert run()[table][0] == first[table][0]
    assert b"protocol:chan" in run(protocol="chan")[table][0]
    assert run()[table][0] == first[table][0]
    store("mine", "demo", gold_of(1))
    assert b"mine" in run()[table][0]
    shutil.rmtree("results")
    assert b"mine" not in run()[table][0]


def test_diagnostics():
    store("mine", "demo", lambda example: [example.document.title, "zzz", "ZZZ", "qqq", "xxx"])
    bench.report()
    (row,) = read_table("diagnostics")
    assert (row["Phrases"], row["% not in text"], row["Failed docs"], row["Docs/s"]) == (
        "4.0",
        "75.0",
        "0",
        "",
    )


@pytest.mark.figures
def test_users_names_stay_text_everywhere_and_a_missing_figure_says_what_to_run(three):
    three[0] = three[0].rename("=1+1 <b>&_%.jsonl")
    for count, name in enumerate([*HOSTILE, "Модель 模型"], 1):
        for data in three:
            store(name, data, gold_of(count))
    bench.report(pair=HOSTILE[1:3])
    table = read_table("table2")
    assert {"'=SUM(A1)", *HOSTILE[1:]} < table[0].keys()
    assert table[0]["Dataset"] == "'=1+1 <b>&_%"
    for path in Path("reports/local").rglob("*.md"):
        assert not re.search("<script|<b>", path.read_text())
    assert (
        len(
            {
                len(re.findall(r"(?<!\\)\|", line))
                for line in Path("reports/local/table2.md").read_text().splitlines()
                if line.startswith("|")
            }
        )
        == 1
    )
    compile_latex("reports/local")
    drawn = {path.stem for path in Path("reports/local/figures").glob("*.png")}
    assert drawn == {"keyword-count", "overlap", "keyword-positions", "agreement"}
    assert "Left out: run: bench run --systems tntkid" in Path("reports/local/figures/README.md").read_text()


@pytest.mark.figures
def test_the_committed_reports_are_what_the_committed_results_give_with_no_data():
    bench.report(ROOT / "results/reference", "fresh", profile="cpu")
    for path in (ROOT / "reports/reference").rglob("*"):
        if path.suffix in (".md", ".tex", ".csv"):
            assert (
                Path("fresh", path.relative_to(ROOT / "reports/reference")).read_text() == path.read_text()
            ), path.name
    for name in FIGURES:
        assert Path(f"fresh/figures/{name}.png").read_bytes().startswith(b"\x89PNG")
        assert Path(f"fresh/figures/{name}.pdf").read_bytes().startswith(b"%PDF")
    assert not Path("fresh/explorer.html").exists()
    assert "Float too large" not in compile_latex("fresh")
