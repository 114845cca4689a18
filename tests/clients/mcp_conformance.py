"""The MCP project's conformance scenarios, on both endpoints. `make test-mcp` runs it; it needs Node 22."""

import subprocess

import pytest

from tests.support.server import Server

RELEASE, NEXT = "@modelcontextprotocol/conformance@0.1.16", "@modelcontextprotocol/conformance@0.2.0-alpha.12"
SCENARIOS = {
    "server-initialize": [RELEASE],
    "ping": [RELEASE],
    "tools-list": [RELEASE],
    "dns-rebinding-protection": [RELEASE],
    "http-header-validation": [NEXT, "--spec-version", "2026-07-28"],
}


@pytest.fixture(scope="module")
def venue(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("home"), "--no-auth") as server:
        yield server


@pytest.mark.parametrize("path", ["/mcp", "/mcp/debug"])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_scenario_passes(venue, tmp_path, path, scenario):
    package, *flags = SCENARIOS[scenario]
    argv = ["npx", "--yes", package, "server", "--url", venue.url + path, "--scenario", scenario, *flags]
    run = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert (run.returncode, " 0 failed" in run.stdout) == (0, True), run.stdout + run.stderr
