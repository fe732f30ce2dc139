import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.visitor import Visitor
from tests.support import unavailable

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="session")
def browser():
    names = [
        os.environ.get("EVALAPP_TEST_BROWSER", "chromium"),
        "chromium-browser",
        "google-chrome",
    ]
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        unavailable("Chromium is not on the PATH, and EVALAPP_TEST_BROWSER does not name it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens an address as a new person, and fails the test on any error in the page's scripts."""
    contexts, errors = [], []

    def visit(address, width=1280, context=None, script=None, **options):
        if context is None:
            context = browser.new_context(viewport={"width": width, "height": 720}, **options)
            context.set_default_timeout(15_000)
            contexts.append(context)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        if script:
            page.add_init_script(script)
        page.goto(address)
        return Visitor(page)

    yield visit
    for context in contexts:
        context.close()
    assert errors == []
