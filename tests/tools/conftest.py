import json
import sys
from pathlib import Path

import pytest

from tests.support import tool_server
from tests.support.provider import Provider
from tests.support.server import Server
from tests.support.site import Site

EXAMPLE = Path(__file__).parents[2] / "examples" / "tools.py"


def child(name, script=tool_server.__file__, more=""):
    return (
        f"[mcp.{name}]\ncommand = {json.dumps(sys.executable)}\nargs = [{json.dumps(str(script))}]\n{more}\n"
    )


@pytest.fixture(scope="session")
def allowed():
    with Site() as site:
        yield site


@pytest.fixture(scope="session")
def model():
    with Provider() as provider:
        yield provider


@pytest.fixture(scope="session")
def tooled(tmp_path_factory, allowed, model):
    toml = [
        f'[http]\nallow = ["127.0.0.1:{allowed.port}"]\nresponse_mb = 1\n',
        "[limits]\nagent_depth = 2\nbody_mb = 1\n",
        '[users.granted]\nmcp = ["local"]\n',
        child("local", more='env = {GREETING = "hello"}\npass_env = ["SHOP_PASSWORD"]'),
        child("mortal"),
        child("growing"),
        child("shop", EXAMPLE),
        child("needy", more='env = {NEEDS = "needed"}\npass_env = ["SHOP_PASSWORD"]'),
        child("silent", more='env = {HANGS_WHILE = "hanging"}\nstart_timeout_s = 2'),
        '[mcp.absent]\ncommand = "./no-such-program"\n',
    ]
    home = tmp_path_factory.mktemp("tooled")
    (home / "hanging").touch()
    with Server(home, toml="".join(toml), env=model.env | {"SHOP_PASSWORD": "open-sesame"}) as server:
        yield server


@pytest.fixture
def step(tooled):
    """Step one call through a new agent. Returns the call's report, with the whole output as `step`."""

    def run(tools, name, arguments=None, client=tooled, **config):
        reply = {"toolCalls": [{"name": name, "arguments": arguments or {}}]}
        output = client.run("agent/step", agentId=client.agent(tools=tools, **config), assistant=reply)
        return output["calls"][0] | {"step": output}

    return run
