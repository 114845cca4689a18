"""The trigram index behind agents.store.search. No model describes it: each database has its own kind."""

from typing import Any

from django.db import migrations

_CREATE = {
    "sqlite": [
        # Each row names an FTS5 table, made when it is needed. A stale one still holds deleted text.
        "CREATE TABLE search_parts (first INTEGER PRIMARY KEY, last INTEGER, size INTEGER, stale INTEGER)",
    ],
    "postgresql": [
        "CREATE EXTENSION IF NOT EXISTS pg_trgm",
        "CREATE TABLE search (rowid bigint PRIMARY KEY, text text NOT NULL)",
        "CREATE INDEX search_trigrams ON search USING gin (text gin_trgm_ops)",
    ],
}


def create(apps: Any, editor: Any) -> None:
    for statement in _CREATE[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("agents", "0001_initial")]
    operations = [migrations.RunPython(create)]
