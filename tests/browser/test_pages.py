import pytest
from playwright.sync_api import expect

PAGES = [
    "/",
    "/agents/support/",
    "/agents/support/?view=config",
    "/agents/planner/?view=timeline",
    "/settings/",
    "/jobs/",
    "/tools/agent_step/",
]


@pytest.mark.parametrize(
    ("scheme", "width", "pages"), [("light", 1440, PAGES[::2]), ("dark", 800, PAGES[1::2])]
)
def test_pages_are_accessible_and_fit_the_window(demo, visit, audit, scheme, width, pages):
    page = visit(demo, "/settings/", color_scheme=scheme, viewport={"width": width, "height": 800})
    for path in pages:
        assert page.goto(demo.url + path).status == 200
        audit(page)


def test_a_wrong_token_is_named_and_the_right_one_shows_a_new_user_the_ways_in(venue, visit, audit):
    newcomer = venue.user()
    page = visit(newcomer)
    page.context.clear_cookies()
    page.reload()
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not valid")
    audit(page)
    page.get_by_label("Token").fill(newcomer.token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Create an agent")).to_be_visible()


def test_the_config_form_shows_an_error_at_its_field_and_keeps_what_it_has_no_field_for(venue, visit):
    renamed = {"operation": "v/ops/covia/write", "name": "refund"}
    schema = {"type": "object", "properties": {"old": {"type": "string"}}}
    kept = {"operation": "v/ops/goaltree/chat", "accepts": "venue", "tools": [renamed]}
    agent = venue.agent(**kept, model="old", outputs={"complete": {"schema": schema}})
    page = visit(venue, f"/agents/{agent}/?view=config")
    form = page.locator("form", has=page.get_by_role("button", name="Save", exact=True))
    form.get_by_label("Model", exact=True).fill("")
    form.get_by_role("textbox", name="Typed output").fill('{"complete": {"schema": {"type": "object"}}}')
    form.get_by_role("textbox", name="Caps").fill('[{"on": "w/"}]')
    form.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("config.caps[0]")
    expect(form.get_by_role("textbox", name="Caps")).to_be_focused()
    form.get_by_role("textbox", name="Caps").fill("[]")
    form.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The config is saved")).to_be_visible()
    changed = {"caps": [], "outputs": {"complete": {"schema": {"type": "object"}}}}
    assert venue.run("agent/info", agentId=agent)["config"] == kept | changed


def test_a_session_and_its_agent_are_changed_and_deleted_from_their_menus(venue, visit):
    ref = venue.load([{"role": "user", "content": "Hello"}])
    page = visit(venue, venue.page_url(ref))
    page.get_by_label("More", exact=True).click()
    page.get_by_role("button", name="Rename").click()
    page.get_by_role("textbox", name="Title").fill("Greetings")
    page.keyboard.press("Enter")
    expect(page.get_by_role("navigation", name="Breadcrumbs")).to_contain_text("Greetings")
    page.get_by_label("More", exact=True).click()
    page.get_by_role("button", name="Delete").click()
    page.get_by_role("button", name="Delete session").click()
    expect(page.get_by_text("No sessions yet")).to_be_visible()

    page.get_by_label("More", exact=True).click()
    page.get_by_role("button", name="Suspend").click()
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    assert venue.run("agent/info", agentId=ref["agentId"])["status"] == "SUSPENDED"
    page.get_by_label("More", exact=True).click()
    page.get_by_role("button", name="Delete").click()
    page.get_by_role("button", name="Delete agent").click()
    page.wait_for_url(venue.url + "/")
    assert venue.http.get(f"/agents/{ref['agentId']}/").status_code == 404
