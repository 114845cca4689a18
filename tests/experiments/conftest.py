import pytest

from tests.support.provider import Provider
from tests.support.server import Server


@pytest.fixture(scope="package")
def _lab(tmp_path_factory):
    with Provider() as provider, Server(tmp_path_factory.mktemp("lab"), env=provider.env) as server:
        server.provider = provider
        yield server


@pytest.fixture
def lab(_lab):
    """A server whose providers are one stub, `lab.provider`."""
    _lab.provider.requests.clear()
    return _lab
