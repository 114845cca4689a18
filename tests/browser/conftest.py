"""One Chromium for all browser tests. A page fails its test if it logs an error."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.support import chromium
from tests.support.server import Server

expect.set_options(timeout=15_000)


# Playwright's sync API keeps an event loop running, which other tests' asyncio.run would refuse.
@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        launched = chromium.launch(playwright)
        yield launched
        launched.close()


@pytest.fixture(scope="package")
def demo(tmp_path_factory):
    """A server with the demo's agents. Tests share it, so they fork what they change."""
    with Server(tmp_path_factory.mktemp("demo"), command="demo") as server:
        yield server


@pytest.fixture
def visit(browser):
    """`visit(client, path or URL, **context options)` gives a page that is signed in as that client."""
    contexts, errors = [], []

    def note(message):
        # Chromium logs every refusal as an error of its own.
        if message.type == "error" and "responded with a status of 4" not in message.text:
            errors.append(message.text)

    def open_page(client, where="/", **options):
        context = browser.new_context(**{"viewport": {"width": 1440, "height": 900}, **options})
        contexts.append(context)
        context.set_default_timeout(15_000)
        context.request.get(f"{client.url}/?token={client.token}", max_redirects=0)
        page = context.new_page()
        page.on("console", note)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.goto(where if where.startswith("http") else client.url + where)
        return page

    yield open_page
    logged = list(errors)
    for context in contexts:
        context.close()
    assert logged == []


@pytest.fixture
def audit():
    """`audit(page)` fails on whatever axe-core finds, and on anything that scrolls sideways."""

    def check(page):
        violations = Axe().run(page).response["violations"]
        assert [(found["id"], [node["html"][:200] for node in found["nodes"]]) for found in violations] == []
        wide = """[document.documentElement, ...document.querySelectorAll('.scroll, .bench, dialog')]
            .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.id || box.tagName)"""
        assert page.evaluate(wide) == []

    return check
