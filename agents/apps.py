from django.apps import AppConfig


class AgentsConfig(AppConfig):
    name = "agents"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from agents import demo, ops  # noqa: F401 (the demo declares its models)
        from agents.store import events, search, sent  # noqa: F401 (they listen for changes to sessions)
        from agents.store.imports import bundles  # noqa: F401

        ops.load()
