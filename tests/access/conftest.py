import sys
from contextlib import suppress

import pytest

from agents import jsontext
from tests.support import tool_server
from tests.support.provider import Provider
from tests.support.server import Server

GATEWAY_KEY, SHOP_PASSWORD = "gateway-0123456789abcdef", "shop-0123456789abcdef"
TOML = """
[providers.gateway]
url = "{url}/{gateway_key}/v1"
model = "m"
[mcp.shop]
command = {python}
args = [{script}]
pass_env = ["SHOP_PASSWORD"]
[users.granted]
providers = ["openai"]
mcp = ["shop"]
[limits]
body_mb = 2
import_mb = 4
concurrent_jobs = 20
"""


@pytest.fixture(scope="session")
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture(scope="session")
def team(tmp_path_factory, provider):
    """A server with 1 GB of memory, whose every provider is the stub and whose home holds nothing else."""
    paths = {"python": jsontext.dumps(sys.executable), "script": jsontext.dumps(tool_server.__file__)}
    toml = TOML.format(url=provider.url, gateway_key=GATEWAY_KEY, **paths)
    env = provider.env | {"SHOP_PASSWORD": SHOP_PASSWORD}
    with Server(tmp_path_factory.mktemp("team"), toml=toml, env=env) as server:
        with suppress(ImportError):  # Only Linux has it.
            from resource import RLIMIT_DATA, prlimit

            prlimit(server.process.pid, RLIMIT_DATA, (2**30, 2**30))
        yield server
    assert "Traceback" not in server.log.read_text()


@pytest.fixture(scope="session")
def ana(team):
    """A user with no grants."""
    return team.user("ana")


@pytest.fixture(scope="session")
def granted(team):
    return team.user("granted")
