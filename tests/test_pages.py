"""The two pages, in Chromium."""

import shutil
from pathlib import Path

import pytest
from helpers import demo_records, gold_of, lacking, store, write_lines
from playwright.sync_api import sync_playwright

import bench

SCRIPT = "</script><script>window.hacked=1</script><img src=x onerror=window.hacked=1>"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-gpu"]


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "google-chrome", "chromium-browser"])), None)
    if not program:
        lacking("needs Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser):
    """Open a page, which has to raise no error, run no injected script and ask for no other file."""
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "request",
        lambda request: (
            request.url.endswith(".html") or request.url.startswith("data:") or faults.append(request.url)
        ),
    )

    def open_page(name):
        page.goto(Path("reports/local", name).absolute().as_uri())
        return page

    yield open_page
    assert (faults, page.evaluate("window.hacked")) == ([], None)
    page.close()


@pytest.mark.figures
def test_the_index_sorts_switches_protocol_and_holds_no_document_text(visit):
    for name, count in (("b", 3), (SCRIPT, 2), ("a", 1)):
        store(name, "demo", gold_of(count))
    chan = {result.system: result.scores["F1@T"] for result in bench.report(protocol="chan")}
    bench.report()
    page = visit("index.html")

    def column(number):
        return page.locator(f"#summary tbody td:nth-child({number}):visible").all_inner_texts()

    for expected in (["b", SCRIPT, "a"], ["a", SCRIPT, "b"], [SCRIPT, "a", "b"]):
        page.locator("#summary th:visible", has_text="Demo").click()
        assert column(1) == expected
    page.select_option("#protocol", "chan")
    assert [text[:5] for text in column(2)] == [f"{chan[name]:.3f}" for name in column(1)]
    assert "protocol:chan" in page.locator("#table2").inner_text()
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True, True]
    assert not any(record["title"] in page.content() for record in demo_records("test"))


def test_the_explorer_highlights_hits_and_misses_and_finds_the_largest_difference(visit):
    text = "🌊 Real-time controls beat sea walls (and __proto__ kelp). </script , <!-- and <img"
    records = [
        {"id": "same", "title": "Reefs", "text": "Reefs grow.", "keywords": ["reef"]},
        {
            "id": SCRIPT,
            "title": "",
            "text": text,
            "keywords": ["real time control", "sea wall", "whale"],
        },
    ]
    data = write_lines("d.jsonl", records)
    store("good", data, lambda e: ["reef"] if e.document.title else ["real time control", "kelp", "<b>gull"])
    store(SCRIPT, data, lambda e: ["reef"] if e.document.title else [])
    bench.report(datasets=[data])
    page = visit("explorer.html")
    assert page.locator("#name").inner_text().strip() == SCRIPT
    assert page.locator("#side-a .text").inner_text() == text
    shown = {
        kind: page.locator(f"#side-a .text .{kind}").all_inner_texts() for kind in ("hit", "missed", "wrong")
    }
    assert shown == {"hit": ["Real-time controls"], "missed": ["sea walls"], "wrong": ["kelp"]}
    assert page.locator("#side-a .outside, #gold .outside").all_inner_texts() == ["whale", "<b>gull"]
    assert page.locator("#list button span:last-child").all_inner_texts() == ["0.50 / 0.00", "1.00 / 1.00"]
    page.fill("#search", "GROW")
    assert page.locator("#name").inner_text() == "Reefs same"
    page.fill("#search", "nothing has this")
    assert page.locator("#range").inner_text() == "No document matches"
    assert Path("reports/local/.gitignore").read_text() == "explorer.html\n"

    bench.report()
    assert not Path("reports/local/explorer.html").exists()


def test_with_twenty_thousand_documents_only_a_page_of_them_is_drawn(visit):
    data = write_lines("d.jsonl", ({"text": f"Kelp {n} grows.", "keywords": ["kelp"]} for n in range(20_000)))
    store("mine", data, gold_of(1))
    bench.report(datasets=[data])
    page = visit("explorer.html")
    page.click("#next")
    assert page.locator("#range").inner_text().startswith("51–100 of 20,000")
    assert page.evaluate("document.querySelectorAll('*').length") < 500


def test_the_explorer_follows_any_metric_and_its_direction(visit):
    class Errors(bench.Metric):
        higher_is_better = False

        def score(self, document):
            return -0.5 + document.hits.count(False)

    data = write_lines("d.jsonl", [{"text": "Kelp, reef and dune.", "keywords": ["kelp"]}])
    store("noisy", data, lambda _: ["kelp", "reef", "dune"])
    store("quiet", data, lambda _: ["kelp"])
    bench.report(datasets=[data], metrics=[Errors, "F1@5"])
    page = visit("explorer.html")
    assert page.locator("#side-a h3").inner_text() == "quiet Errors -0.50"
    assert page.locator("#list button span:last-child").all_inner_texts() == ["-0.50 / 1.50"]
