import json
import re

import pytest

from agents import jsontext
from agents.formats.writers.venue import NESTED_RECORDS
from tests.support.logs import called, result, said, texts, user

KEY = "sk-proj-Zq81Lm0aBcD3fGh5jKl7"
TOOL = {"type": "function", "function": {"name": "mail", "description": "Ask Orla", "parameters": {}}}
PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo="}}
PRIVATE = {
    "model": "m",
    "tools": [TOOL],
    "messages": [
        {"role": "system", "content": f"Use {KEY}."},
        user([{"type": "text", "text": "Write to orla@example.org"}, PICTURE]),
        called("c1", "mail", to="orla@example.org", body="Dear Orla,\nthe key is\n" + KEY),
        result("c1", "Sent to ORLA"),
        said("Done."),
    ],
}
FORMATS = ("venue", "html", "openai-chat", "openai-responses", "anthropic")


def download(client, ref, **params):
    return client.http.get(
        "/api/v1/agents/{agentId}/sessions/{sessionId}/export".format(**ref), params=params
    )


def test_an_export_comes_back_the_same_in_another_agent(venue):
    ref = venue.load(
        [user("half \ud83e \0"), called("b", "order", id=2**70 + 1), result("b", "ok"), said("done")]
    )
    venue.run("session/supply", **ref, system="Be brief.")
    for summary in ("first", "second"):
        ref = venue.run("session/fork", **ref, append=[user("more"), said("yes")])
        ref = {key: ref[key] for key in ("agentId", "sessionId")}
        venue.run("agent/compact-session", **ref, summary=summary)
    exported = venue.export(ref)
    again = venue.export(venue.load(exported))

    assert exported["session"].pop("parent")["relation"] == "fork"
    assert again["session"] == exported["session"]
    (outer,) = exported["session"]["conversation"]
    assert texts(outer["items"]) == ["first", "more", "yes"] and len(outer["items"][0]["items"]) == 6
    assert exported["session"]["supplied"] == {"system": "pasted"}


def test_importing_an_export_where_it_came_from_adds_nothing(venue):
    ref = venue.load([user("hello"), said("hi")])
    venue.run("agent/compact-session", **ref, summary="Greetings")
    assert venue.load(venue.export(ref), ref["agentId"]) == ref
    assert len(venue.history(ref)) == 3


def delegating(name, *helpers):
    """An ATIF trajectory that calls each of these as a subagent."""
    steps = [{"source": "user", "message": f"You are {name}, write to ann@example.org"}]
    for helper in helpers:
        call = {"tool_call_id": "c", "function_name": "delegate", "arguments": {}}
        link = [{"trajectory_id": helper["trajectory_id"]}]
        answer = {"source_call_id": "c", "content": "done", "subagent_trajectory_ref": link}
        steps.append({"source": "agent", "tool_calls": [call], "observation": {"results": [answer]}})
    return {
        "schema_version": "ATIF-v1",
        "trajectory_id": name,
        "steps": steps,
        "subagent_trajectories": helpers,
    }


def followed(venue, ref):
    """The session that the first result of this one links to."""
    return {**ref, "sessionId": venue.history(ref)[2]["subagent"]}


def test_subagents_travel_with_their_session_and_with_a_fork_of_it(venue):
    ref = venue.load(delegating("boss", delegating("lead", delegating("hand"))))
    exported = venue.export(ref)
    again = venue.export(venue.load(exported))
    assert (again["session"], again["subagents"]) == (exported["session"], exported["subagents"])
    assert venue.load(exported, ref["agentId"]) == ref
    assert venue.run("session/list", agentId=ref["agentId"])["total"] == 3

    moved = venue.load(venue.export(venue.run("session/fork", **ref)))
    lead = followed(venue, moved)
    assert venue.history(followed(venue, lead))[0]["content"].startswith("You are hand")
    assert venue.run("session/outline", **lead)["parent"] == moved["sessionId"]


def test_a_masked_copy_beside_its_source_links_to_its_own_masked_subagents(venue):
    ref = venue.load(delegating("boss", delegating("hand")))
    masked = download(venue, ref, mask=True).content
    assert b"ann@" not in masked
    copy = venue.load(masked, ref["agentId"])
    assert venue.history(followed(venue, copy))[0]["content"] == "You are hand, write to [email-1]"
    assert venue.history(followed(venue, ref))[0]["content"].endswith("ann@example.org")


def test_a_fork_finds_its_parent_and_keeps_what_is_in_no_turn(venue):
    used = {"m": {"input": 5, "output": 2, "total": 7}}
    facts = {
        "created": 1_700_000_000_000,
        "sideUsage": used,
        "warnings": ["turn 1: a model call failed: 429"],
    }
    ref = venue.load({"format": "venue", "session": {**facts, "conversation": [user("x"), said("y")]}})
    fork = venue.export(venue.run("session/fork", **ref, at=1))
    moved = venue.load(venue.export(ref))
    assert {key: venue.export(moved)["session"][key] for key in facts} == facts
    assert venue.export(venue.load(fork, moved["agentId"]))["session"] == fork["session"]
    assert fork["session"]["parent"] == {"sessionId": moved["sessionId"], "relation": "fork", "index": 1}


def test_more_compactions_than_json_can_nest_still_come_back(venue):
    flat = [entry for n in range(NESTED_RECORDS + 250) for entry in (user(f"u{n}"), {"summary": f"s{n}"})]
    ref = venue.load({"format": "venue", "version": 1, "session": {"conversation": flat}})
    exported = download(venue, ref).content
    again = download(venue, venue.load(exported)).content
    assert again.partition(b'"session"')[2] == exported.partition(b'"session"')[2]
    assert exported.count(b'"summary"') == len(flat) // 2


def test_a_change_of_setup_keeps_its_index(venue):
    session = {"system": "A", "setups": [{"index": 1, "system": "B"}], "conversation": [user("x"), said("y")]}
    exported = venue.export(venue.load({"format": "venue", "version": 1, "session": session}))
    assert {key: exported["session"][key] for key in session} == session


@pytest.mark.parametrize("format_", FORMATS[2:])
def test_a_request_body_reads_back_as_the_same_conversation(venue, format_):
    ref = venue.load(PRIVATE)
    body = venue.export(ref, format_)
    answer = venue.post("/api/v1/import", body, params={"agent": f"{ref['agentId']}-back"}).json()
    back = {key: answer["sessions"][0][key] for key in ref}
    assert answer["format"] == format_
    assert venue.run("agent/context", **back)["messages"] == venue.run("agent/context", **ref)["messages"]


def test_a_live_agents_request_body_has_its_system_prompt_and_no_invented_turn(venue):
    agent = venue.agent(systemPrompt="Sell rope.")
    messages = venue.export(venue.load([user("hi"), said("Rope?")], agent), "openai-chat")["messages"]
    assert messages[0]["content"].startswith("Sell rope.")
    assert [m["content"] for m in messages if m["role"] != "system"] == ["hi", "Rope?"]


@pytest.mark.parametrize("format_", FORMATS)
def test_masking_leaves_no_secret_in_any_format(venue, format_):
    ref = venue.load(PRIVATE)
    secrets = re.compile(f"orla|{KEY}|iVBORw0", re.IGNORECASE)
    assert len({found.lower() for found in secrets.findall(download(venue, ref, format=format_).text)}) == 3
    masked = download(venue, ref, format=format_, hide="Orla").text
    assert secrets.findall(masked) == []
    assert "Write to [email-1]" in masked and "Done." in masked


def test_a_password_is_masked_also_where_it_was_first_said_without_its_name(venue):
    ref = venue.load([user("Log in with hunter22."), called("c1", "log_in", password="hunter22")])
    masked = download(venue, ref, mask=True).text
    assert ("hunter22" in masked, masked.count("Log in with [key-1].")) == (False, 2)


@pytest.mark.parametrize("format_", FORMATS[:2])
def test_a_title_that_was_cut_inside_a_secret_shows_no_part_of_it(venue, format_):
    ref = venue.load([user("word " * 22 + "orla mckay wrote")])
    assert "orla" in venue.export(ref)["session"]["title"]
    assert "orla" not in download(venue, ref, format=format_, hide="Orla McKay").text


def test_the_operation_and_the_command_say_what_was_replaced(venue):
    ref = venue.load(PRIVATE)
    replaced = venue.run("session/export", **ref, format="anthropic", mask=True)["replaced"]
    assert [(row["placeholder"], row["was"]) for row in replaced] == [
        ("[key-1]", "sk-pr…5jKl7"),
        ("[email-1]", "orla@example.org"),
        ("[attachment]", "images and files"),
    ]
    done = venue.cli("export", *ref.values(), "--mask")
    assert json.loads(done.stdout)["session"]["system"] == "Use [key-1]."
    assert "[key-1] replaced sk-pr…5jKl7" in done.stderr and KEY not in done.stderr


def test_an_export_is_refused_by_name(venue):
    ref = venue.load([user("hi")])
    assert "format" in download(venue, ref, format="pdf").json()["error"]
    assert download(venue, {**ref, "sessionId": "00"}).status_code == 404
    assert download(venue.user(), ref).status_code == 404


def test_an_export_is_strict_utf8_json(venue):
    body = download(venue, venue.load([user("half \ud83e")])).content.decode()
    assert jsontext.loads(body)["session"]["conversation"][0]["content"] == "half \ud83e"


@pytest.mark.parametrize("format_", ["venue", "anthropic"])
def test_an_export_too_large_for_a_reply_is_refused_and_the_route_gives_it_whole(venue, format_):
    long = [f"{n}" + "." * 2**20 for n in range(17)]
    ref = venue.load([(user, said)[n % 2](text) for n, text in enumerate(long)])
    given = {"operation": "v/ops/session/export", "input": ref | {"format": format_}}
    assert "over 16 MB. Use the export route" in venue.post("/api/v1/run", given).json()["error"]
    whole = download(venue, ref, format=format_).text
    assert all(text in whole for text in long)
