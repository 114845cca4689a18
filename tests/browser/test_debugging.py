import re

from playwright.sync_api import expect

from tests.support.turns import FARE, calls, exchange, result, said, stored, user

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'
FAILING = [
    user("Fare to Oban?"),
    *exchange("f1", "fare", {"to": "Oban"}, "Error: timetable QX-7 is missing"),
    said("I could not find it."),
]


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def opened(page, source):
    """The fork that the page goes to."""
    page.wait_for_url(re.compile(rf"/sessions/(?!{source['sessionId']})"))
    return source | {"sessionId": re.search(r"/sessions/(\w+)/", page.url)[1]}


def test_a_failure_is_found_stepped_past_kept_as_a_fork_and_compared(demo, visit, audit):
    ref = stored(demo, [*FARE * 30, *FAILING, *FARE * 30])
    page = visit(demo)
    page.keyboard.press("/")
    page.keyboard.type("qx-7\n")
    page.get_by_label("Failures only").check()
    expect(page).to_have_url(re.compile("failed=1"))
    expect(page.locator(".hit mark")).to_have_text(["QX-7"])
    audit(page)
    page.locator(".hit").click()
    expect(page.locator("#scroller .chosen")).to_contain_text("timetable QX-7")

    page.locator("#turn-121 > header").click()
    page.get_by_role("link", name="Step here").click()
    page.get_by_role("combobox", name="Result").select_option("typed")
    page.get_by_label("Typed result").fill("7 pounds")
    button(page, "Step").click()
    page.get_by_role("link", name="Chain the next step").click()
    expect(page.locator("#step-form .supposed")).to_be_visible()
    page.get_by_label("Assistant reply").fill("It is 7.")
    button(page, "Step").click()
    expect(page.locator(".verdict")).to_contain_text("Ends")
    assert demo.run("session/list", agentId=ref["agentId"])["total"] == 1

    button(page, "Keep as a fork").click()
    assert demo.run("session/outline", **opened(page, ref))["size"] == 124
    page.get_by_role("link", name="Compare").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("They part after 122 turns")
    right = page.locator(".pair.changed > :last-child .words")
    expect(right).to_have_text(["7 pounds", "It is 7."])
    audit(page)


def test_a_turn_is_edited_or_left_out_in_a_fork_and_an_untouched_one_is_shared(demo, visit, audit):
    reply = calls(("f1", "fare", {"n": 7340032000000000123}), content="Two\r\nlines", model="m")
    turns = [user("Go"), reply, result("f1", "Error: no"), said("Sorry")]
    ref = stored(demo, turns)
    page = visit(demo)
    dialog = page.get_by_role("dialog")

    def fork_at(index):
        page.goto(f"{demo.page_url(ref)}?turn={index}")
        button(page, "Fork").click()

    fork_at(2)
    dialog.get_by_role("textbox", name="Result").fill("9 pounds")
    dialog.get_by_label("The call failed").uncheck()
    audit(page)
    button(dialog, "Make the fork").click()
    assert demo.history(opened(page, ref)) == [*turns[:2], result("f1", "9 pounds"), turns[3]]

    fork_at(1)
    button(dialog, "Fork without this turn").click()
    assert demo.history(opened(page, ref)) == [turns[0], turns[3]]

    fork_at(1)
    dialog.get_by_label("End the fork here").check()
    button(dialog, "Make the fork").click()
    assert demo.history(opened(page, ref)) == turns[:3]


def test_findings_lead_to_their_turn_and_to_a_repaired_fork(demo, visit, audit):
    ref = stored(demo, [user("go"), calls(("t1", "a", {}), ("t2", "b", {})), result("t1", "x"), user("stop")])
    page = visit(demo, demo.page_url(ref), color_scheme="dark")
    page.get_by_role("link", name="Call with no result").click()
    expect(page).to_have_url(re.compile("turn=1"))
    page.get_by_role("link", name="See all").click()
    page.get_by_role("link", name="Anthropic").click()
    expect(page.locator("#panel-findings")).to_contain_text("breaks Anthropic's rules in 1 place")
    audit(page)
    button(page, "Repair in a fork").click()
    assert demo.run("session/lint", **opened(page, ref), provider="anthropic")["problems"] == []
    expect(page.locator(".pair.right")).to_contain_text("unknown")


def test_the_prompt_and_context_panels_follow_the_turn_and_show_markup_as_text(demo, visit, audit):
    first = stored(
        demo, [user(MARKUP), said("a", tokens={"input": 3000, "cacheRead": 2900})], system="At noon"
    )
    later = [*exchange("c", MARKUP, {}, "x" * 9000), said("b", model="gpt-4o")]
    later[0]["tokens"] = {"input": 3100}
    ref = demo.run("session/fork", **first, append=later, system=f"At dusk {MARKUP}")
    page = visit(demo, f"{demo.page_url(ref)}?turn=2", viewport={"width": 800, "height": 900})
    page.get_by_role("link", name="Prompt", exact=True).click()
    expect(page.locator(".difference.cause del")).to_have_text("noon")
    expect(page.locator(".difference.cause ins")).to_have_text(f"dusk {MARKUP}")
    audit(page)
    page.get_by_role("link", name="Previous reply").click()
    expect(page.locator("#whole")).to_contain_text("At noon")

    page.get_by_role("radio", name="Context").check()
    expect(page.locator("#panel-context")).to_contain_text("Of the 128k window")
    audit(page)
    page.locator("#panel-context .ranks a").first.click()
    expect(page).to_have_url(re.compile("turn=3"))
    assert page.locator("main img").count() == 0


def test_a_compaction_is_previewed_reviewed_replaced_handed_off_and_undone(demo, visit, audit):
    turns = [user("Keep off src/ledger.py (FIN-33)"), said("ok"), user("Next"), said("done")]
    ref = stored(demo, turns)
    page = visit(demo, demo.page_url(ref))
    dialog = page.get_by_role("dialog")
    button(page, "Compact").click()
    dialog.get_by_role("textbox", name="Summary").fill("Working on FIN-33.")
    expect(dialog.locator(".folded mark")).to_have_text(["src/ledger.py"])
    audit(page)
    button(dialog, "Compact session").click()

    button(page, "What it dropped").click()
    expect(dialog.locator(".dropped code")).to_have_text(["src/ledger.py"])
    dialog.get_by_role("textbox", name="Summary").fill("FIN-33: never src/ledger.py.")
    expect(dialog).to_contain_text("None of the user's identifiers")
    button(dialog, "Use this summary in a fork").click()
    fork = opened(page, ref)
    assert [demo.history(each)[4]["summary"][:6] for each in (ref, fork)] == ["Workin", "FIN-33"]

    page.get_by_label("More").click()
    button(page, "Hand off to a coding agent").click()
    with page.expect_download() as download:
        button(dialog, "Download the file").click()
    assert "never src/ledger.py" in download.value.path().read_text()
    expect(dialog).to_contain_text(f'claude "Read {download.value.suggested_filename} ')
    page.keyboard.press("Escape")

    page.once("dialog", lambda question: question.accept())
    button(page, "Undo").click()
    expect(page.locator(".turn.record")).to_have_count(0)
    assert demo.history(fork) == turns
