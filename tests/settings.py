"""Settings for tests that use the store in this process. They get a scratch home."""

import atexit
import os
import shutil
import tempfile

os.environ["VENUE_HOME"] = tempfile.mkdtemp(prefix="venue-test-")
atexit.register(shutil.rmtree, os.environ["VENUE_HOME"], ignore_errors=True)

from tests.support.postgres import CLUSTER

# Never the database that this shell may name: it could be someone's real one.
os.environ["VENUE_DATABASE_URL"] = f"{CLUSTER}/venue_{os.getpid()}" if CLUSTER else ""

from venue.settings import *  # noqa: F403
from venue.settings import DATABASES

# A file, because the store's threads cannot share a database in memory.
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["TEST"] = {"NAME": str(DATABASES["default"]["NAME"])}
