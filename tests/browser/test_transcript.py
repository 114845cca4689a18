import base64
import re

import pytest
from playwright.sync_api import expect

from tests.support.provider import Provider

PIXEL = base64.b64encode(
    bytes.fromhex("47494638396101000100800000000000ffffff2c00000000010001000002024401003b")
).decode()
HOSTILE = "<script>document.title='hit'</script><img src=x onerror=\"document.title='hit'\">"


def load(venue, turns):
    session = {"sessionId": "00" * 16, "conversation": turns}
    document = {"format": "venue", "version": 1, "agent": {"agentId": "a", "config": {}}, "session": session}
    return venue.load(document)


def rounds(count, failing=()):
    for number in range(count):
        call = {"id": f"c{number}", "name": "look", "arguments": {"path": f"file-{number}"}}
        yield {"role": "user", "content": f"Question {number}"}
        yield {"role": "assistant", "toolCalls": [call]}
        result = {"content": "Error: gone", "isError": True} if number in failing else {"content": "fine"}
        yield {"role": "tool", "id": call["id"], "name": "look", **result}
        yield {"role": "assistant", "content": f"Answer {number}"}


@pytest.fixture(scope="module")
def long(venue):
    return venue.page_url(load(venue, list(rounds(2500, failing=(3, 1200)))))


def test_scrolling_back_loads_earlier_turns_without_a_jump_and_keeps_few(venue, visit, long):
    page = visit(venue, long)
    expect(page.locator("#turn-9999")).to_be_in_viewport()
    to_top = """async () => {
        const scroller = document.querySelector('#scroller'), top = scroller.querySelector('.turn');
        scroller.scrollTop = 0;
        const before = top.getBoundingClientRect().top;
        while (scroller.querySelector('.turn') === top) await new Promise(requestAnimationFrame);
        return Math.abs(top.getBoundingClientRect().top - before);
    }"""
    assert max(page.evaluate(to_top) for _ in range(9)) <= 1
    numbers = page.locator("#scroller [data-index]").evaluate_all("all => all.map(one => +one.dataset.index)")
    assert numbers == list(range(numbers[0], numbers[-1] + 1))
    assert numbers[0] < 9650
    assert len(numbers) <= 200

    page.get_by_role("button", name="Newest turns").click()
    expect(page.locator("#turn-9999")).to_be_in_viewport()


def test_keys_move_between_turns_and_failures_and_the_url_follows(venue, visit, long):
    page = visit(venue, long + "?turn=100")
    expect(page.locator("#turn-100")).to_be_focused()
    for key, index in [("j", 101), ("j", 103), ("k", 101), ("e", 4802), ("e", 14), ("E", 4802), ("g", 0)]:
        page.keyboard.press(key)
        expect(page.locator(f"#turn-{index}")).to_be_focused()
        expect(page.locator(f"#turn-{index}")).to_be_in_viewport()
    assert page.locator("#map .fill-bad").evaluate_all("all => all.map(one => one.x.baseVal.value)") == [
        0,
        48,
    ]
    page.get_by_label("Go to turn").fill("7001")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(r"\?turn=7001$"))
    page.reload()
    expect(page.get_by_role("link", name="Step here")).to_be_in_viewport()
    page.keyboard.press("s")
    expect(page.get_by_role("textbox", name="path")).to_have_value("file-1750")
    page.keyboard.press("Escape")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Keyboard shortcuts")).to_be_visible()


def test_a_compaction_opens_onto_its_archive_at_any_depth(venue, visit):
    inner = {"summary": "First summary", "turns": 4, "items": list(rounds(1))}
    outer = {
        "summary": "Second summary",
        "turns": 5,
        "items": [inner, {"role": "user", "content": "Between"}],
    }
    page = visit(venue, venue.page_url(load(venue, [outer, {"role": "user", "content": "After"}])))
    turns = page.get_by_role("region", name="Transcript")
    for text in ("Between", "Question 0"):
        expect(turns.get_by_text(text)).to_have_count(0)
        page.get_by_role("button", name="Open archive").click()
        expect(turns.get_by_text(text)).to_be_visible()
    expect(page.get_by_role("button", name="Open archive")).to_have_count(0)


def test_whatever_a_transcript_holds_is_shown_and_stays_text(venue, visit, audit):
    call = {"id": "c", "name": HOSTILE, "arguments": {HOSTILE: HOSTILE}}
    parts = [
        {"type": "image", "mediaType": "image/gif", "data": PIXEL},
        {"type": "image", "url": "/gone.png"},
    ]
    turns = [
        {"role": "user", "content": HOSTILE + " half \ud83e " + "x" * 400, "parts": parts},
        {"role": HOSTILE, "content": HOSTILE},
        {"role": "assistant", "toolCalls": [call], "parts": [{"type": "thinking", "text": "I wonder"}]},
        {"role": "tool", "id": "c", "name": HOSTILE, "content": "line\n" * 9000 + "the very end"},
    ]
    page = visit(venue, venue.page_url(load(venue, turns)), viewport={"width": 800, "height": 700})
    expect(page.locator("#turn-0")).to_contain_text(HOSTILE)
    expect(page.locator("#turn-0")).to_contain_text("not fetched: /gone.png")
    expect(page.locator("#turn-0 img")).to_have_js_property("naturalWidth", 1)
    expect(page.locator("#turn-2")).to_contain_text("I wonder")

    page.locator("#turn-3 summary").first.click()
    page.get_by_role("button", name="Show all").click()
    expect(page.locator("#turn-3")).to_contain_text("the very end")
    page.locator("#turn-2 > header").click()
    page.get_by_role("link", name="Step here").click()
    expect(page.get_by_label("Tool", exact=True)).to_have_value(HOSTILE)
    page.get_by_role("button", name="Step", exact=True).click()
    expect(page.get_by_role("tabpanel")).to_contain_text("recorded in turn 3")
    assert not page.title().startswith("hit")
    audit(page)


def test_a_remote_image_is_named_and_never_fetched(venue, visit):
    with Provider() as listener:
        address = f"{listener.url}/p.png?note=private"
        reply = {"role": "assistant", "content": f'<plan>wait</plan> ![c]({address}) <img src="{address}">'}
        page = visit(venue, venue.page_url(load(venue, [{"role": "user", "content": "Go"}, reply])))
        expect(page.locator("#turn-1")).to_contain_text("<plan>wait</plan>")
        assert page.locator("#turn-1").inner_text().count(address) == 2
        assert (page.locator("#turn-1 img").count(), listener.requests) == (0, [])
