"""The `venue` command."""

import gc
import io
import os
import sys
from importlib import metadata

_CLASH = (
    "venue: openai-agents is installed in the same environment. It and Venue both install a package named"
    " `agents`, and each breaks the other. Run `pip uninstall venue` and then `pip install --force-reinstall"
    " --no-deps openai-agents` here, and give Venue an environment of its own with `uv tool install` or `pipx"
    " install`. Your agent needs no import from Venue."
)
_FIRST = ("demo", "serve", "import", "record", "call", "verify", "export")  # What a new user needs.


def main() -> None:
    if next(iter(metadata.distributions(name="openai-agents")), None):
        raise SystemExit(_CLASH)
    os.environ["DJANGO_SETTINGS_MODULE"] = "venue.settings"
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe on Windows, or in cron, is not UTF-8 by default.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        _run(sys.argv[1:])
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    except BrokenPipeError:  # As with `venue export ... | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise SystemExit(1) from None


def _run(words: list[str]) -> None:
    from agents import __version__

    if words in (["--version"], ["version"]):
        print(f"venue {__version__}")
        return

    gc.disable()  # Importing makes no garbage.
    import django
    from django.core.management import execute_from_command_line, get_commands

    django.setup()
    gc.freeze()  # What is loaded stays, so no collection need walk it, not even the one at exit.
    gc.enable()
    # Reading a log makes millions of objects and few cycles: the default spends a sixth of it collecting.
    gc.set_threshold(20_000)
    # A request waits this long for a thread that is busy importing, at every row that it reads.
    sys.setswitchinterval(0.0005)
    own = sorted(name for name, app in get_commands().items() if app == "agents")
    if words in ([], ["help"], ["--help"], ["-h"]):
        print(_usage([name for name in _FIRST if name in own] + [name for name in own if name not in _FIRST]))
    elif words[0] == "help" or words[0] in get_commands():  # Django's own stay, unlisted, for developers.
        execute_from_command_line(["venue", *words])
    else:
        from difflib import get_close_matches

        guess = "".join(f" Did you mean {name}?" for name in get_close_matches(words[0], own, 1))
        raise SystemExit(f"venue: {words[0]} is not a command.{guess} See venue --help.")


def _usage(names: list[str]) -> str:
    from django.core.management import load_command_class

    from agents.config import home

    summaries = (load_command_class("agents", name).help.split(". ")[0].rstrip(".") for name in names)
    commands = "\n".join(f"  {name:<9} {summary}" for name, summary in zip(names, summaries, strict=True))
    return (
        "Venue, a debugger for LLM agents. New here? Run: venue demo\n\n"
        f"Usage: venue COMMAND [OPTIONS]\n\n{commands}\n\n"
        "venue COMMAND --help describes a command, and venue --version prints the version.\n"
        f"Data and venue.toml are in {home()} (VENUE_HOME)."
    )
