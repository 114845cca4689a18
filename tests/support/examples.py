"""The programs in examples/, each in an environment of its own outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs

FOLDER = Path(__file__).parents[2] / "examples"
NAMES = ("langgraph", "pydantic_ai", "openai_agents")


def environment(name):
    """That example's Python. It is installed on first use, under VENUE_EXAMPLES or the user's cache."""
    root = Path(os.environ.get("VENUE_EXAMPLES") or platformdirs.user_cache_path("venue") / "examples") / name
    python, wanted = root / "bin" / "python", FOLDER / name / "requirements.txt"
    installed = root / wanted.name
    if not installed.exists() or installed.read_text() != wanted.read_text():
        if not python.exists():
            subprocess.run([sys.executable, "-m", "venv", root], check=True)
        pip = (
            ["uv", "pip", "install", "--python", python]
            if shutil.which("uv")
            else [python, "-m", "pip", "install"]
        )
        subprocess.run([*pip, "--quiet", "--requirement", wanted], check=True)
        shutil.copy(wanted, installed)
    return str(python)
