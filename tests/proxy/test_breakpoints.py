import pytest

from tests.support.programs import FORMATS, calling, said, user
from tests.support.provider import failing
from tests.support.server import Refusal, Server, wait_for


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("format_", FORMATS)
def test_a_program_carries_on_from_a_written_reply(program, provider, meanwhile, format_, stream):
    program.stop_on("request", nth=1)
    history = [user("Dig.")]
    asking = meanwhile(program.ask, format_, history, stream)
    assert (program.held()["format"], program.held()["request"]["model"]) == (format_, "m")
    program.release(assistant={"content": "Digging.", "toolCalls": [{"name": "dig"}]})
    assert (asking.result(), provider.requests) == (("Digging.", ["dig"]), [])
    assert program.ask(format_, history, stream) == ("ok", [])
    turns = program.turns()
    assert [turn.get("source") for turn in turns] == [None, "written", None, None]
    assert "tokens" not in turns[1]


@pytest.mark.parametrize("stream", [False, True])
def test_a_response_is_let_go_or_edited(program, provider, meanwhile, stream):
    program.stop_on("response")
    history = [user("one")]
    asking = meanwhile(program.ask, "anthropic", history, stream)
    assert program.held()["assistant"]["content"] == "ok"
    program.release()
    assert asking.result() == ("ok", [])
    asking = meanwhile(program.ask, "anthropic", [*history, user("two")], stream)
    program.release(assistant="Better.")
    assert asking.result() == ("Better.", [])
    _, kept, _, edited = program.turns()
    assert "source" not in kept
    assert (edited["source"], edited["raw"]["original"]["content"], edited["tokens"]["total"]) == (
        "written",
        "ok",
        5,
    )


def test_an_edited_request_goes_upstream_and_the_session_still_continues(program, provider, meanwhile):
    program.stop_on("request", text="ONE")
    asking = meanwhile(program.post, [user("one")])
    with pytest.raises(Refusal, match="stream must stay"):
        program.release(request={"messages": [], "stream": True})
    with pytest.raises(Refusal, match="messages must be a list"):
        program.release(request={})
    program.release(request={"model": "other", "messages": [user("uno")]})
    asking.result()
    program.post([user("one"), said("ok"), user("two")])
    ref, turns = program.latest()
    assert provider.bodies[0] == {"model": "other", "messages": [user("uno")]}
    assert (len(turns), turns[1]["raw"]["editedRequest"]) == (4, True)
    assert program.venue.run("session/request", **ref, index=1)["body"] == provider.requests[0].data.decode()


@pytest.mark.parametrize(
    ("on", "when", "reply", "stops"),
    [
        ("response", {"tool": "refund"}, calling("refund"), True),
        ("response", {"tool": "refund"}, calling("look"), False),
        ("response", {"text": "4417"}, calling("look", order=4417), True),
        ("response", {"tool": "look", "text": "4418"}, calling("look", order=4417), False),
        ("response", {"error": True}, failing(500, "Broken"), True),
        ("response", {"error": True}, "ok", False),
        ("response", {"nth": 2}, "ok", False),
        ("request", {"tool": "pay"}, "ok", True),
        ("request", {"error": True}, "ok", True),
        ("request", {"text": "Pay up"}, "ok", False),
    ],
)
def test_a_condition_decides_which_calls_stop(program, provider, meanwhile, on, when, reply, stops):
    provider.answer = lambda body: reply
    program.stop_on(on, **when)
    call = {"id": "c", "type": "function", "function": {"name": "pay", "arguments": "{}"}}
    result = {"role": "tool", "tool_call_id": "c", "content": "Error: declined"}
    asking = meanwhile(program.post, [user("Pay up"), {"role": "assistant", "tool_calls": [call]}, result])
    if stops:
        program.release()
    assert asking.result().status_code == getattr(reply, "status", 200)


@pytest.mark.parametrize("format_", FORMATS)
def test_an_error_after_a_hold_reaches_a_streaming_client_as_an_event(program, provider, meanwhile, format_):
    provider.answer = lambda body: failing(429, "Slow down")
    program.stop_on("request")
    asking = meanwhile(program.ask, format_, [user("go")], True)
    program.release()
    with pytest.raises(Exception, match="Slow down") as raised:
        asking.result()
    assert type(raised.value).__module__.startswith(("openai", "anthropic"))


def test_a_held_stream_is_kept_alive(program):
    program.stop_on("request")
    with program.http.stream(
        "POST", program.chat_url, json={"messages": [user("go")], "stream": True}
    ) as response:
        arriving = response.iter_raw()
        assert next(arriving) == next(arriving) == b": keep-alive\n\n"
        program.release()
        assert b"".join(arriving).endswith(b"data: [DONE]\n\n")


@pytest.mark.parametrize("on", ["request", "response"])
def test_a_retry_joins_its_held_call_also_when_that_was_released_meanwhile(program, provider, on):
    program.stop_on(on)
    for retries in range(2):
        with program.http.stream("POST", program.chat_url, json={"messages": [user("go")], "stream": True}):
            assert program.held()["retries"] == retries
        wait_for(lambda: not program.held()["connected"])
    program.release()
    again = program.http.post(program.chat_url, json={"messages": [user("go")], "stream": True})
    assert b'"ok"' in again.content
    assert (len(provider.requests), len(program.turns()), program.holding()) == (1, 2, [])


def test_equal_calls_that_are_made_together_are_each_held_and_answered(program, provider, meanwhile):
    provider.answer = lambda body: "ab"[len(provider.requests) - 1]
    program.stop_on("response")
    first = meanwhile(program.ask, "openai-chat", [user("go")])
    program.held()
    second = meanwhile(program.ask, "openai-chat", [user("go")])
    wait_for(lambda: len(program.holding()) == 2)
    program.stop_on("off")
    assert (first.result()[0], second.result()[0]) == ("a", "b")


def test_turning_breakpoints_off_releases_every_call(program, meanwhile):
    program.stop_on("request")
    asking = [meanwhile(program.post, [user(str(number))]) for number in range(12)]
    first, *_ = wait_for(lambda: len(held := program.holding()) == 12 and held)
    assert program.stop_on("off")["released"] == 12
    assert {each.result().status_code for each in asking} == {200}
    with pytest.raises(Refusal, match="No such call"):
        program.venue.run("proxy/release", id=first["id"])


def test_another_server_process_sees_and_releases_the_call_but_another_user_cannot(
    program, meanwhile, tmp_path
):
    program.stop_on("request")
    asking = meanwhile(program.post, [user("go")])
    with pytest.raises(Refusal, match="No such call"):
        program.venue.user().run("proxy/release", id=program.held()["id"])
    home, address = program.venue.home, (program.venue.home / "address").read_text()
    shared = {key: value for key, value in program.venue.env.items() if key.startswith("VENUE_D")}
    with Server(tmp_path, env={"VENUE_HOME": str(home), **shared}) as other:
        (held,) = other.run("proxy/held", agentId=program.name)["held"]
        other.run("proxy/release", id=held["id"], assistant="From afar.")
    (home / "address").write_text(address)
    assert asking.result().json()["choices"][0]["message"]["content"] == "From afar."


def test_deleting_the_session_ends_its_held_call_without_a_model_call(program, provider, meanwhile):
    program.stop_on("request")
    asking = meanwhile(program.post, [user("go")])
    program.venue.run("agent/delete-session", agentId=program.name, sessionId=program.held()["sessionId"])
    assert "deleted while it was held" in asking.result().json()["error"]["message"]
    assert (provider.requests, program.turns()) == ([], [])


def test_a_request_that_follows_a_written_response_is_spelled_out_for_the_provider(
    program, provider, meanwhile
):
    program.stop_on("request", nth=1)
    create = program.sdk("openai-responses").responses.create
    asking = meanwhile(create, model="m", input=[{"role": "system", "content": "Be brief."}, user("Dig.")])
    program.release(assistant=calling("dig"))
    result = {"type": "function_call_output", "call_id": "call_1", "output": "gold"}
    second = create(model="m", input=[result], previous_response_id=asking.result().id)
    create(model="m", input="Thanks.", previous_response_id=second.id)
    spelled, untouched = provider.bodies
    assert "previous_response_id" not in spelled
    kinds = [item.get("role") or item["type"] for item in spelled["input"]]
    assert kinds == ["system", "user", "function_call", "function_call_output"]
    assert untouched == {"model": "m", "input": "Thanks.", "previous_response_id": second.id}
    assert [turn.get("name") for turn in program.turns()] == [None, None, "dig", None, None, None]


def test_a_reply_released_as_a_job_is_erased_with_its_session(program, meanwhile):
    program.stop_on("request")
    asking, held = meanwhile(program.post, [user("go")]), program.held()
    job = program.venue.invoke("proxy/release", id=held["id"], assistant="Private")
    asking.result()
    program.venue.run("agent/delete-session", **program.latest()[0])
    assert "Private" not in str(program.venue.get(f"/api/v1/jobs/{job['id']}"))
