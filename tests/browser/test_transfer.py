import json
import secrets

import pytest
from playwright.sync_api import expect

from tests.support.logs import called, claude_code, result, said, user
from tests.support.server import Server

DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def chat(opening):
    return [user(opening), called("c", "weigh", crate=7), result("c", "12 kg"), said("It is 12 kg")]


def test_a_chosen_file_opens_at_once(venue, visit, tmp_path):
    opening = f"Weigh {secrets.token_hex(4)}"
    (tmp_path / "run.json").write_text(json.dumps(chat(opening)))
    page = visit(venue)
    page.get_by_role("navigation", name="Main").get_by_role("button", name="Import").click()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("dialog").get_by_role("button", name="Choose files").click()
    chooser.value.set_files(tmp_path / "run.json")
    expect(page.locator("#scroller")).to_contain_text(opening)


def test_each_of_many_dropped_files_gets_its_outcome(venue, visit, audit):
    opening = f"<b>{secrets.token_hex(4)}</b>"
    page = visit(venue)
    page.wait_for_load_state()
    files = [
        ["a.json", json.dumps(chat(opening))],
        ["cut.json", '{"messages": ['],
        ["b.jsonl", claude_code("x", "y").decode()],
    ]
    page.evaluate(DROP, files)
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("status")).to_have_text("2 imported, 1 refused")
    expect(dialog.get_by_role("listitem").filter(has_text="cut.json")).to_contain_text("at line 1")
    audit(page)
    dialog.get_by_role("link", name=opening).click()
    expect(page.locator("#scroller")).to_contain_text("It is 12 kg")


@pytest.mark.slow
def test_the_operator_alone_imports_this_machines_newest_logs_on_a_click(visit, tmp_path):
    folder = tmp_path / ".claude" / "projects" / "shop"
    folder.mkdir(parents=True)
    (folder / "one.jsonl").write_bytes(claude_code("Mend the till", "Mended"))
    with Server(tmp_path) as server:
        stranger = server.user()
        assert "Newest from" not in stranger.http.get("/import/").text
        assert stranger.http.post("/import/claude-code/").status_code == 403

        page = visit(server)
        assert server.run("agent/list")["agents"] == []
        expect(page.get_by_role("button", name="Newest from Codex")).to_have_count(0)
        page.get_by_role("button", name="Newest from Claude Code").click()
        page.get_by_role("dialog").get_by_role("link", name="Mend the till").click()
        expect(page.locator("#scroller")).to_contain_text("Mended")
        page.close()


def test_a_masked_page_shows_what_it_replaces_and_opens_offline(venue, visit, audit, tmp_path):
    markup = '<script>document.title="hit"</script> ![c](/p.png) **Orla**'
    page = visit(venue, venue.page_url(venue.load([user("Mail orla@example.org"), said(markup)])))
    page.get_by_text("Export", exact=True).click()
    page.get_by_role("button", name="Masked copy").click()
    expect(page.locator("#replaced")).to_contain_text("orla@example.org")
    page.get_by_label("Also hide").fill("orla")
    expect(page.locator("#replaced")).to_contain_text("[masked-1]")
    audit(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    saved = tmp_path / download.value.suggested_filename
    download.value.save_as(saved)

    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(saved.as_uri())
    expect(page).to_have_title("Mail [email-1]")
    expect(page.locator("#turn-1")).to_contain_text('<script>document.title="hit"</script>')
    expect(page.locator("#turn-1 strong")).to_have_text("[masked-1]")
    assert asked == [saved.as_uri()]


def test_a_missing_system_prompt_is_pasted_in(venue, visit, audit):
    ref = venue.load(chat("Weigh it"))
    page = visit(venue, venue.page_url(ref))
    expect(page.locator(".notices")).to_contain_text("Not recorded: system prompt and tool definitions")
    page.get_by_role("button", name="Supply", exact=True).click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("System prompt").fill("Use\nkilograms.")
    dialog.get_by_label("Tool definitions").fill("[{}]")
    dialog.get_by_role("button", name="Save").click()
    expect(dialog.get_by_role("alert")).to_have_text("tools[0] has no name")
    audit(page)
    dialog.get_by_label("Tool definitions").fill('{"tools": [{"name": "weigh"}]}')
    dialog.get_by_role("button", name="Save").click()
    expect(page.locator(".notices")).to_contain_text("supplied, not recorded")
    assert venue.run("session/setup", **ref)["system"] == "Use\nkilograms."


def test_a_files_config_applies_only_once_the_owner_has_seen_it(venue, visit):
    config = {"systemPrompt": "Sell rope.", "tools": ["v/test/ops/echo"]}
    ref = venue.load(
        {"format": "venue", "agent": {"config": config}, "session": {"conversation": [user("hi")]}}
    )
    page = visit(venue, venue.page_url(ref))
    page.get_by_role("button", name="Review it").click()
    assert "v/test/ops/echo" in page.get_by_role("dialog").get_by_role("textbox").input_value()
    assert "tools" not in venue.run("agent/info", agentId=ref["agentId"])["config"]
    page.get_by_role("button", name="Apply to").click()
    expect(page.get_by_role("button", name="Review it")).to_have_count(0)
    applied = venue.run("agent/info", agentId=ref["agentId"])["config"]
    assert applied == {"operation": "v/ops/llmagent/chat", **config}
