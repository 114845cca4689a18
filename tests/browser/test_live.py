"""Asking, compacting and chatting, which all involve a model."""

import threading

import pytest
from playwright.sync_api import expect

from agents import jsontext
from tests.support.provider import Provider, Raw, failing
from tests.support.server import Server
from tests.tools.conftest import child

TALK = [{"role": "user", "content": "Weigh the crate"}, {"role": "assistant", "content": "It is 12 kg"}]


@pytest.fixture(scope="module")
def provider():
    with Provider() as stub:
        yield stub


@pytest.fixture(scope="module")
def server(provider, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("live"), toml=child("local"), env=provider.env) as started:
        yield started


@pytest.fixture
def gate():
    opened = threading.Event()
    yield opened
    opened.set()


def chunk(text, finish=None):
    choice = {"index": 0, "delta": {"role": "assistant", "content": text}, "finish_reason": finish}
    return b"data: " + jsontext.encode({"id": "c", "model": "stub", "choices": [choice]}) + b"\n\n"


def test_an_answer_shows_its_calls_with_a_subgoal_nested(demo, visit, audit):
    page = visit(demo, "/agents/planner/", color_scheme="dark")
    page.get_by_role("radio", name="Ask").check()
    page.get_by_role("textbox", name="Question").fill("Can release 2.4 ship?")
    page.get_by_role("button", name="Ask", exact=True).click()
    answer = page.get_by_role("region", name="Answer")
    expect(answer.get_by_role("status")).to_contain_text("duplicate charges")
    page.reload()
    expect(answer.locator(".nested > summary").nth(1)).to_contain_text("w/releases/2.4")
    audit(page)


@pytest.mark.slow
def test_a_slow_question_can_be_cancelled_or_waited_for(server, provider, visit, gate):
    provider.answer = lambda body: gate.wait() and "At last"
    agent = server.agent(llmOperation="v/ops/langchain/openai", model="stub")
    page = visit(server, f"/agents/{agent}/?panel=ask")
    page.get_by_role("textbox", name="Question").fill("Well?")
    page.keyboard.press("Control+Enter")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Cancelled.")).to_be_visible()

    page.get_by_role("button", name="Ask", exact=True).click()
    expect(page.get_by_text("The agent is working")).to_be_visible()
    gate.set()
    expect(page.get_by_role("region", name="Answer")).to_contain_text("At last")


def test_compacting_with_a_drafted_summary(server, provider, visit, audit):
    provider.answer = lambda body: "The crate weighs 12 kg."
    ref = server.load({"model": "stub", "messages": TALK})
    page = visit(server, server.page_url(ref))
    page.get_by_role("button", name="Compact", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text("2 turns folded")
    page.get_by_role("button", name="Compact session").click()
    expect(page.get_by_role("alert")).to_contain_text("Write the summary")
    page.get_by_role("button", name="Draft with the model").click()
    expect(page.get_by_role("textbox", name="Summary")).to_have_value("The crate weighs 12 kg.")
    audit(page)
    page.get_by_role("button", name="Compact session").click()
    expect(page.get_by_role("button", name="Open archive")).to_be_visible()
    assert server.history(ref)[-1]["summary"] == "The crate weighs 12 kg."

    page.goto(server.url + "/jobs/?kind=Compactions")
    page.get_by_role("link", name="The crate weighs").click()
    expect(page.locator("#turn-2")).to_be_focused()


def test_an_agent_made_in_the_form_chats_live_fails_and_resumes(server, provider, visit, audit, gate):
    def slowly():
        yield chunk("Half of it")
        gate.wait()
        yield chunk(" and the rest", "stop") + b"data: [DONE]\n\n"

    provider.answer = lambda body: {"content": "Hello", "tokens": {"input": 1200, "output": 300}}
    page = visit(server, "/new/")
    page.get_by_label("Name").fill("shop")
    page.get_by_label("Model", exact=True).fill("gpt-4o")
    page.get_by_label("covia_read").check()
    page.get_by_role("button", name="Create agent").click()
    page.get_by_label("Send a message to start a session").fill("Hi")
    page.keyboard.press("Enter")
    expect(page.locator("#turn-1")).to_contain_text("1.2k in, 300 out")
    expect(page.locator("#facts")).to_contain_text("about $0.0060")

    provider.answer = lambda body: Raw(slowly())
    page.get_by_label("Send a message").fill("Go on")
    page.keyboard.press("Enter")
    expect(page.locator("#writing")).to_have_text("Half of it")
    expect(page.get_by_label("Send a message")).to_have_value("")
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    gate.set()
    expect(page.locator("#turn-3")).to_contain_text("Half of it and the rest")
    expect(page.locator("#writing")).to_be_hidden()

    gate.clear()
    page.get_by_label("Send a message").fill("Never mind")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#facts")).to_contain_text("idle")
    expect(page.locator("#writing")).to_be_hidden()
    newest = server.get("/api/v1/jobs")["items"][0]
    assert server.get(f"/api/v1/jobs/{newest}")["status"] == "CANCELLED"

    provider.answer = lambda body: failing(400, "No such thing")
    page.get_by_label("Send a message").fill("Again")
    page.keyboard.press("Enter")
    expect(page.locator("#activity")).to_contain_text("No such thing")
    audit(page)
    page.get_by_role("button", name="Resume").click()
    expect(page.locator("#facts")).to_contain_text("idle")

    page.goto(server.url + "/agents/shop/?view=timeline")
    expect(page.locator(".waterfall")).to_contain_text("No such thing")
    page.goto(server.url + "/settings/")
    state = page.get_by_role("row", name="openai-chat")
    expect(state).to_contain_text(f"reachable {provider.url}", timeout=60_000)  # An SDK is being imported.

    before = server.run("v/mcp/local/pid")
    with page.expect_response(lambda response: response.request.method == "POST"):
        page.get_by_role("button", name="Restart").click()
    expect(page.get_by_role("row", name="v/mcp/local").locator(".good")).to_have_text("reachable")
    assert server.run("v/mcp/local/pid") != before
