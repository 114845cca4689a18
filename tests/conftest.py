import pytest
from hypothesis import settings

from agents.models import User
from agents.store import agents
from tests.support.server import Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def venue(tmp_path_factory):
    """One server for all tests that need nothing special. Each makes its own agents."""
    with Server(tmp_path_factory.mktemp("home")) as server:
        yield server


@pytest.fixture
def agent(db):
    """An agent in this process's own database, for tests of the store."""
    User.objects.get_or_create(name="owner")
    return agents.create("owner", "bob", {})
