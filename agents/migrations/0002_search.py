"""The trigram index behind agents.store.search. No model describes it: each database has its own kind."""

from typing import Any

from django.db import migrations

_CREATE = {
    "sqlite": [
        # No copy of the text and no positions: a quarter of the size, and hits are checked anyway.
        "CREATE VIRTUAL TABLE search USING fts5("
        "text, content='', columnsize=0, detail=none, tokenize='trigram case_sensitive 1')",
        # Merging more segments at once rewrites each less often, which speeds a large import.
        "INSERT INTO search (search, rank) VALUES ('automerge', 8), ('crisismerge', 32)",
        # Room for a whole batch of an import, which is then written as one segment.
        "INSERT INTO search (search, rank) VALUES ('hashsize', 8388608)",
        "CREATE VIRTUAL TABLE search_trigrams USING fts5vocab(search, instance)",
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
