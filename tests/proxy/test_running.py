import json
import subprocess
import sys

import pytest

from agents.errors import Refused
from agents.proxy import offline
from agents.proxy.running import Launch
from tests.support.programs import calling

GATEWAY, OTHER, PROXY = "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1", "http://127.0.0.1:3"


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """`launch(command, files, **shell)` gives where each route leads, and what would be run."""
    monkeypatch.setattr(subprocess, "Popen", lambda command, env, cwd: (command, env))

    def plan(command, files=None, **shell):
        for name, content in (files or {}).items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        homes = {"CODEX_HOME": str(tmp_path / "codex"), "CLAUDE_CONFIG_DIR": str(tmp_path / "claude")}
        planned = Launch(command.split(), homes | shell, tmp_path)
        return planned.upstreams(), *planned.start(PROXY, "k")

    return plan


def test_each_variable_keeps_its_own_provider(launch):
    upstreams, _, env = launch("python", OPENAI_API_BASE=GATEWAY + "/", HTTP_PROXY=OTHER)
    assert (upstreams["openai"], upstreams["openai-api-base"]) == ("https://api.openai.com/v1", GATEWAY)
    assert env["OPENAI_API_BASE"] == PROXY + "/proxy/k/openai-api-base/v1"
    assert ("ANTHROPIC_API_URL" in env, env["NO_PROXY"]) == (False, "127.0.0.1")


@pytest.mark.parametrize(
    ("command", "files", "shell", "reason"),
    [
        ("python", {}, {"OPENAI_BASE_URL": "localhost:1"}, "not an http or https URL"),
        ("python", {}, {"OPENAI_BASE_URL": "http://me:secret@127.0.0.1:1"}, "may be a key"),
        ("python", {".env": f"\ufeffexport OPENAI_BASE_URL='{GATEWAY}'\r\n"}, {}, "Export OPENAI_BASE_URL"),
        *(
            (command, {"app/a.py": "", name: f"OPENAI_BASE_URL={GATEWAY}"}, {}, "Export OPENAI_BASE_URL")
            for command, name in (
                ("python app/a.py", "app/.env"),
                ("python -m app.a", "app/.env"),
                ("node --env-file=prod.env a.js", "prod.env"),
                ("bun a.ts", ".env.local"),
            )
        ),
        ("codex", {"codex/auth.json": {"tokens": {"id": 1}}}, {}, "signed in with ChatGPT"),
        ("codex", {"codex/config.toml": "model ="}, {}, "Cannot tell from"),
        ("claude", {".claude/settings.json": {"env": {"ANTHROPIC_BASE_URL": OTHER}}}, {}, "export it"),
    ],
)
def test_it_refuses_to_start_where_a_key_could_go_astray(launch, command, files, shell, reason):
    with pytest.raises(Refused, match=reason):
        launch(command, files, **shell)


def test_a_replay_does_not_hide_the_key_in_an_env_file(tmp_path):
    (tmp_path / ".env").write_text("OPENAI_API_KEY=real", "utf-16")
    assert [*Launch(["python", "-c", "x" * 9999], {}, tmp_path).for_replay().env] == ["ANTHROPIC_API_KEY"]


def test_codex_is_pointed_at_the_proxy_through_its_own_config(launch):
    base = PROXY + "/proxy/k/openai-codex/v1"
    upstreams, command, _ = launch("codex exec hi", {"codex/config.toml": f'openai_base_url="{GATEWAY}"'})
    assert (upstreams["openai-codex"], command[1:3]) == (GATEWAY, ["-c", f'openai_base_url="{base}"'])

    config = {"codex/config.toml": f'[model_providers.own]\nbase_url="{OTHER}"'}
    upstreams, command, _ = launch("codex exec -c model_provider=own hi", config)
    assert (upstreams["openai-codex"], command[5]) == (OTHER, f'model_providers.own.base_url="{base}"')

    upstreams, _, _ = launch("codex", {"codex/auth.json": {"OPENAI_API_KEY": "k"}}, OPENAI_BASE_URL=OTHER)
    assert upstreams["openai-codex"] == "https://api.openai.com/v1"


def test_claude_code_keeps_its_tool_search_and_its_settings_are_outranked(launch):
    _, command, env = launch("claude -p hi")
    assert (command, env["ENABLE_TOOL_SEARCH"]) == (["claude", "-p", "hi"], "true")

    settings = {"claude/settings.json": {"env": {"ANTHROPIC_BASE_URL": GATEWAY}}}
    upstreams, command, env = launch("claude -p hi", settings, ANTHROPIC_BASE_URL=OTHER)
    assert (upstreams["anthropic-claude"], upstreams["anthropic"]) == (GATEWAY, OTHER)
    assert json.loads(command[2]) == {"env": {"ANTHROPIC_BASE_URL": PROXY + "/proxy/k/anthropic-claude"}}
    assert "ENABLE_TOOL_SEARCH" not in env


CHAINING = """
import json, os, urllib.request
tools = [{"type": "namespace", "name": "shell", "tools": [{"type": "custom", "name": "run"}]}]
body = {"input": [{"type": "additional_tools", "role": "developer", "tools": tools}, "go"]}
url = os.environ["OPENAI_BASE_URL"] + "/responses"
while True:
    reply = json.load(urllib.request.urlopen(url, json.dumps(body).encode()))
    (call,) = reply["output"]
    print(call["type"], call["namespace"], call["input"], flush=True)
    result = {"type": "custom_tool_call_output", "call_id": call["call_id"], "output": "done"}
    body = {"input": [result], "previous_response_id": reply["id"]}
"""


def test_a_command_is_played_its_replies_and_stopped_at_the_next_request():
    played = offline.play(
        [sys.executable, "-c", CHAINING], [{"role": "assistant", **calling("run", input="ls")}]
    )
    assert (played.status, played.output) == (None, "custom_tool_call shell ls\n")
    assert [turn["role"] for turn in played.requests[1].turns] == ["user", "assistant", "tool"]
