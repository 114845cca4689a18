from django.apps import AppConfig


class AgentsConfig(AppConfig):
    name = "agents"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from agents import ops
        from agents.store import events  # noqa: F401 (it listens for changes to sessions)

        ops.load()
