import os
import re
import signal
import sys

import httpx2
import pytest

from tests.support.programs import finished, recording
from tests.support.provider import KEY, Provider
from tests.support.server import cli, environment

ASK = """
import os, sys, urllib.request
url, key = os.environ["OPENAI_BASE_URL"], os.environ["OPENAI_API_KEY"]
body = b'{"messages": [{"role": "user", "content": "go"}]}'
urllib.request.urlopen(urllib.request.Request(url + "/chat/completions", body, {"Authorization": key}))
print(url)
sys.exit(7)
"""


def test_calls_go_where_the_shell_sent_them_and_the_status_comes_back(program, provider):
    with Provider() as own, recording(program, own.env, "--", sys.executable, "-c", ASK) as process:
        status, output, messages = finished(process)
    assert (status, own.requests[0].headers["authorization"], provider.requests) == (7, KEY, [])
    assert program.venue.page_url(program.latest()[0]) in messages
    assert httpx2.post(output.strip() + "/chat/completions").status_code == 401  # The run has ended.


def test_a_signal_is_passed_on_and_a_silent_program_gets_the_likely_cause(program, provider):
    script = "import time; print('up', flush=True); time.sleep(60)"
    with recording(program, provider.env, "--", sys.executable, "-c", script) as process:
        process.stdout.readline()
        process.terminate()
        status, _, messages = finished(process)
    assert status == 128 + signal.SIGTERM
    assert "No model call arrived. Most likely the program sets its base URL in code" in messages


@pytest.mark.skipif(sys.platform == "win32", reason="ends the server by signal")
@pytest.mark.slow
def test_a_server_is_started_if_the_last_one_has_gone(tmp_path, provider):
    (tmp_path / "agents").mkdir()  # A package of the user's own, with the same name as Venue's.
    (tmp_path / "agents" / "__init__.py").touch()
    (tmp_path / "address").write_text(provider.url)  # Something else has that port now.
    command = ("record", "--agent", "shop", "--port", "0", "--", sys.executable, "-c", ASK)
    done = cli(environment(tmp_path, VENUE_TOKEN="t", **provider.env), *command, cwd=tmp_path)
    server = int(re.search(r"kill (\d+)", done.stderr)[1])
    try:
        link = re.search(r"Session (\S+)", done.stderr)[1]
        assert (done.returncode, httpx2.get(link, headers={"Authorization": "Bearer t"}).status_code) == (
            7,
            200,
        )
    finally:
        os.kill(server, signal.SIGKILL)
