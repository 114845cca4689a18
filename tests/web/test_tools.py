import html
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from agents.runtime.registry import OPERATIONS
from tests.support.server import VENUE, Server

RUNNERS = {"curl": ["bash", "-c"], "Python": [sys.executable, "-c"], "JavaScript": ["node", "-e"]}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("demo"), command="demo") as server:
        yield server


def printed(page):
    blocks = re.findall(r'id="in-([\w-]+)".*?<pre>(.*?)</pre>', page, re.DOTALL)
    return {name: html.unescape(re.sub(r"<.*?>", "", code)) for name, code in blocks}


@pytest.mark.parametrize("language", RUNNERS)
@pytest.mark.slow
def test_a_result_copied_as_code_runs_again_with_its_text_intact(demo, language):
    if not shutil.which({"curl": "curl", "JavaScript": "node"}.get(language, "bash")):
        pytest.skip(f"nothing here runs {language}")
    reply = 'It\'s "$HOME" `id` \\n ${x} </pre> é\nok'
    job = demo.invoke("agent/step", agentId="support", assistant=reply)
    code = printed(demo.http.get(f"/jobs/{job['id']}/code/").text)[language]
    ran = subprocess.run([*RUNNERS[language], code], env=demo.env, capture_output=True, text=True, check=True)
    assert json.loads(ran.stdout)["result"]["structuredContent"]["response"] == reply


def test_the_command_example_runs_as_printed(demo):
    code = printed(demo.http.get("/tools/agent_query/").text)["Command"]
    env = demo.env | {"PATH": f"{Path(VENUE).parent}{os.pathsep}{demo.env['PATH']}"}
    ran = subprocess.run(["bash", "-c", code], env=env, capture_output=True, text=True, check=True)
    assert "4417" in ran.stdout


def test_every_tool_has_a_page_and_each_example_without_blanks_works_on_the_demo(demo):
    index, failed = demo.http.get("/tools/").text, {}
    for op in sorted(OPERATIONS.values(), key=lambda op: op.tool_name == "agent_suspend"):
        assert f'href="/tools/{op.tool_name}/"' in index
        page = demo.http.get(f"/tools/{op.tool_name}/").text
        if "Before you run it" not in page:
            headers = {"Content-Type": "application/json"}
            result = demo.post("/mcp", printed(page)["JSON-RPC"].encode(), headers=headers).json()["result"]
            failed |= {op.tool_name: result["content"][0]["text"]} if result.get("isError") else {}
    assert failed == {}
