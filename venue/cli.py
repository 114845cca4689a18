"""The `venue` command."""

import os
import sys


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "venue.settings"
    from django.core.management import execute_from_command_line

    execute_from_command_line(["venue", *sys.argv[1:]])
