"""What happens before any command does its work."""

import socket
import sqlite3
import subprocess
from contextlib import closing

import pytest

from agents import __version__
from tests.support.server import VENUE, Server, cli, environment


def one_line(done):
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
    return done.stderr


def start_together(env):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    started = [subprocess.Popen([VENUE, "user", "add", name], env=env, **pipes) for name in ("a", "b")]
    outputs = [process.communicate(timeout=120)[0] for process in started]
    assert [process.returncode for process in started] == [0, 0], outputs
    return "".join(outputs)


def migrations(path):
    with closing(sqlite3.connect(path)) as database:
        return [name for (name,) in database.execute("SELECT name FROM django_migrations")]


def test_help_lists_venues_commands_alone(tmp_path):
    env = environment(tmp_path / "unmade", VENUE_DATABASE_URL="")
    listed = [line.split()[0] for line in cli(env).stdout.splitlines() if line.startswith("  ")]
    assert listed[:2] == ["demo", "serve"]
    assert {"backup", "user", "prune"} < set(listed)
    assert not {"runserver", "flush", "migrate"} & set(listed)
    assert cli(env, "--version").stdout == f"venue {__version__}\n"
    assert "Did you mean serve?" in one_line(cli(env, "sevre"))
    assert not (tmp_path / "unmade").exists()


def test_the_clash_with_openai_agents_is_explained(tmp_path):
    (tmp_path / "openai_agents-1.0.dist-info").mkdir()
    (tmp_path / "agents").mkdir()
    (tmp_path / "agents" / "__init__.py").touch()
    env = environment(tmp_path, PYTHONPATH=str(tmp_path), VENUE_DATABASE_URL="")
    assert "uv tool install" in one_line(cli(env, "demo"))


def test_a_taken_port_has_a_remedy(venue):
    assert "--port" in one_line(venue.cli("serve", "--port", str(venue.port)))


def test_an_unusable_home_has_a_remedy(tmp_path):
    (tmp_path / "file").touch()
    assert "Set VENUE_HOME" in one_line(cli(environment(tmp_path / "file" / "home"), "user", "list"))


def test_two_first_starts_at_once_both_succeed(tmp_path):
    assert "Upgrading" not in start_together(environment(tmp_path / "home"))
    assert (tmp_path / "home").stat().st_mode & 0o077 == 0


@pytest.mark.slow
def test_an_older_database_is_backed_up_and_migrated_once_and_a_newer_one_is_left_alone(tmp_path):
    env, database = environment(tmp_path, VENUE_DATABASE_URL=""), tmp_path / "venue.sqlite3"
    cli(env, "migrate", "agents", "0001", "--skip-checks", check=True)
    assert start_together(env).count("Upgrading the database") == 1
    (backup,) = (tmp_path / "backups").iterdir()
    assert migrations(backup) == ["0001_initial"] != migrations(database)

    imports = cli(env | {"PYTHONPROFILEIMPORTTIME": "1"}, "user", "list").stderr
    assert "agents.store.schema" in imports
    assert not [
        name for name in ("migrations.executor", " mcp\n", " psycopg\n", " httpx2\n") if name in imports
    ]

    with closing(sqlite3.connect(database)) as newer, newer:
        newer.execute(
            "INSERT INTO django_migrations (app, name, applied) VALUES ('agents', '9999_later', '')"
        )
    before = database.read_bytes()
    assert "newer Venue" in one_line(cli(env, "serve", "--port", "0"))
    assert database.read_bytes() == before


def test_a_damaged_database_is_named(tmp_path):
    (tmp_path / "venue.sqlite3").write_text("not a database, " * 100)
    assert "venue restore" in one_line(cli(environment(tmp_path, VENUE_DATABASE_URL=""), "user", "list"))


@pytest.mark.parametrize(
    "url", ["mysql://u:planted@/db", "postgresql://u:pl@planted@/db", "postgresql://u:planted%zz@/db"]
)
def test_a_malformed_database_url_is_named_without_its_password(tmp_path, url):
    message = one_line(cli(environment(tmp_path, VENUE_DATABASE_URL=url), "user", "list"))
    assert ("VENUE_DATABASE_URL must be" in message, "planted" in message) == (True, False)


def test_an_unreachable_postgres_is_named_without_its_password(tmp_path):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"postgresql://u:planted@127.0.0.1:{unheard.getsockname()[1]}/db"
        message = one_line(cli(environment(tmp_path, VENUE_DATABASE_URL=url), "user", "list"))
    assert ("Cannot reach PostgreSQL" in message, "planted" in message) == (True, False)


@pytest.mark.slow
def test_a_public_url_is_allowed_and_used_in_proxy_urls(tmp_path):
    with Server(tmp_path, toml='public_url = "https://venue.example/"') as venue:
        behind = {"Host": "venue.example", "X-Forwarded-Proto": "https"}
        assert "Secure" in venue.http.get(f"/?token={venue.token}", headers=behind).headers["Set-Cookie"]
        urls = venue.run("proxy/connect", agentId="recorded")["env"]
        assert urls["OPENAI_BASE_URL"].startswith("https://venue.example/proxy/")
        assert "public_url" in one_line(venue.cli("serve", "--port", "0", "--no-auth"))


def test_output_is_utf8_whatever_the_locale(venue):
    env = venue.env | {"PYTHONIOENCODING": "cp1252"}
    assert cli(env, "call", "test_echo", '"\\ud83d\\udc4d"', encoding="utf-8").stdout == '"👍"\n'
