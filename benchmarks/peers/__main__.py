"""Install the peers, then time every tool in a network namespace that holds only loopback (Linux)."""

import argparse
import importlib
import os
import signal
import sys

from playwright.sync_api import sync_playwright

from benchmarks.peers import install, report
from tests.support import chromium

TOOLS = ["venue", *install.REQUIREMENTS]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.peers")
    parser.add_argument("tools", nargs="*", help=f"of {', '.join(TOOLS)}; all by default")
    parser.add_argument("--chart", metavar="FILE", help="also draw the results as SVG")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    tools = options.tools or TOOLS
    if not options.isolated:
        install.ensure(tools)
        again = [sys.executable, "-m", "benchmarks.peers", "--isolated", *sys.argv[1:]]
        script = 'ip link set lo up && exec "$@"'
        os.execvp("unshare", ["unshare", "--net", "--map-root-user", "sh", "-c", script, "sh", *again])

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the peers are stopped too.
    results: report.Results = {}
    with sync_playwright() as playwright:
        browser = chromium.launch(playwright)
        for tool in tools:
            module = importlib.import_module(f"benchmarks.peers.{tool}")
            print(module.NAME, file=sys.stderr)
            for row in module.run(browser):
                print(row, file=sys.stderr, flush=True)
                results.setdefault((row.job, row.size, row.unit), {})[module.NAME] = row.value
    print(report.table(results))
    if options.chart:
        report.draw(results, options.chart)


main()
