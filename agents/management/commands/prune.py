import re
from argparse import ArgumentParser
from typing import Any

from django.db.models import Count, Sum

from agents.errors import Refused
from agents.harness.world import now_ms
from agents.jsontext import harmless
from agents.management.base import VenueCommand
from agents.models.agents import OPERATOR
from agents.store import agents
from agents.store.retention import Stale

_DAY_MS = 86_400_000


class Command(VenueCommand):
    help = "Show the old sessions and jobs that --delete would delete. Without it, nothing is deleted."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--older-than", required=True, metavar="DAYS", help="days since their last use")
        parser.add_argument("--agent", help="only this agent's: NAME, or OWNER_DID/g/NAME for another user's")
        parser.add_argument("--list", action="store_true", help="also show each session")
        parser.add_argument("--delete", action="store_true", help="delete them, for good")

    def handle(self, *args: Any, **options: Any) -> None:
        if not (days := re.fullmatch(r"([0-9]{1,5})d?", options["older_than"])):
            raise Refused("--older-than takes a whole number of days, such as 90")
        agent = None
        if options["agent"] is not None:
            agent = agents.find(*agents.read_reference(options["agent"], OPERATOR, "--agent"))
            if agent is None:
                raise Refused(f"Agent {options['agent']} not found")
        stale = Stale(now_ms() - int(days[1]) * _DAY_MS, agent)
        self._show(stale, options["list"])
        if options["delete"]:
            self.stdout.write("Deleted {:,} session(s) and {:,} job(s).".format(*stale.delete()))
        else:
            self.stdout.write(
                f"Would delete {stale.sessions().count():,} session(s) and {stale.jobs().count():,} job(s)."
                " Nothing was deleted: add --delete to do it."
            )

    def _show(self, stale: Stale, each: bool) -> None:
        whose = ("agent__owner", "agent__name", "agent")
        totals = stale.sessions().values_list(*whose).annotate(Count("pk"), Sum("size")).order_by(*whose)
        for owner, name, agent, sessions, turns in totals:
            self.stdout.write(harmless(f"{owner}/{name}: {sessions:,} session(s), {turns:,} turn(s)"))
            if each:
                listed = stale.sessions().filter(agent=agent).order_by("updated")
                for sid, size, updated in listed.values_list("sid", "size", "updated").iterator():
                    self.stdout.write(
                        f"  {sid}  {size:,} turn(s), {(now_ms() - updated) // _DAY_MS} day(s) old"
                    )
