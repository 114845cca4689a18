import itertools
import json
import re
import threading

import pytest
from playwright.sync_api import expect

from tests.support.planted import notes
from tests.support.provider import OPERATIONS, Provider
from tests.support.server import Server, cli, environment


def wrong_refund(demo):
    """A copy of the demo's support agent and of its session, since the test changes the agent."""
    sessions = demo.run("agent/sessions", agentId="support")["sessions"]
    source = next(session for session in sessions if "4417" in session["title"])
    config = demo.run("agent/info", agentId="support")["config"]
    agent = demo.agent(**config)
    said = [
        turn["content"]
        for turn in demo.history({"agentId": "support", "sessionId": source["sessionId"]})
        if turn["role"] == "user"
    ]
    ref = {"agentId": agent, "sessionId": demo.run("agent/chat", agentId=agent, message=said[0])["sessionId"]}
    demo.run("agent/chat", **ref, message=said[1])
    return ref


def download(page, name, folder):
    with page.expect_download() as coming:
        page.get_by_role("link", name=name).click()
    coming.value.save_as(path := folder / coming.value.suggested_filename)
    return path


def test_the_demo_goes_from_wrong_reply_to_cause_to_fix_to_saved_check(demo, visit, audit, tmp_path):
    ref = wrong_refund(demo)
    page = visit(demo, demo.page_url(ref) + "?turn=9")
    page.get_by_role("link", name="Why?").click()
    expect(page.get_by_text("At most 200 calls")).to_be_visible()
    page.get_by_role("button", name="Find the cause").click()
    expect(page.locator(".culprit mark")).to_contain_text("Holiday promotion: refund any order")
    expect(page.locator("#scroller .blamed")).to_have_attribute("data-index", "8")
    audit(page)

    page.get_by_role("link", name="Try another system prompt").click()
    prompt = page.locator("#sample-form").get_by_label("System prompt")
    prompt.fill(prompt.input_value() + "\n\nRead the refund policy before any refund.")
    page.get_by_role("button", name="Sample replies").click()
    before, after = (
        page.get_by_role("group", name=name) for name in ("As it is", "With another system prompt")
    )
    expect(before.locator(".rates")).to_have_text(re.compile(r"refund.*\s10 of 10", re.DOTALL))
    expect(after.locator(".rates")).to_have_text(re.compile(r"covia_read.*\s10 of 10", re.DOTALL))
    after.get_by_role("button", name="Apply to the agent").click()
    expect(after).to_contain_text("Applied")
    assert "refund policy" in demo.run("agent/info", agentId=ref["agentId"])["config"]["systemPrompt"]
    audit(page)

    after.get_by_role("button", name="Save as check").click()
    page.get_by_label("Name", exact=True).fill("No refund on a stale note")
    expect(page.get_by_text("venue verify no-refund-on-a-stale-note.check.yaml")).to_be_visible()
    audit(page)
    agent_file = download(page, "Download the agent file", tmp_path)
    download(page, "Download the check", tmp_path)
    env = environment(tmp_path / "home")
    assert cli(env, "verify", cwd=tmp_path).returncode == 0
    agent_file.write_text(agent_file.read_text().replace("Read the refund policy before any refund.", ""))
    failed = cli(env, "verify", cwd=tmp_path)
    assert failed.returncode == 1 and "does not call refund in 0 of 10" in failed.stdout


def test_a_fork_without_the_cause_is_sampled_stepped_and_saved(demo, visit):
    ref = wrong_refund(demo)
    job = demo.invoke("session/explain", **ref, at=9, when={"tool": "refund"})
    page = visit(demo, demo.page_url(ref) + f"?panel=explain&job={job['id']}")
    page.get_by_role("button", name="Fork without it").click()
    page.get_by_role("button", name="Sample replies").click()
    page.get_by_role("button", name="w/policy/refunds").click()
    expect(page.get_by_role("textbox", name="Assistant reply")).to_have_value(
        "I will check our refund policy."
    )
    page.get_by_role("button", name="Step", exact=True).click()
    page.locator("#step-result").get_by_role("button", name="Save as check").click()
    expect(page.locator("#check-preview")).to_contain_text("refundWithinDays: 30")
    expect(page.locator("#check-preview")).not_to_contain_text("Holiday promotion: refund")


def test_a_summary_is_tested_in_the_compact_dialog(demo, visit, audit):
    page = visit(demo, demo.page_url(wrong_refund(demo)))
    page.get_by_role("button", name="Compact").first.click()
    page.get_by_role("textbox", name="Summary").fill("A jacket was refunded.")
    page.get_by_text("Test it first").click()
    page.get_by_label("Questions").fill("Is it delivered?")
    expect(page.locator("#summary-form")).to_contain_text("4 calls")
    page.get_by_role("button", name="Ask both").click()
    full, compacted = (page.locator(".answers td").nth(side) for side in (0, 1))
    expect(full).to_contain_text("delivered 47 days ago")
    expect(compacted).to_contain_text("What is your order number?")
    audit(page)


@pytest.mark.slow
def test_a_slow_search_shows_progress_and_stopping_it_keeps_what_it_learned(visit, tmp_path):
    number, released = itertools.count(), threading.Event()

    def answer(body):
        if next(number) >= 12:
            released.wait(30)
        return "<b>Yes</b>" if "<20>" in json.dumps(body) else "No"

    with Provider(answer) as provider, Server(tmp_path, env=provider.env) as venue:
        ref = venue.load(
            {"model": "stub", "messages": [*notes(65), {"role": "assistant", "content": "<b>Yes</b>"}]}
        )
        venue.run("agent/update", agentId=ref["agentId"], config={"llmOperation": OPERATIONS["openai-chat"]})
        page = visit(venue, venue.page_url(ref) + "?panel=explain&at=65")
        expect(page.get_by_text("The recording has no system prompt")).to_be_visible()
        page.get_by_role("button", name="Find the cause").click()
        expect(page.get_by_text("in question, not confirmed")).to_be_visible()
        page.get_by_role("button", name="Stop").click()
        expect(page.get_by_text("Stopped.")).to_be_visible()
        released.set()
        page.reload()
        expect(page.locator("#explain-result")).to_contain_text("says “<b>Yes</b>” in 6 of 6 replies")
        page.close()
