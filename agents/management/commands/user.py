from argparse import ArgumentParser
from typing import Any

from django.db.models import Count

from agents import jsontext
from agents.management.base import VenueCommand
from agents.models import User
from agents.models.agents import OPERATOR, user_did
from agents.store import users


class Command(VenueCommand):
    help = "Add, list or revoke the users who share this Venue."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("add", help="add a user and print their token, once").add_argument("name")
        actions.add_parser("list", help="list the users")
        actions.add_parser("revoke", help="end a user's token, keeping their agents").add_argument("name")

    def handle(self, *args: Any, **options: Any) -> None:
        name = options.get("name", "")
        shown: Any
        if options["action"] == "add":
            shown = {"did": user_did(name), "token": users.add(name)}
        elif options["action"] == "revoke":
            users.revoke(name)
            shown = {"did": user_did(name), "revoked": True}
        else:
            shown = [
                {
                    "name": user.name,
                    "did": user_did(user.name),
                    "created": user.created,
                    "agents": user.agents,
                    "revoked": user.token_hash is None and user.name != OPERATOR,
                }
                for user in User.objects.annotate(agents=Count("agent")).order_by("created", "name")
            ]
        self.stdout.write(jsontext.pretty(shown))
