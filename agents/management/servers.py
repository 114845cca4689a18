"""Finding the server that runs on this home, or starting one that outlives the command."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from agents import config, jsontext
from agents.errors import Refused
from agents.runtime import address
from agents.runtime.recording.connecting import PING

_START_S = 60


def answers(url: str, key: str, run: str, timeout: float = 5) -> bool:
    """Only a server on this home knows the key's run. Another program may have taken its port since."""
    with suppress(OSError, HTTPException, ValueError):
        link = HTTPConnection(urlsplit(url).netloc, timeout=timeout)
        try:
            link.request("GET", f"/proxy/{key}/{PING}")
            return link.getresponse().read(200) == jsontext.encode(run)
        finally:
            link.close()
    return False


def find(key: str, run: str) -> str | None:
    url = address.local()
    return url if url and answers(url, key, run, _START_S) else None


def start(key: str, run: str, port: int | None) -> tuple[str, int]:
    """Its URL and its process id. Without a port, the usual one if that is free."""
    log = config.home() / "server.log"
    for wanted in (address.USUAL_PORT, 0) if port is None else (port,):
        with open(log, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as output:
            # -P: a folder named `agents` where the user works must not stand in for Venue's.
            command = [sys.executable, "-P", "-c", "from venue.cli import main; main()", "serve", "--port"]
            server = subprocess.Popen(
                [*command, str(wanted)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        deadline = time.monotonic() + _START_S
        while server.poll() is None and time.monotonic() < deadline:
            if log.stat().st_size and (url := find(key, run)):
                return url, server.pid
            time.sleep(0.05)
        server.kill()
    raise Refused(f"The server did not start: {log.read_text(errors='replace').strip()[-500:]}")
