"""Making the home folder and bringing its database up to date."""

from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from agents import config
from agents.errors import Refused
from agents.models import User
from agents.models.agents import OPERATOR


def prepare() -> None:
    try:
        config.home().mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        remedy = "Set VENUE_HOME to a folder that you can write to."
        raise Refused(f"Cannot use {config.home()}: {error.strerror}. {remedy}") from None
    executor = MigrationExecutor(connection)
    targets = executor.loader.graph.leaf_nodes()
    if executor.migration_plan(targets):
        executor.migrate(targets)
    User.objects.get_or_create(name=OPERATOR)
