"""A throwaway server from the system's PostgreSQL. As a program, it runs a command with one."""

import hashlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex

CLUSTER = os.environ.get("VENUE_TEST_POSTGRES")  # Its URL, without a database.


def programs():
    """The folder that holds initdb, if any does. Debian keeps it off PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    found = shutil.which("initdb") or (debian and debian[-1])
    return Path(found).resolve().parent if found else None


@contextmanager
def throwaway():
    folder, password = Path(tempfile.mkdtemp(prefix="venue-postgres-")), token_hex(12)
    user = (
        "nobody" if os.name == "posix" and os.geteuid() == 0 else None
    )  # PostgreSQL refuses to run as root.
    (folder / "password").write_text(password)
    if user:
        shutil.chown(folder, user)
        shutil.chown(folder / "password", user)

    def run(program, *args):
        command = [programs() / program, "--pgdata", folder / "data", *args]
        subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    try:
        access = ["--username=venue", "--pwfile=password", "--auth=scram-sha-256"]
        run("initdb", *access, "--encoding=UTF8", "--no-sync")
        with (folder / "data" / "postgresql.conf").open("a") as conf:
            conf.write(f"port={port}\nlisten_addresses='127.0.0.1'\nunix_socket_directories=''\n")
            conf.write("fsync=off\nmax_connections=400\n")
        run("pg_ctl", "start", "--wait", "--log=log")
        try:
            yield f"postgresql://venue:{password}@127.0.0.1:{port}"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")
    finally:
        shutil.rmtree(folder)


def database_for(home, cluster=CLUSTER):
    """The URL of that home's database, which is made on first use."""
    import psycopg

    name = "home_" + hashlib.sha256(str(home).encode()).hexdigest()[:16]
    with (
        psycopg.connect(f"{cluster}/postgres", autocommit=True) as admin,
        suppress(psycopg.errors.DuplicateDatabase),
    ):
        admin.execute(f"CREATE DATABASE {name}")
    return f"{cluster}/{name}"


if __name__ == "__main__":
    if not programs():
        sys.exit(
            "PostgreSQL's initdb was not found. Install it, for example with: apt-get install postgresql"
        )
    with throwaway() as url:
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | {"VENUE_TEST_POSTGRES": url}).returncode)
