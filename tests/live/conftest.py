import pytest

from tests.live.stage import Models
from tests.support.server import Server


@pytest.fixture(scope="session")
def models():
    with Models() as stub:
        yield stub


@pytest.fixture(scope="session")
def live(models, tmp_path_factory):
    """A server whose three built-in providers, and one named `local`, are the stub."""
    toml = f"""
        providers.local = {{url = "{models.url}/v1", model = "house"}}
        users.trusted.providers = ["local"]
    """
    with Server(tmp_path_factory.mktemp("live"), toml=toml, env=models.env) as server:
        yield server


@pytest.fixture
def cast(live, models):
    """`cast(*replies, **config)` makes an agent whose model gives those replies, and then "ok"."""
    return lambda *replies, **config: models.cast(live, *replies, **config)
