"""A real model, which llama.cpp serves in all three wire formats. Run it with `make test-model`.

The model is tiny. It shows that a real server takes Venue's requests and that Venue reads the replies.
"""

import os
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx2
import pytest

from tests.support.provider import OPERATIONS
from tests.support.server import Server, wait_for

pytestmark = pytest.mark.parametrize("format", OPERATIONS)

QUESTION = "What is the capital of France? Answer in one word."
MUST_CALL = {
    "openai-chat": {"tool_choice": "required"},
    "openai-responses": {"tool_choice": "required"},
    "anthropic": {"tool_choice": {"type": "any"}},
}
CITY = {
    "type": "object",
    "properties": {"city": {"enum": ["Paris", "Oslo"], "type": "string"}},
    "required": ["city"],
}


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url, home = f"http://127.0.0.1:{port}", tmp_path_factory.mktemp("model")
    command = [
        os.environ["LLAMA_SERVER"],
        "--model",
        os.environ["GGUF"],
        "--port",
        str(port),
        "--ctx-size",
        "4096",
    ]
    command += ["--threads", "1", "--jinja", "--chat-template-file", Path(__file__).with_name("tools.jinja")]
    log = home / "llama.txt"

    def is_ready():
        assert llama.poll() is None, log.read_text()
        with suppress(httpx2.TransportError):
            return httpx2.get(f"{url}/health", trust_env=False).is_success

    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as llama:
        try:
            wait_for(is_ready, 120)
            with Server(home, env={"OPENAI_BASE_URL": f"{url}/v1", "ANTHROPIC_BASE_URL": url}) as venue:
                yield venue
        finally:
            llama.terminate()


def agent(venue, format, **config):
    return venue.agent(llmOperation=OPERATIONS[format], model="smol", temperature=0, maxTokens=200, **config)


def test_a_query_is_answered_with_measured_tokens(real, format):
    answer = real.run("agent/query", agentId=agent(real, format), message=QUESTION, includeSteps=True)
    assert "Paris" in answer["response"]
    assert answer["tokens"]["input"] > 20
    assert answer["tokens"]["output"] > 0


def test_a_chat_goes_on_after_a_compaction(real, format):
    name = agent(real, format)
    first = real.run("agent/chat", agentId=name, message=QUESTION)
    ref = {"agentId": name, "sessionId": first["sessionId"]}
    real.run("agent/compact-session", **ref, summary="The capital of France is Paris.")
    second = real.run("agent/chat", **ref, message="What is the capital of Italy? Answer in one word.")
    assert "Paris" in first["response"]
    assert second["response"].strip()


def test_the_models_call_runs_and_its_result_is_taken_back(real, format):
    """A model this small calls a tool only when it must, and then never stops, so it gets one round."""
    parameters = {"name": "test_echo", "description": "Look up a city.", "parameters": CITY}
    config = {
        "operation": "v/ops/recorded/chat",
        "toolDefinitions": [parameters],
        "tools": ["v/test/ops/echo"],
    }
    ref = {"agentId": agent(real, format, **config, providerOptions=MUST_CALL, maxToolIterations=1)}
    message = real.run("agent/message", **ref, message="Call test_echo for Paris.")
    (entry,) = wait_for(lambda: real.run("agent/timeline", **ref)["entries"], 120)
    (asked,) = entry["inferences"]
    assert asked["calls"][0]["result"] == asked["reply"]["toolCalls"][0]["arguments"] == {"city": "Paris"}
    briefly = {"providerOptions": None, "maxTokens": 4}
    real.run("agent/resume", **ref)
    (reply,) = real.run("session/sample", **ref, sessionId=message["sessionId"], n=1, config=briefly)[
        "replies"
    ]
    assert reply["tokens"]["input"] > asked["reply"]["tokens"]["input"]
