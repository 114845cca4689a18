import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.support.programs import Program, user
from tests.support.provider import Provider, failing
from tests.support.server import VENUE, Server


@pytest.fixture(scope="module")
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture(scope="module")
def proxy(tmp_path_factory, provider):
    with Server(tmp_path_factory.mktemp("proxy"), env=provider.env) as server:
        yield server


def test_the_demos_program_is_found_held_and_carries_on_from_the_changed_reply(demo, visit, audit):
    page = visit(demo)
    page.get_by_role("button", name="Start the program").click()
    held = page.get_by_role("group", name="Held call panel")
    expect(held.get_by_label("amount")).to_have_value("42", timeout=60_000)
    audit(page)
    held.get_by_label("amount").fill("24")
    held.get_by_role("button", name="Send this reply").click()
    transcript = page.get_by_role("region", name="Transcript")
    expect(transcript).to_contain_text("I have refunded 24.")
    expect(transcript).to_contain_text("written by hand")
    expect(page.get_by_role("link", name="Open the call")).to_have_count(0)


@pytest.mark.slow
def test_a_breakpoint_is_set_and_its_calls_are_edited_and_answered_one_after_another(
    proxy, provider, visit, audit
):
    program = Program(proxy)
    page = visit(proxy, f"/agents/{program.name}/")
    page.get_by_role("button", name="Breakpoint").click()
    audit(page)
    page.get_by_role("button", name="Set the breakpoint").click()
    expect(page.get_by_text("A breakpoint is set: hold every request.")).to_be_visible()

    page.goto(proxy.url + "/tools/")
    provider.answer = lambda body: failing(500, "<b>Broken</b>")
    pool = ThreadPoolExecutor(1)
    failed, retried = (pool.submit(program.post, [user("Hello")]) for _ in range(2))
    page.get_by_role("link", name="Open the call").click()
    held = page.get_by_role("group", name="Held call panel")
    held.get_by_role("button", name="Send this reply").click()
    expect(held.get_by_role("alert")).to_have_text("Write some text or add a call first.")
    held.get_by_text("Edit the request").click()
    held.get_by_label("Request body").fill(json.dumps({"model": "other", "messages": [user("Hi")]}))
    held.get_by_role("button", name="Send it to the model").click()
    assert (failed.result().status_code, provider.bodies[-1]["model"]) == (500, "other")

    expect(held.get_by_label("Request body")).to_be_hidden()  # The next call has taken the panel.
    held.get_by_role("textbox", name="Assistant reply").fill("Hello yourself.")
    held.get_by_role("button", name="Send this reply").click()
    assert retried.result().json()["choices"][0]["message"]["content"] == "Hello yourself."
    expect(held).to_contain_text("Nothing is held")
    expect(page.get_by_role("region", name="Transcript")).to_contain_text("Hello yourself.")

    page.reload()
    page.get_by_role("button", name="Attempts at turn 1").click()
    expect(page.get_by_role("dialog")).to_contain_text("The provider answered 500: <b>Broken</b>")
    page.get_by_role("dialog").get_by_role("button", name="Request").click()
    expect(page.get_by_role("dialog")).to_contain_text('"model": "other"')


ASK = """import json, os, urllib.request
body = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Refund order 4418"}]}).encode()
print(urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body).read().decode())"""


@pytest.mark.slow
def test_a_replay_stops_with_its_diff_and_goes_on_with_the_recorded_reply(proxy, provider, visit, audit):
    provider.answer = lambda body: "Refunded."
    program = Program(proxy)
    program.post([user("Refund order 4417")])
    ref, _ = program.latest()
    page = visit(proxy, proxy.page_url(ref), color_scheme="dark", viewport={"width": 800, "height": 900})
    command = [VENUE, "record", "--replay", ref["sessionId"], "--", sys.executable, "-c", ASK]
    with subprocess.Popen(command, env=proxy.env, cwd=proxy.home, stdout=subprocess.PIPE) as replaying:
        try:
            page.get_by_role("link", name="Open the call").click(timeout=60_000)
            held = page.get_by_role("group", name="Held call panel")
            expect(held.locator(".words del")).to_have_text("4417")
            expect(held.locator(".words ins")).to_have_text("4418")
            audit(page)
            held.get_by_role("button", name="Send this reply").click()
            assert b"Refunded." in replaying.communicate(timeout=30)[0]
        finally:
            replaying.terminate()
    assert program.turns()[1]["source"] == "replayed"
