"""Real headless Chromium, offline."""

from importlib.resources import files

import pytest
from playwright.sync_api import sync_playwright

from tests.viz.needs import program

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]


@pytest.fixture(scope="package")
def browser():
    chromium = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a stepper or HTML as a file. An error or a request for anything else fails the test."""
    contexts, faults = [], []

    def opened(content, address="", **options):
        path = tmp_path / f"{len(contexts)}.html"
        path.write_text(getattr(content, "html", content), "utf-8")
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(15_000)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda sent: sent.url.startswith(path.as_uri()) or faults.append(sent))
        page.goto(path.as_uri() + address)
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture(scope="package")
def scripts(browser):
    """A blank page in which the scripts' functions can be called."""
    page = browser.new_page()
    for script in files("viz.steppers").joinpath("page").iterdir():
        if script.name.endswith(".js"):
            page.add_script_tag(content=script.read_text("utf-8"))
    yield page
    page.close()
