"""Install outside the checkout, and do the main job with `venue demo`: `make test-install`.

The ways that use a git URL install the last commit."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from agents import __version__
from tests.support import server

CHECKOUT = Path(__file__).parents[1]
GIT_URL = f"git+{CHECKOUT.as_uri()}"


def run(*command, **env):
    subprocess.run(command, check=True, cwd=tempfile.gettempdir(), env=os.environ | env)


def python_in(venv):
    return venv / Path(sys.executable).parent.name / Path(sys.executable).name


def pip(folder, *args):
    """In a new environment. uv does the same job sooner, where there is one."""
    run(sys.executable, "-m", "venv", folder / "venv")
    python = python_in(folder / "venv")
    tool = ["uv", "pip"] if shutil.which("uv") else [python, "-m", "pip"]
    run(*tool, "install", "--quiet", *(["--python", python] if tool[0] == "uv" else []), *args)
    return python


def wheel(folder):
    builder = pip(folder, "pip")
    run(builder, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, CHECKOUT)
    return pip(folder, *folder.glob("*.whl"))


def pip_from_git(folder):
    run(sys.executable, "-m", "venv", folder / "venv")
    run(python_in(folder / "venv"), "-m", "pip", "install", "--quiet", GIT_URL)
    return python_in(folder / "venv")


def uv_tool_from_git(folder):
    places = {"UV_TOOL_DIR": folder / "tools", "UV_TOOL_BIN_DIR": folder / "bin"}
    uv = shutil.which("uv") or pip(folder, "uv").with_name("uv")
    run(uv, "tool", "install", "--quiet", "--python", sys.executable, GIT_URL, **places)
    return python_in(folder / "tools" / "venue")


def pipx_from_git(folder):
    places = {"PIPX_HOME": folder / "pipx", "PIPX_BIN_DIR": folder / "bin", "PIPX_MAN_DIR": folder / "man"}
    run(pip(folder, "pipx"), "-m", "pipx", "install", "--quiet", GIT_URL, **places)
    return python_in(folder / "pipx" / "venvs" / "venue")


# Each installs with no constraints file, as a user would, and returns the Python that has Venue.
WAYS = {"wheel": wheel, "uv": uv_tool_from_git, "pipx": pipx_from_git, "pip": pip_from_git}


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


def check(way):
    with tempfile.TemporaryDirectory(prefix="venue-install-") as scratch:
        python = WAYS[way](Path(scratch))
        server.VENUE = str(python.with_name("venue"))
        (home := Path(scratch) / "home").mkdir()
        with server.Server(home, command="demo") as venue:
            do_the_main_job(venue)
        import_everything(python, home)
    print(f"{way}: the installed Venue does the main job.", flush=True)


if __name__ == "__main__":
    for way in sys.argv[1:] or WAYS:
        check(way)
