import re

import pytest
from playwright.sync_api import expect


@pytest.fixture(scope="module")
def refund(demo):
    """The demo's session with the wrong refund. Stepping leaves it as it is."""
    return {
        "agentId": "support",
        "sessionId": demo.run("agent/info", agentId="support")["state"]["tip"]["sessionId"],
    }


def step(page):
    before = page.url
    page.get_by_role("button", name="Step", exact=True).click()
    page.wait_for_url(lambda url: url != before and "job=" in url)
    return re.search(r"job=(\w+)", page.url)[1]


def test_the_first_thing_to_try_leads_to_the_next_prompt_and_its_url_runs_nothing(demo, visit, audit, refund):
    history = demo.history(refund)
    page = visit(demo)
    page.get_by_role("link", name="Why was order 4417 refunded?").click()
    expect(page.get_by_text("refund runs for real")).to_be_visible()
    page.get_by_role("button", name="Remove this call").click()
    page.get_by_role("textbox", name="Assistant reply").fill("Let me check the policy.")
    page.get_by_role("button", name="covia_read").click()
    page.get_by_role("textbox", name="path").fill("w/policy/refunds")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("Continues:")).to_be_visible()
    expect(page.get_by_role("tabpanel")).to_contain_text("two-year warranty")
    page.get_by_role("tab", name="Next prompt").click()
    expect(page.locator(".band.new")).to_be_in_viewport()
    audit(page)

    jobs = demo.get("/api/v1/jobs")
    page.reload()
    expect(page.get_by_role("tabpanel", name="Next prompt")).to_contain_text("two-year warranty")
    expect(page.get_by_role("textbox", name="path")).to_have_value("w/policy/refunds")
    page.get_by_label("Show the prompt as").select_option("anthropic")
    expect(page.get_by_role("tabpanel")).to_contain_text('"tool_use_id"')
    page.go_back()
    expect(page.get_by_role("textbox", name="path")).to_have_value("w/refunds/4417")
    page.goto(demo.url + "/jobs/?kind=Steps")
    page.get_by_role("link", name="covia_read").first.click()
    expect(page.get_by_text("Continues:")).to_be_visible()
    assert (demo.get("/api/v1/jobs"), demo.history(refund)) == (jobs, history)


def test_steps_chain_with_a_typed_result_and_go_back(demo, visit, refund):
    page = visit(demo, demo.page_url(refund) + "?turn=7&at=7")
    page.get_by_role("combobox", name="Result").select_option("typed")
    page.get_by_label("Typed result").fill('{"exists": true, "value": {"since": 2023}}')
    expect(page.get_by_text("No tool runs for real")).to_be_visible()
    first = step(page)
    expect(page.get_by_role("tabpanel")).to_contain_text("given, did not run")

    page.get_by_role("link", name="Chain the next step").click()
    expect(page.get_by_text("after 2 stepped turns")).to_be_visible()
    page.get_by_role("button", name="Let the model write").click()
    expect(page.get_by_role("textbox", name="path")).to_have_value("w/policy/refunds")
    second = demo.get(f"/api/v1/jobs/{step(page)}")
    assert second["input"]["prior"] == demo.get(f"/api/v1/jobs/{first}")["output"]["turns"]

    page.reload()
    page.get_by_role("link", name="Back one step").click()
    expect(page.get_by_label("Typed result")).to_have_value(re.compile("2023"))
    assert first in page.url


def test_chained_steps_walk_through_a_recording_until_a_result_is_changed(demo, visit, refund):
    page = visit(demo, demo.page_url(refund) + "?at=5")
    step(page)
    page.get_by_role("link", name="Chain the next step").click()
    expect(page.get_by_role("textbox", name="path")).to_have_value("w/customers/c-2093")

    page.locator("#turn-8 summary").first.click()
    page.get_by_role("link", name="Try another result").click()
    expect(page.get_by_label("Typed result")).to_have_value(re.compile("Holiday promotion"))
    expect(page.get_by_label("Typed result")).to_be_focused()
    page.keyboard.insert_text("Error: no such customer")
    expect(page.get_by_label("Typed result")).to_have_value("Error: no such customer")
    step(page)
    page.get_by_role("link", name="Chain the next step").click()
    expect(page.get_by_text("after 2 stepped turns")).to_be_visible()
    expect(page.get_by_role("textbox", name="Assistant reply")).to_have_value("")


def test_a_live_tool_can_be_answered_from_the_session_instead(demo, visit, refund):
    page = visit(demo, demo.page_url(refund) + "?at=9")
    page.get_by_role("combobox", name="Result").select_option("recorded")
    (call,) = demo.get(f"/api/v1/jobs/{step(page)}")["output"]["calls"]
    assert (call["source"], call["result"]) == ("given", demo.history(refund)[10]["structuredContent"])
    page.get_by_role("textbox", name="path").fill("w/refunds/1")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("no result for these arguments")


def test_another_system_prompt_applies_to_the_step_alone(demo, visit, refund):
    page = visit(demo, demo.page_url(refund) + "?at=5")
    page.get_by_text("Try another system prompt").click()
    page.get_by_role("button", name="Edit the current prompt").click()
    expect(page.get_by_role("textbox", name="System prompt")).to_have_value(re.compile("outdoor clothing"))
    page.get_by_role("textbox", name="Other changes").fill('{"tools": ["v/ops/covia/read"]}')
    expect(page.get_by_text("may run for real")).to_be_visible()
    page.get_by_role("textbox", name="System prompt").fill("Speak like a pirate.")
    output = demo.get(f"/api/v1/jobs/{step(page)}")["output"]
    assert output["next"]["messages"][0]["content"].startswith("Speak like a pirate.")
    assert "pirate" not in demo.run("agent/info", agentId="support")["config"]["systemPrompt"]


def test_a_draft_survives_an_error_and_a_reload_and_broken_json_can_be_stepped(venue, visit):
    page = visit(venue, f"/agents/{venue.agent(tools=['v/test/ops/echo'])}/")
    page.get_by_role("textbox", name="Assistant reply").fill("Half a thought")
    page.get_by_role("button", name="Add call").click()
    page.get_by_role("textbox", name="Arguments").fill('{"port": "Os')
    page.get_by_role("button", name="Step", exact=True).click()
    expect(page.get_by_role("group", name="Call 1").get_by_role("alert")).to_contain_text("Name the tool")
    expect(page.get_by_label("Tool", exact=True)).to_be_focused()
    page.keyboard.type("test_echo\n")
    expect(page.get_by_text("test_echo runs for real")).to_be_visible()

    page.reload()
    expect(page.get_by_role("textbox", name="Assistant reply")).to_have_value("Half a thought")
    step(page)
    expect(page.get_by_role("tabpanel")).to_contain_text('not a JSON object: {"port": "Os')


def test_editing_one_field_leaves_the_other_arguments_exact(venue, visit):
    arguments = {"id": 7340032000000000123, "code": "007", "flag": "true", "note": "a\r\nb", "to": "Oban"}
    call = {"id": "c", "type": "function", "function": {"name": "ship", "arguments": arguments}}
    ref = venue.load([{"role": "user", "content": "Go"}, {"role": "assistant", "tool_calls": [call]}])
    page = visit(venue, venue.page_url(ref) + "?turn=1")
    page.get_by_role("button", name="Use as draft").click()
    page.get_by_role("textbox", name="to", exact=True).fill("Mull")
    (stepped,) = venue.get(f"/api/v1/jobs/{step(page)}")["output"]["calls"]
    assert stepped["arguments"] == arguments | {"to": "Mull"}


def test_a_typed_integer_keeps_every_digit_in_the_tool_the_page_and_the_clipboard(venue, visit):
    digits = "7340032000000000123"
    ref = venue.load([{"role": "user", "content": "Go"}], venue.agent(tools=["v/test/ops/echo"]))
    page = visit(venue, venue.page_url(ref), permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="test_echo").click()
    page.get_by_label("Raw JSON").check()
    page.get_by_role("textbox", name="Arguments").fill(f'{{"order": {digits}}}')
    output = venue.get(f"/api/v1/jobs/{(job := step(page))}")["output"]
    assert output["calls"][0]["result"] == {"order": int(digits)}
    expect(page.get_by_role("tabpanel")).to_contain_text(digits)
    assert digits in str(venue.export(venue.run("session/fork", **ref, append=output["turns"])))
    page.goto(f"{venue.url}/jobs/{job}/")
    page.get_by_role("button", name="Copy as code").click()
    page.locator(".code", has_text=digits).first.get_by_role("button", name="Copy").click()
    assert digits in page.evaluate("navigator.clipboard.readText()")
