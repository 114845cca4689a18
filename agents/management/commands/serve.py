import errno
import ipaddress
import socket
from argparse import ArgumentParser
from typing import Any
from urllib.parse import urlencode, urlsplit

import uvicorn
from django.conf import settings
from django.db import connection
from django.http.request import split_domain_port

from agents import config
from agents.errors import Refused
from agents.management.base import VenueCommand
from agents.management.connections import allow_many_connections
from agents.runtime.address import announce
from agents.store import events, leases, users


class Command(VenueCommand):
    help = "Serve the pages, REST and MCP, and run jobs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--host", default="127.0.0.1", help="the address to listen on (default %(default)s)"
        )
        parser.add_argument("--port", type=int, default=8000, help="default %(default)s; 0 picks a free one")
        parser.add_argument(
            "--no-auth", action="store_true", help="treat every caller as the owner; loopback only"
        )
        parser.add_argument("--no-cycles", action="store_true", help="leave live cycles to `venue worker`")

    def handle(self, *args: Any, **options: Any) -> None:
        host, no_auth = options["host"], options["no_auth"]
        listener = _listen(host, options["port"])
        address, port = ipaddress.ip_address(listener.getsockname()[0]), listener.getsockname()[1]
        if no_auth and not address.is_loopback:
            raise Refused("--no-auth is only allowed on a loopback address such as 127.0.0.1")
        name = "localhost" if address.is_unspecified else f"[{host}]" if ":" in host else host
        settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, name, *config.settings().allowed_hosts]
        if public := config.settings().public_url:
            if no_auth:
                raise Refused("--no-auth is not allowed while venue.toml has a public_url")
            settings.ALLOWED_HOSTS.append(split_domain_port(urlsplit(public).netloc)[0])
        settings.VENUE_NO_AUTH = no_auth
        settings.VENUE_RUNS_CYCLES = not options["no_cycles"]
        allow_many_connections()
        leases.enlist(takes_cycles=settings.VENUE_RUNS_CYCLES)  # The first write: a full disk shows here.
        connection.close()  # This thread makes no more queries.
        announce(f"http://{name}:{port}")

        query = "" if no_auth else "?" + urlencode({"token": users.owner_token()})
        self.stdout.write(f"Venue is running. Open http://{name}:{port}/{query}")
        self.stdout.flush()
        # No access log: sign-in links and proxy URLs hold keys.
        server = uvicorn.Config(
            "venue.asgi:application",
            log_level="warning",
            access_log=False,
            ws="none",
            lifespan="on",  # Or a failure at start would leave it serving with nothing to run its jobs.
            timeout_graceful_shutdown=2,
        )
        try:
            _Server(server).run([listener])
        except KeyboardInterrupt:
            self.stdout.write("Stopped.")


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        events.announce(events.STOPPING)  # Or uvicorn would wait on every open page's stream.
        await super().shutdown(sockets)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise Refused(
                f"Port {port} is taken. Choose another with --port, or stop what is using it."
            ) from None
        raise Refused(f"Cannot listen on {host}:{port}: {error}. Check --host and --port.") from None
