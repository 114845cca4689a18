"""Django's settings. What an operator may change is in agents.config."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

from agents.config import home

# A wheel holds the templates and static files inside this package; a checkout, beside it.
_PACKAGE = Path(__file__).parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

DEBUG = False
SECRET_KEY = secrets.token_urlsafe(50)  # Django wants one, but Venue signs nothing.
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
VENUE_NO_AUTH = False
VENUE_RUNS_CYCLES = True

INSTALLED_APPS = ["agents", "ninja"]
MIDDLEWARE: list[str] = []  # venue.guard stands before Django, and does the work of these three:
SILENCED_SYSTEM_CHECKS = [
    "security.W001",  # SecurityMiddleware. The guard sets its headers, and TLS is the reverse proxy's.
    "security.W002",  # X-Frame-Options. The guard's CSP has frame-ancestors 'none'.
    "security.W003",  # CSRF tokens. The guard takes a cookie for a change only with Venue's own Origin.
]
ROOT_URLCONF = "venue.urls"
USE_I18N = False
TIME_ZONE = None
DATA_UPLOAD_MAX_MEMORY_SIZE = None  # venue.asgi refuses a large body before Django has read it.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000

DATABASES: dict[str, dict[str, Any]] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": home() / "venue.sqlite3",
        "OPTIONS": {
            # A deferred transaction that later writes fails at once if another got there first; an
            # immediate one waits its turn.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
        },
    }
}


def _postgres(url: str) -> dict[str, Any]:
    import psycopg

    options: dict[str, Any] = {}
    with suppress(psycopg.Error):  # Its message would repeat the password.
        options = psycopg.conninfo.conninfo_to_dict(url)
    # An unescaped @ or / in the password would put the rest of it in the host or port, which errors show.
    misread = "@" in options.get("host", "") + options.get("dbname", "")
    if misread or "dbname" not in options or not url.startswith(("postgresql://", "postgres://")):
        raise SystemExit(
            "venue: VENUE_DATABASE_URL must be postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any"
            " @, / or % in the password written as %40, %2F or %25. Leave it unset to use SQLite."
        )
    return {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": options.pop("dbname"),
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {
            "application_name": "venue",
            "connect_timeout": 10,
            **options,
            # A short reconnect_timeout, or the pool's growing pauses would outlast the outage itself.
            "pool": {"min_size": 2, "max_size": 20, "timeout": 10, "reconnect_timeout": 3},
        },
    }


if _url := os.environ.get("VENUE_DATABASE_URL", "").strip():
    DATABASES["default"] = _postgres(_url)

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": ["django.template.context_processors.request"],
            "builtins": ["agents.web.kit.tags", "django.templatetags.static"],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}, "django.security": {"level": "CRITICAL"}},
}
