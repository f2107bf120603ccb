"""Fixtures that open the report's pages in Chromium."""

import shutil
from pathlib import Path

import pytest
from helpers import lacking

SCRIPT = "</script><script>window.hacked=1</script><img src=x onerror=window.hacked=1>"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-gpu"]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ["chromium", "google-chrome", "chromium-browser"])), None)
    if not program:
        lacking("needs Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser):
    """Open a page, which has to raise no error, run no injected script and read only its own folder."""
    page, faults, folder = browser.new_page(offline=True), [], Path("reports/local").absolute().as_uri()
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "request", lambda sent: sent.url.startswith((folder, "data:", "blob:")) or faults.append(sent.url)
    )

    def open_page(name):
        page.goto("about:blank")
        page.goto(f"{folder}/{name}")
        return settled(page)

    yield open_page
    assert (faults, page.evaluate("window.hacked")) == ([], None)
    page.close()


def settled(page):
    """Wait until the page has loaded and drawn what it was last asked for."""
    page.wait_for_selector("main:not([aria-busy=true])")
    return page


def texts(page, selector):
    return settled(page).locator(selector).all_text_contents()
