"""explorer.html, in Chromium."""

import random
import shutil
from pathlib import Path

import pytest
from browsing import SCRIPT, settled, texts
from helpers import gold_of, store, write_lines

import bench

COUNT_MARKS = """() => ({
    id: document.querySelector("#name .id").textContent,
    gold: document.querySelectorAll("#gold .scored").length,
    hits: document.querySelectorAll("#side-a .list .hit").length,
    wrong: document.querySelectorAll("#side-a .list .wrong").length,
    missed: document.querySelectorAll("#side-a .chip.missed").length,
    shown: document.querySelector("#side-a .score").textContent.split(" ").pop(),
})"""


@pytest.mark.parametrize(
    ("protocol", "gold", "metric"),
    [
        ("present", None, "F1@5"),
        ("tntkid", None, "F1@10"),
        ("chan", "absent", "F1@5"),
        ("sifrank", None, "F1@M"),
        ("meng", None, "F1@T"),
    ],
)
def test_the_marks_give_the_scores(visit, protocol, gold, metric):
    generator, words = (
        random.Random(0),
        ["kelp", "reef", "dune", "tide", "gull", "crab", "seal", "cove", "pier", "surf", "mast", "hull"],
    )

    def phrases(count):
        return [generator.choice(words) + generator.choice(["", "s"]) for _ in range(count)]

    records = [{"id": f"d{n}", "text": ", ".join(phrases(9)), "keywords": phrases(n % 7)} for n in range(12)]
    data = write_lines("d.jsonl", records)
    store("mine", data, lambda _: phrases(generator.randrange(25)))
    options = {"protocol": protocol, "gold": gold, "metrics": [metric]}
    bench.report(**options)
    frame = bench.scores(**options, per_document=True)
    expected, page, found = dict(zip(frame.document, frame.value, strict=True)), visit("explorer.html"), {}
    assert f"{metric} under the {protocol} protocol" in page.locator("#about").inner_text()
    for _ in records:
        marks = settled(page).evaluate(COUNT_MARKS)
        assert marks["hits"] + marks["missed"] == marks["gold"]
        if marks["shown"] != "–":
            divisor = 5 if protocol == "chan" else marks["hits"] + marks["wrong"]
            found[marks["id"]] = 2 * marks["hits"] / max(1, divisor + marks["gold"])
            assert float(marks["shown"]) == pytest.approx(found[marks["id"]], abs=0.0051)
        page.keyboard.press("ArrowDown")
    assert found == pytest.approx(expected)
    assert len(set(found.values())) > 2


def test_it_shows_ranks_the_cut_nested_misses_and_paragraphs(visit):
    text = "🌊 Real-time™ controls beat sea walls.\n\nSo does __proto__ kelp. </script , <!-- and <img"
    gold = ["real time control", "control", "sea wall", "whale"]
    records = [
        {"id": "same", "title": "Reefs", "text": "Reefs grow.", "keywords": ["reef"]},
        {"id": SCRIPT, "title": "", "text": text, "keywords": gold},
    ]
    data, listed = (
        write_lines("d.jsonl", records),
        ["real time control", "<b>gull", "kelp", "kelps", "sea walls"],
    )
    store("good", data, lambda e: ["reef"] if e.document.title else listed)
    store(SCRIPT, data, lambda e: ["reef"] if e.document.title else [])
    bench.report(metrics=["F1@2"])
    page = visit("explorer.html")
    assert texts(page, "#name .id") == [SCRIPT]
    assert page.locator("#side-a .text").inner_text() == text.replace("™", "")
    shown = {kind: "".join(texts(page, f"#side-a .text .{kind}")) for kind in ("hit", "missed", "wrong")}
    assert shown == {"hit": "Real-time controls", "missed": "controlssea walls", "wrong": "kelp"}
    chips = page.eval_on_selector_all(
        "#side-a .list > *", "all => all.map(e => [e.className, e.textContent])"
    )
    assert chips == [
        ["chip hit", "1real time control"],
        ["chip dropped", "<b>gull"],
        ["chip wrong", "2kelp"],
        ["chip repeat", "kelps"],
        ["cut", "cut at 2"],
        ["chip beyond", "3sea walls"],
    ]
    assert texts(page, "#gold .unscored") == ["whale"]
    assert texts(page, "#list .scores") == ["0.40 / 0.00", "1.00 / 1.00"]
    assert Path("reports/local/.gitignore").read_text() == "explorer.html\nexplorer-data/\n"


def test_search_puts_an_exact_id_first_and_follows_the_matching_rule(visit):
    passages = {
        "108": "Kelp 1.",
        "21": "Real-time controls.",
        "1": "A study of a turbine.",
        "x": "Time is real.",
    }
    data = write_lines("d.jsonl", ({"id": n, "text": t, "keywords": ["kelp"]} for n, t in passages.items()))
    store("mine", data, gold_of(1))
    bench.report()
    page = visit("explorer.html")
    for query, ids in {
        "1": ["1", "108", "21"],
        "REAL TIME control": ["21"],
        "turbines": ["1"],
        "studies": ["1"],
        "real ti": ["21"],
        "(elp": [],
    }.items():
        page.fill("#search", query)
        assert texts(page, "#list .id") == ids
        assert not ids or texts(page, "#name .id") == ids[:1]
    assert texts(page, "#range") == ["No document matches"]


def test_a_large_dataset_is_loaded_in_parts_and_the_address_keeps_the_open_document(visit):
    data = write_lines("d.jsonl", ({"text": f"Kelp {n} grows.", "keywords": ["kelp"]} for n in range(3_000)))
    store("mine", data, gold_of(1))
    store("other", data, lambda e: ["kelp"] * (int(e.document.id) % 2))
    bench.report()
    page, files = visit("index.html"), []
    page.on("request", lambda request: request.url.endswith(".js") and files.append(request.url))
    page = visit("explorer.html#order=file&doc=2049")
    assert (len(files), texts(page, "#name .id")) == (2, ["2049"])
    page.keyboard.press("ArrowDown")
    settled(page).select_option("#a", "other")
    settled(page).reload()
    assert (texts(page, "#name .id"), texts(page, "#side-a h3")) == (["2050"], ["other F1@10 0.00"])
    assert texts(page, "#range")[0].startswith("2051–2100 of 3,000")
    page.keyboard.press("ArrowLeft")
    assert texts(page, "#name .id") == ["2000"]
    assert page.evaluate("document.querySelectorAll('*').length") < 500
    shutil.rmtree("reports/local/explorer-data")
    assert "is missing" in texts(visit("explorer.html"), "#fault")[0]


def test_earlier_datasets_stay_until_their_files_are_gone_and_then_it_says_so(cli, visit):
    for name in ("first", "second"):
        write_lines(f"{name}.jsonl", [{"text": f"The {name} kelp.", "keywords": ["kelp"]}])
        cli(f"run --systems yake --datasets {name}.jsonl --jobs 1")
    assert texts(visit("explorer.html"), "#dataset option") == ["first", "second"]
    cli("report")
    assert texts(visit("explorer.html"), "#dataset option") == ["first", "second"]
    Path("first.jsonl").rename("moved.jsonl")
    assert "the texts of first were not found" in cli("report").err
    assert "not found: first" in texts(visit("explorer.html"), "#about")[0]
    Path("second.jsonl").unlink()
    assert "The explorer is removed" in cli("report").err
    assert not list(Path("reports/local").glob("explorer*"))


def test_it_follows_any_metric_and_its_direction(visit):
    class Errors(bench.Metric):
        higher_is_better = False

        def score(self, document):
            return -0.5 + document.hits.count(False)

    data = write_lines("d.jsonl", [{"text": "Kelp, reef and dune.", "keywords": ["kelp"]}])
    store("noisy", data, lambda _: ["kelp", "reef", "dune"])
    store("quiet", data, lambda _: ["kelp"])
    bench.report(metrics=[Errors, "F1@5"])
    page = visit("explorer.html")
    assert texts(page, "#side-a h3") == ["quiet Errors -0.50"]
    assert texts(page, "#list .scores") == ["-0.50 / 1.50"]
