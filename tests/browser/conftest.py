import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from evalapp.services import accounts
from tests.browser.visitor import Visitor
from tests.console.experimenter import NAME, PASSWORD
from tests.support import unavailable

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
POLICY = "Content Security Policy"


@pytest.fixture(scope="session")
def browser():
    # The headless shell needs little more than half the processor time.
    first = os.environ.get("EVALAPP_TEST_BROWSER", "chromium-headless-shell")
    names = [first, "chromium", "chromium-browser", "google-chrome"]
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
        page.on("console", lambda line: POLICY in line.text and errors.append(line.text))
        if script:
            page.add_init_script(script)
        page.goto(address)
        return Visitor(page)

    yield visit
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def admin(lab, visit):
    """A page that is signed in to the console of a real server, whose address is `lab.address`."""
    accounts.add_account(lab.store, NAME, PASSWORD)
    lab.address = lab.serve()
    page = visit(f"{lab.address}/admin/").page
    page.get_by_label("Name").fill(NAME)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_label("Password").press("Enter")
    page.wait_for_url(f"{lab.address}/admin/")
    return page
