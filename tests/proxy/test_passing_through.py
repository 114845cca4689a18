import gzip
import json
import socket
import threading

import httpx2
import pytest
import zstandard

from tests.support.programs import FORMATS, Program, calling, said, user
from tests.support.provider import KEY, Raw, failing
from tests.support.server import Refusal, Server, wait_for


def chunk(finish=None, **delta):
    return b"data: %s\n\n" % json.dumps({"choices": [{"delta": delta, "finish_reason": finish}]}).encode()


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("format_", FORMATS)
def test_an_sdks_tool_loop_becomes_one_session_whose_requests_reopen(program, provider, format_, stream):
    replies = iter([calling("dig", depth=7340032000000000123), "Found it.", "Bye."])
    provider.answer = lambda body: next(replies)
    history = [user("Dig.")]
    assert program.ask(format_, history, stream) == ("", ["dig"])
    assert program.ask(format_, history, stream) == ("Found it.", [])
    program.ask(format_, [*history, user("Thanks.")], stream)

    ref, turns = program.latest()
    assert [turn["role"] for turn in turns] == ["user", "assistant", "tool", "assistant", "user", "assistant"]
    assert turns[1]["toolCalls"][0]["arguments"] == {"depth": 7340032000000000123}
    assert (turns[2]["name"], turns[3]["tokens"]["total"], program.sessions()) == ("dig", 5, 1)
    reopened = [program.venue.run("session/request", **ref, index=index) for index in (1, 3, 5)]
    assert reopened == [{"format": format_, "body": sent.data.decode()} for sent in provider.requests]


def test_bytes_arrive_unchanged_before_the_provider_has_finished(program, provider):
    calls = [
        {"index": 0, "id": f"u{n}", "function": {"name": "f", "arguments": f'{{"n":{n}}}'}} for n in (1, 2)
    ]
    first, rest = b": odd\r\n\r\n" + chunk(tool_calls=calls[:1]), chunk("tool_calls", tool_calls=calls[1:])
    seen = threading.Event()

    def chunks():
        yield first
        assert seen.wait(20)
        yield rest

    provider.answer = lambda body: Raw(chunks(), headers={"x-ratelimit-remaining-tokens": "7"})
    with program.http.stream(
        "POST", program.chat_url, json={"messages": [user("go")], "stream": True}
    ) as response:
        arriving = response.iter_raw()
        assert next(arriving) == first
        wait_for(program.turns)  # The request shows while its reply is still on the way.
        seen.set()
        assert b"".join(arriving) == rest
    assert response.headers["x-ratelimit-remaining-tokens"] == "7"
    assert [call["arguments"] for call in program.turns()[1]["toolCalls"]] == [{"n": 1}, {"n": 2}]


def test_an_error_passes_as_it_is_and_its_retry_takes_its_place(program, provider):
    provider.answer = lambda body: failing(429, f"Slow down, {KEY}", retry_after="3")
    response = program.post([user("go")])
    assert (response.status_code, response.headers["retry-after"]) == (429, "3")
    assert response.json() == {"error": {"message": f"Slow down, {KEY}"}}
    assert program.turns()[1]["raw"]["error"] == "The provider answered 429: Slow down, [key]"

    provider.answer = lambda body: "ok"
    program.post([user("go")])
    assert [turn["content"] for turn in program.turns()] == ["go", "ok"]
    for file in filter(lambda path: path.is_file(), program.venue.home.rglob("*")):
        assert KEY.encode() not in file.read_bytes(), file


def test_a_stream_that_is_cut_is_cut_for_the_client_and_recorded_as_partial(program, provider):
    provider.answer = lambda body: Raw([chunk(content="Half")], cut=True)
    with pytest.raises(httpx2.RemoteProtocolError):
        program.post([user("go")], stream=True)
    reply = program.turns()[1]
    assert (reply["content"], reply["finishReason"], reply["isError"]) == ("Half", "partial", True)


def test_a_client_that_hangs_up_leaves_a_partial_record(program, provider):
    over = threading.Event()
    provider.answer = lambda body: Raw(
        c for n in (0, 1) for c in [chunk(content="Half")] if not n or over.wait(20)
    )
    with program.http.stream(
        "POST", program.chat_url, json={"messages": [user("go")], "stream": True}
    ) as response:
        next(response.iter_raw())
    (reply,) = wait_for(lambda: program.turns()[1:])
    over.set()
    assert (reply["content"], reply["raw"]["error"]) == ("Half", "The client hung up")


def test_a_provider_that_is_down_is_a_connection_error_and_others_need_a_grant(tmp_path):
    import openai

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with Server(
            tmp_path, env={"OPENAI_BASE_URL": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        ) as venue:
            program = Program(venue)
            with pytest.raises(openai.APIConnectionError):
                program.ask("openai-chat", [user("go")])
            assert "could not be reached" in program.turns()[1]["raw"]["error"]
            assert Program(venue.user()).post([user("go")]).status_code == 403
            assert "Traceback" not in venue.log.read_text()


def test_only_the_clients_own_key_goes_upstream(program, provider):
    program.post([user("go")])
    httpx2.post(program.chat_url, json={"messages": [user("go")]}, headers={"Cookie": "venue_1=token"})
    with_key, without = (request.headers for request in provider.requests)
    assert with_key["authorization"] == f"Bearer {KEY}"
    assert not {"authorization", "x-api-key", "cookie"} & set(without)


def test_other_routes_pass_through_unrecorded(program, provider):
    assert [model.id for model in program.sdk("openai-chat").models.list()] == ["stub"]
    counting = program.env["ANTHROPIC_BASE_URL"] + "/v1/messages/count_tokens?beta=true"
    assert program.http.post(counting, content=b"{}").status_code == 404
    assert (provider.requests[1].path, provider.requests[1].data) == (
        "/v1/messages/count_tokens?beta=true",
        b"{}",
    )
    assert program.turns() == []


@pytest.mark.parametrize(("encoding", "pack"), [("zstd", zstandard.compress), ("gzip", gzip.compress)])
def test_a_compressed_request_goes_on_compressed_and_is_recorded(program, provider, encoding, pack):
    packed = pack(json.dumps({"messages": [user("go")]}).encode())
    program.http.post(program.chat_url, content=packed, headers={"Content-Encoding": encoding})
    assert provider.requests[0].data == packed
    assert [turn["content"] for turn in program.turns()] == ["go", "ok"]


def test_a_response_that_was_compressed_unasked_is_recorded(program, provider):
    packed = gzip.compress(json.dumps({"choices": [{"message": said("ok")}]}).encode())
    provider.answer = lambda body: Raw([packed], 200, "application/json", {"Content-Encoding": "gzip"})
    assert program.post([user("go")]).json()["choices"][0]["message"] == said("ok")
    assert program.turns()[1]["content"] == "ok"


def test_a_request_that_cannot_be_recorded_still_goes_through_and_is_shown(program, provider):
    program.stop_on("request")
    assert program.http.post(program.chat_url, json={"messages": "none"}).status_code == 200
    program.stored()
    assert "messages must be a list" in program.venue.http.get(f"/agents/{program.name}/").text


def test_a_proxy_url_submits_to_its_agent_and_does_nothing_else(program, provider):
    base, key = program.env["OPENAI_BASE_URL"], program.env["OPENAI_BASE_URL"].split("/")[4]
    post = program.http.post
    assert post(program.chat_url.replace(key, "vpk_wrong")).status_code == 401
    assert post(base.replace("openai", "elsewhere") + "/chat/completions").status_code == 400
    assert post(base + "/%2e%2e/admin").status_code == 400
    assert post(program.chat_url, headers={"Origin": "http://elsewhere.test"}).status_code == 403
    assert post(program.chat_url, headers={"Host": "elsewhere.test"}).status_code == 403
    assert post(program.chat_url, content=b" " * (2 * 2**20 + 1)).status_code == 413
    upgrade = {"Upgrade": "websocket", "Connection": "Upgrade"}
    assert program.http.get(base + "/responses", headers=upgrade).status_code == 426
    as_token = {"Authorization": f"Bearer {key}"}
    assert post(program.venue.url + "/api/v1/ops/agent/list", json={}, headers=as_token).status_code == 401
    program.venue.run("agent/delete", agentId=program.name)
    assert program.post([user("go")]).status_code == 401
    assert provider.requests == []


def test_an_agent_that_runs_in_venue_cannot_be_recorded_into(proxy):
    with pytest.raises(Refusal, match="runs inside Venue"):
        proxy.run("proxy/connect", agentId=proxy.agent())


def test_eight_clients_are_all_stored_beside_an_import_and_a_held_call(
    program, provider, meanwhile, tmp_path
):
    waiting = Program(program.venue)
    waiting.stop_on("request")
    held = meanwhile(waiting.post, [user("wait")])
    waiting.held()
    (log := tmp_path / "log.json").write_text(json.dumps([user("a"), said("b")] * 1000))
    imported = meanwhile(program.venue.cli, "import", str(log))

    def converse(number):
        history = []
        for call in range(25):
            history.append(user(f"{number}.{call}" if call else "Hello"))
            history.append(program.post(history).json()["choices"][0]["message"])

    for client in [meanwhile(converse, number) for number in range(8)]:
        client.result()
    assert imported.result().returncode == 0
    program.stored()
    listed = program.venue.run("agent/sessions", agentId=program.name)["sessions"]
    assert [session["turnCount"] for session in listed] == [50] * 8
    waiting.release()
    assert held.result().status_code == 200
