import asyncio
import socket
import threading
import traceback
from dataclasses import replace

import pytest

from agents import config, jsontext
from agents.errors import ModelFailed, ModelTimedOut
from agents.formats.wire import CODECS
from agents.formats.wire.events import event
from agents.harness.request import ModelRequest
from agents.outbound.providers import complete, endpoints, probe
from tests.support.provider import KEY, OPERATIONS, Provider, Raw, failing

REQUEST = ModelRequest([{"role": "user", "content": "go"}])
every_format = pytest.mark.parametrize("name", CODECS)


@pytest.fixture
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture
def configure(tmp_path, monkeypatch):
    """Gives the endpoints that a venue.toml and an environment make."""

    def configure(toml="", **variables):
        (tmp_path / "venue.toml").write_text(toml)
        for vendor in ("OPENAI", "ANTHROPIC"):
            for name in ("API_KEY", "AUTH_TOKEN", "BASE_URL"):
                monkeypatch.delenv(f"{vendor}_{name}", raising=False)
        for name, value in {"VENUE_HOME": str(tmp_path), **variables}.items():
            monkeypatch.setenv(name, value)
        config.settings.cache_clear()
        return endpoints()

    yield configure
    config.settings.cache_clear()


def ask(endpoint, request=REQUEST, **options):
    return asyncio.run(complete(endpoint, request, **{"timeout_s": 30, "retries": 0, **options}))


def failure(endpoint, **options):
    with pytest.raises(ModelFailed) as caught:
        ask(endpoint, **options)
    assert KEY not in "".join(traceback.format_exception(caught.value))
    return str(caught.value)


@every_format
def test_it_sends_the_predicted_body_and_streams_the_reply(provider, name):
    endpoint, sent, texts = provider.endpoint(name), [], []

    async def on_send(data):
        sent.append(data)

    reply = ask(endpoint, on_send=on_send, on_text=texts.append)
    (request,) = provider.requests
    assert sent == [request.data]
    assert {k: v for k, v in request.body.items() if "stream" not in k} == endpoint.write_request(
        REQUEST
    ).body
    assert request.headers["authorization"] == f"Bearer {KEY}"
    assert (texts, reply["content"], reply["finishReason"], reply["tokens"]["total"]) == (
        ["ok"],
        "ok",
        "stop",
        5,
    )


@every_format
def test_a_renamed_tool_comes_back_under_its_own_name(provider, name):
    provider.answer = lambda body: {"toolCalls": [{"id": "a", "name": "files_read", "arguments": {}}]}
    tools = [{"name": "files.read", "description": "", "parameters": {}}]
    reply = ask(provider.endpoint(name), replace(REQUEST, tools=tools))
    assert reply["toolCalls"] == [{"id": "a", "name": "files.read", "arguments": {}}]


def test_a_server_that_does_not_stream_works_and_its_extra_fields_are_kept(provider):
    body = {"choices": [{"message": {"content": "hi", "mood": "calm"}}]}
    provider.answer = lambda _: Raw([jsontext.encode(body)], content_type="application/json")
    assert ask(provider.endpoint()) == {
        "role": "assistant",
        "content": "hi",
        "raw": {"openai-chat": {"mood": "calm"}},
    }


@every_format
def test_a_rate_limit_is_retried_by_the_sdk(provider, name):
    provider.answer = lambda body: (
        "ok" if len(provider.requests) == 3 else failing(429, "Slow", retry_after_ms="1")
    )
    assert ask(provider.endpoint(name), retries=None)["content"] == "ok"


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (failing(401, f"Incorrect API key: {KEY}"), ["refused the API key", "[hidden]", "Set STUB_KEY"]),
        (
            failing(404, "The model `gpt-0` does not exist"),
            ["does not know the model", "gpt-0", "config.model"],
        ),
        (failing(404, "Not found"), ["no such route", "venue.toml"]),
        (failing(400, "prompt is too long"), ["Compact the session"]),
        (failing(400, "model: x; temperature must be below 2"), ["temperature must be below 2"]),
        (failing(400, "This model's context length is 9, but you provided 10"), ["Compact the session"]),
        (failing(400, "Invalid value: this model takes no 'top_p'"), ["refused the request"]),
        (failing(404, "model: claude-0"), ["does not know the model"]),
        (failing(404, 'model "qwen0" not found, try pulling it first'), ["does not know the model"]),
        (failing(429, "Quota spent"), ["limiting requests", "Quota spent"]),
        (Raw([b"<h1>Bad gateway</h1>" * 999], 502, "text/html"), ["HTTP 502", "Bad gateway", "…"]),
        (Raw([], 307, headers={"Location": "/elsewhere"}), ["HTTP 307", "venue.toml"]),
        (Raw([b"<html>"], content_type="text/html"), ["did not answer in the", "venue.toml"]),
        (Raw([b"{}"], content_type="application/json"), ["did not answer in the"]),
        (Raw([event({"type": "error", "error": {"message": f"{KEY} broke"}})]), ["while replying", "broke"]),
        (Raw([b": waiting\n\n"]), ["broke off"]),
        (Raw([b": waiting\n\n"], cut=True), ["broke off"]),
        ("", ["empty reply"]),
    ],
)
@pytest.mark.parametrize("name", ["openai-chat", "anthropic"])
def test_a_failure_names_its_cause_and_fix(provider, name, answer, words):
    provider.answer = lambda body: answer
    message = failure(provider.endpoint(name))
    assert [word for word in words if word not in message] == [], message
    assert len(provider.requests) == 1


def test_a_refusal_fails_with_the_models_words(provider):
    provider.answer = lambda body: Raw(
        [event({"choices": [{"delta": {"refusal": "No."}, "finish_reason": "stop"}]})]
    )
    assert "refused to answer: No." in failure(provider.endpoint())


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("anthropic", {"stop_reason": "schema_enforcement_failed"}),
        ("openai-responses", {"status": "incomplete", "incomplete_details": {"reason": "max_messages"}}),
    ],
)
def test_a_void_reply_gives_no_calls_to_run(provider, name, ending):
    reply = {"role": "assistant", "toolCalls": [{"id": "a", "name": "pay", "arguments": {}}]}
    body = CODECS[name].write_response(reply, "stub") | ending
    provider.answer = lambda _: Raw(CODECS[name].write_events(body))
    assert "cannot be used" in failure(provider.endpoint(name))


def test_a_model_may_say_nothing_after_a_result(provider):
    provider.answer = lambda body: ""
    call = {"role": "assistant", "toolCalls": [{"id": "a", "name": "done", "arguments": {}}]}
    request = ModelRequest([*REQUEST.messages, call, {"role": "tool", "id": "a", "content": "ok"}])
    assert ask(provider.endpoint("anthropic"), request)["content"] == ""


def test_a_stream_that_drips_for_ever_times_out(provider):
    stop = threading.Event()
    provider.answer = lambda body: Raw(iter(lambda: stop.wait(0.01) or b": waiting\n\n", True))
    with pytest.raises(ModelTimedOut, match="llmTimeoutMs"):
        ask(provider.endpoint(), timeout_s=0.2)
    stop.set()


def test_a_server_that_is_down_is_named_without_the_secrets_in_its_url(provider):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        endpoint = replace(provider.endpoint(), url=f"http://user:{KEY}@{address}/{KEY}/v1")
        assert f"cannot be reached at http://{address}" in failure(endpoint)
        assert "cannot be reached" in asyncio.run(probe(endpoint)).problem


@pytest.mark.parametrize("url", ["localhost:11434", "http://", "http://127.0.0.1:port/v1", "http://[/v1"])
def test_a_malformed_url_is_named(provider, url):
    assert "has no valid URL" in failure(replace(provider.endpoint(), url=url))


def test_a_key_that_no_header_can_hold_is_not_echoed(provider):
    assert "Set STUB_KEY" in failure(replace(provider.endpoint(), key=f"{KEY}\n“"))


def test_a_missing_key_fails_before_anything_is_sent(provider, configure):
    found = configure(f'[providers.router]\nurl = "{provider.url}/v1"\nkey_env = "ROUTER_KEY"')
    assert "Set ROUTER_KEY" in failure(found["v/ops/langchain/router"])
    assert provider.requests == []
    assert all(found[path].lacks_key for path in OPERATIONS.values())


@every_format
def test_a_base_url_works_without_a_key(provider, configure, name):
    found = configure(**{name: value for name, value in provider.env.items() if name.endswith("URL")})
    assert ask(found[OPERATIONS[name]])["content"] == "ok"
    assert provider.requests[0].headers.keys().isdisjoint({"authorization", "x-api-key"})


@every_format
def test_no_vendors_credentials_reach_another_provider(provider, configure, name):
    toml = f'[providers.own]\nurl = "{provider.endpoint(name).url}"\nformat = "{name}"\nmodel = "small"'
    secrets = dict.fromkeys(["OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"], KEY)
    secrets |= dict.fromkeys(["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"], KEY)
    secrets |= dict.fromkeys(["OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"], f"X-Gateway: {KEY}")
    ask(configure(toml, **secrets)["v/ops/langchain/own"])
    assert KEY not in str(provider.requests[0].headers)
    assert provider.bodies[0]["model"] == "small"


def test_many_calls_wait_at_once(provider):
    everyone = threading.Barrier(150)
    provider.answer = lambda body: str(everyone.wait(30))

    async def ask_all():
        return await asyncio.gather(
            *(complete(provider.endpoint(), REQUEST, timeout_s=60) for _ in range(150))
        )

    assert len({reply["content"] for reply in asyncio.run(ask_all())}) == 150


@every_format
def test_a_probe_lists_the_models(provider, name):
    found = asyncio.run(probe(provider.endpoint(name)))
    assert (found.reachable, found.address, found.models) == (True, provider.url, ["stub"])
