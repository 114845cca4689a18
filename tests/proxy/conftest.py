from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.programs import Program
from tests.support.provider import Provider
from tests.support.server import Server

OPERATORS_KEY = "sk-operator-never-sent"


@pytest.fixture(scope="session")
def _upstream():
    with Provider() as provider:
        yield provider


@pytest.fixture
def provider(_upstream):
    _upstream.answer, _upstream.requests = lambda body: "ok", []
    return _upstream


@pytest.fixture(scope="session")
def proxy(tmp_path_factory, _upstream):
    env = _upstream.env | {"OPENAI_API_KEY": OPERATORS_KEY, "ANTHROPIC_API_KEY": OPERATORS_KEY}
    with Server(tmp_path_factory.mktemp("proxy"), env=env, toml="[limits]\nbody_mb = 2") as server:
        yield server
    assert "Traceback" not in server.log.read_text()


@pytest.fixture
def program(proxy, provider):
    return Program(proxy)


@pytest.fixture
def meanwhile():
    pool = ThreadPoolExecutor(32)
    yield pool.submit
    pool.shutdown(wait=False)
