"""In Chromium: from a click on the demo to the frame that shows its result, and scrolling a long session."""

import statistics
from collections.abc import Iterator

from playwright.sync_api import Locator, Page, sync_playwright

from benchmarks.measure import Row, fresh_venue
from benchmarks.workload import rounds
from tests.support import chromium

TURNS = 10_000

# Timed inside the page, so that Playwright's own round trips are left out.
_CLICK = """async (target, wanted) => {
    const frame = () => new Promise(requestAnimationFrame);
    const shown = () => document.querySelector(wanted)?.checkVisibility();
    if (shown()) throw new Error(`${wanted} was there before the click`);
    const began = performance.now();
    target.click();
    while (!shown()) {
        if (performance.now() - began > 10000) throw new Error(`${wanted} never came`);
        await frame();
    }
    await new Promise(setTimeout);
    return performance.now() - began;
}"""
_SCROLL = """async () => {
    const scroller = document.querySelector('#scroller'), began = performance.now();
    let windows = 0, most = 0;
    for (; !document.querySelector('#turn-0'); windows++) {
        const top = scroller.querySelector('.turn');
        scroller.scrollTop = 0;
        while (scroller.querySelector('.turn') === top) {
            if (performance.now() - began > 300000) throw new Error('Earlier turns never came');
            await new Promise(requestAnimationFrame);
        }
        most = Math.max(most, document.querySelectorAll('*').length);
    }
    return [(performance.now() - began) / windows, most];
}"""
# The control's role and name, and a selector for what it brings.
CLICKS = {
    "step a reply": ("button", "Step", "#tab-next"),
    "the Ask panel": ("radio", "Ask", "[hx-target='#ask-result']"),
    "the Prompt panel": ("radio", "Prompt", "#tab-changes"),
    "the Context panel": ("radio", "Context", "dl.figures"),
    "the Compact dialog": ("button", "Compact", "dialog textarea"),
    "the system prompt and tools": ("button", "System prompt and tools", "dialog h2"),
}


def run(full: bool) -> Iterator[Row]:
    with fresh_venue(command="demo") as venue, sync_playwright() as playwright:
        page = chromium.launch(playwright).new_page()
        page.goto(f"{venue.url}/?token={venue.token}")
        link = page.get_by_role("link", name="Why was order 4417 refunded?").get_attribute("href")
        for job, (role, name, wanted) in CLICKS.items():
            control = page.get_by_role(role, name=name, exact=True).first  # type: ignore[arg-type]
            times = [_click(page, f"{venue.url}{link}", control, wanted) for _ in range(3)]
            yield Row(f"click: {job}", "the demo", statistics.median(times))

        page.goto(venue.page_url(venue.load(rounds(TURNS))))
        yield Row("elements on opening", TURNS, page.locator("*").count(), "elements")
        each, most = page.evaluate(_SCROLL)
        yield Row("most elements while scrolling to the start", TURNS, most, "elements")
        yield Row("each window of earlier turns", TURNS, each)


def _click(page: Page, url: str, control: Locator, wanted: str) -> float:
    page.goto(url)
    page.wait_for_timeout(200)  # For the parts that load after the page.
    return float(control.evaluate(_CLICK, wanted))
