"""index.html, in Chromium."""

import pytest
from browsing import SCRIPT, settled, texts
from helpers import demo_records, gold_of, store, write_lines

import bench
from bench.core.registry import find_class


@pytest.fixture
def results():
    """Three systems on the demo, of which two are on a second dataset too."""
    other = write_lines("other.jsonl", demo_records("valid"))
    for name, count in (("b", 3), (SCRIPT, 2), ("a", 1)):
        store(name, "demo", gold_of(count))
    for name, count in (("b", 1), ("a", 4)):
        store(name, other, gold_of(count))
    bench.run("yake", "demo", reports=None, jobs=1)


def column(page, table, number):
    return page.locator(f"#{table} tbody td:nth-child({number}):visible").all_text_contents()


@pytest.mark.figures
def test_the_leaderboard_has_the_scores_of_any_filter_and_keeps_them_in_the_address(visit, results):
    found = bench.report("results/local", None, protocol="chan", metrics=["F1@5"])
    chan = {(result.system, result.dataset): result.scores["F1@5"] for result in found}
    bench.report()
    page = visit("index.html")
    assert page.locator("section").first.get_attribute("id") == "leaderboard"
    page.select_option("#protocol", "chan")
    page.select_option("#metric", "F1@5")
    for box in page.locator("#datasets input").all():
        box.check()
    page.uncheck("#kinds input[value=classical]")
    for _ in range(2):
        means = {name: (chan[name, "demo"] + chan[name, "other"]) / 2 for name in "ab"}
        assert column(page, "board", 1) == [*sorted(means, key=means.get, reverse=True), SCRIPT]
        assert column(page, "board", 3) == [*(f"{mean:.3f}" for mean in sorted(means.values())[::-1]), "–"]
        assert column(page, "board", 4) == [f"{chan[name, 'demo']:.3f}" for name in column(page, "board", 1)]
        assert "Precision divides by the cut-off" in page.locator("#terms").inner_text()
        page.reload()
    assert "protocol:chan" in page.locator("#table2").inner_text()
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True, True]
    assert not any(record["title"] in page.content() for record in demo_records("test"))


def test_sorting_survives_a_change_of_protocol_and_keeps_counts_apart_from_scores(visit, results):
    bench.report()
    page = visit("index.html")
    own = column(page, "summary", 1)
    for expected in (["b", SCRIPT, "a"], ["a", SCRIPT, "b"], [name for name in own if name != "YAKE"]):
        page.locator("#summary th:visible", has_text="Demo").click()
        assert [name for name in column(page, "summary", 1) if name != "YAKE"] == expected
    page.locator("#table2 th:visible").nth(1).locator("button").focus()
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    page.select_option("#protocol", "meng")
    page.click("nav >> text=table2")
    page.reload()
    assert page.locator("#table2 th[aria-sort=descending]:visible").all_text_contents() == ["a"]
    assert column(page, "table2", 2) == ["F1@5", "F1@5", "F1@10", "F1@10", "Phrases", "Phrases"]
    assert column(page, "table2", 1) == ["other", "Demo"] * 3


def test_both_pages_link_to_each_other_fit_a_phone_and_follow_dark_mode(visit, results):
    bench.report()
    page = visit("index.html")
    page.set_viewport_size({"width": 390, "height": 700})
    page.eval_on_selector("#table2 .scroll:visible", "box => box.scrollLeft = 300")
    assert page.locator("#table2 tbody td:visible").first.bounding_box()["x"] >= 0
    for link, title in (("Explore the documents", "explorer"), ("Leaderboard and tables", "report")):
        assert settled(page).evaluate("document.documentElement.scrollWidth") <= 390
        for scheme, colour in (("dark", "rgb(20, 24, 29)"), ("light", "rgb(255, 255, 255)")):
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate("getComputedStyle(document.body).backgroundColor") == colour
        with page.expect_navigation():
            page.click(f"text={link}")
        assert page.title() == f"keyphrase-bench {title}"
    assert texts(page, "#board th")[0] == "System"


def test_printing_cuts_no_table_short(visit):
    for number in range(25):
        store(f"a-system-with-a-long-name-{number}", "demo", gold_of(1 + number % 3))
    bench.report()
    page = visit("index.html")
    page.set_viewport_size({"width": 980, "height": 500})
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") <= 980
    clipped = "boxes => boxes.some(box => box.scrollHeight > box.clientHeight + 1)"
    assert not page.eval_on_selector_all(".scroll", clipped)


def test_the_default_extractor_is_listed_under_its_kind(visit):
    class Titles(bench.System):
        groups = find_class("blendrank").groups

        def extract(self, doc, k=10):
            return [doc.title]

    bench.run(Titles, "demo", jobs=1)
    assert column(visit("index.html"), "board", 2) == ["zero-shot"]
