"""Install the wheel outside the checkout, and do the main job with `venue demo`: `make test-install`."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from agents import __version__
from tests.support import server

CHECKOUT = Path(__file__).parents[1]


def run(*command):
    subprocess.run([str(word) for word in command], check=True, cwd=CHECKOUT)


def install(folder):
    """With no constraints file, as a user would. Returns the `venue` program."""
    python = folder / "venv" / Path(sys.executable).parent.name / Path(sys.executable).name
    if shutil.which("uv"):
        run("uv", "build", "--quiet", "--wheel", "--out-dir", folder)
        run("uv", "venv", "--quiet", "--python", sys.executable, folder / "venv")
        run("uv", "pip", "install", "--quiet", "--python", python, *folder.glob("*.whl"))
    else:
        run(sys.executable, "-m", "venv", folder / "venv")
        run(python, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, CHECKOUT)
        run(python, "-m", "pip", "install", "--quiet", *folder.glob("*.whl"))
    return python.with_name("venue")


def do_the_main_job(venue):
    assert venue.cli("--version").stdout == f"venue {__version__}\n"
    tip = venue.run("agent/info", agentId="support")["state"]["tip"]
    ref = {"agentId": "support", "sessionId": tip["sessionId"]}

    pages = [venue.http.get(url).raise_for_status().text for url in ("/", venue.page_url(ref))]
    assert "Assistant reply" in pages[1]
    assets = set(re.findall(r'"(/static/[^"]+)"', "".join(pages)))
    assert assets
    assets |= {f"/{path.relative_to(CHECKOUT).as_posix()}" for path in (CHECKOUT / "static").rglob("*.*")}
    for asset in assets:
        venue.http.get(asset).raise_for_status()

    reply = {"toolCalls": [{"name": "covia_read", "arguments": {"path": "w/policy/refunds"}}]}
    step = venue.run("agent/step", **ref, at=tip["at"], assistant=reply, provider="anthropic")
    assert step["calls"][0]["result"]["exists"]
    assert step["next"]["request"]["messages"]
    assert venue.run("agent/query", **ref, message="Where is order 4417?")
    assert venue.run("agent/compact-session", **ref, summary="A refund was made.")["compacted"]
    assert "A refund was made." in str(venue.run("agent/context", **ref)["messages"])

    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    assert "agent_step" in venue.post("/mcp", listing, headers={"Content-Type": "application/json"}).text


def import_everything(python, home):
    """Heavy libraries are imported on first use, so a missing one would not show at start."""
    script = (
        "import django, importlib, pkgutil, agents; django.setup()\n"
        "for m in pkgutil.walk_packages(agents.__path__, 'agents.'): importlib.import_module(m.name)\n"
        "import anthropic, dbos, openai, psycopg"
    )
    env = server.environment(home, DJANGO_SETTINGS_MODULE="venue.settings")
    subprocess.run([python, "-c", script], env=env, cwd=home, check=True)


def main():
    with tempfile.TemporaryDirectory(prefix="venue-install-") as scratch:
        program = install(Path(scratch))
        server.VENUE = str(program)
        (home := Path(scratch) / "home").mkdir()
        with server.Server(home, command="demo") as venue:
            do_the_main_job(venue)
        import_everything(program.with_name("python"), home)
    print("The installed wheel does the main job.")


if __name__ == "__main__":
    main()
