"""Each peer gets an environment of its own, outside the checkout."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

import platformdirs

REQUIREMENTS = {
    "adk": ["google-adk==2.17.1"],
    "langgraph": ["langgraph==1.3.6", "langgraph-cli[inmem]==0.4.40"],
    "phoenix": ["arize-phoenix==20.26.1", "opentelemetry-sdk==1.45.0"],
    "litellm": ["litellm[proxy]==1.108.36"],
}
ROOT = Path(os.environ.get("VENUE_PEERS") or platformdirs.user_cache_dir("venue-peers"))


def program(peer: str) -> str:
    return str(ROOT / peer / "bin" / peer)


def ensure(tools: Iterable[str]) -> None:
    for peer in tools:
        if peer in REQUIREMENTS and not Path(program(peer)).exists():
            print(f"Installing {peer} in {ROOT}", file=sys.stderr)
            python = ROOT / peer / "bin" / "python"
            subprocess.run([sys.executable, "-m", "venv", ROOT / peer], check=True)
            with_uv = ["uv", "pip", "install", "--compile-bytecode", "--python", python]
            installer = with_uv if shutil.which("uv") else [python, "-m", "pip", "install"]
            subprocess.run([*installer, "--quiet", *REQUIREMENTS[peer]], check=True)
