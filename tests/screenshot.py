"""Retake the README's picture from a fresh demo: `make screenshot`."""

import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support import chromium
from tests.support.server import Server

PICTURE = Path(__file__).parents[1] / "docs" / "screenshot.png"


def step_a_better_reply(page, demo):
    tip = demo.run("agent/info", agentId="support")["state"]["tip"]
    page.goto(f"{demo.url}/?token={demo.token}")
    page.goto(demo.page_url({"agentId": "support", **tip}) + "?turn={at}&at={at}".format(**tip))
    page.get_by_role("button", name="Remove this call").click()
    page.get_by_role("textbox", name="Assistant reply").fill("Let me check our refund policy first.")
    page.get_by_role("button", name="covia_read").click()
    page.get_by_role("textbox", name="path").fill("w/policy/refunds")
    page.keyboard.press("Control+Enter")
    page.get_by_text("two-year warranty").first.wait_for()
    page.evaluate("document.activeElement.blur()")
    page.mouse.move(0, 0)


def main():
    with (
        tempfile.TemporaryDirectory() as home,
        Server(home, command="demo") as demo,
        sync_playwright() as driver,
    ):
        browser = chromium.launch(driver)
        page = browser.new_page(viewport={"width": 1440, "height": 1010}, device_scale_factor=1.5)
        step_a_better_reply(page, demo)
        page.screenshot(path=PICTURE, animations="disabled")


if __name__ == "__main__":
    main()
