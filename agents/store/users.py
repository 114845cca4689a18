"""Users and their tokens."""

import hashlib
import os
import re
import secrets
from functools import cache

from agents import config
from agents.errors import NotFound, Refused
from agents.models import User
from agents.models.agents import OPERATOR
from agents.models.proxy import ProxyKey

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")  # It is part of a DID, and a bare key in venue.toml.


@cache
def owner_token() -> str:
    """Kept readable in the home folder, so that each start can print a sign-in link."""
    if token := os.environ.get("VENUE_TOKEN", "").strip():
        return token
    path = config.home() / "token"
    # Appending lets two first starts agree on the first line, and mends a file that a full disk left empty.
    with open(path, "a+", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        if not path.read_text().strip():
            file.write(_new_token() + "\n")
    return path.read_text().split()[0]


def add(name: str) -> str:
    """Returns the user's token, of which only a hash is kept. A revoked user gets their agents back."""
    if not _NAME.fullmatch(name):
        raise Refused("A user's name is up to 64 lower-case letters, digits, - and _", field="name")
    _refuse_operator(name)
    token = _new_token()
    User.objects.get_or_create(name=name)
    if not User.objects.filter(name=name, token_hash=None).update(token_hash=digest(token)):
        raise Refused(f"User {name} already exists. For a new token, first run: venue user revoke {name}")
    return token


def revoke(name: str) -> None:
    _refuse_operator(name)
    if not (_NAME.fullmatch(name) and User.objects.filter(name=name).update(token_hash=None)):
        raise NotFound(f"User {name} not found", field="name")
    ProxyKey.objects.filter(agent__owner=name).update(digest=None)


def _refuse_operator(name: str) -> None:
    if name == OPERATOR:
        where = f"set VENUE_TOKEN or delete {config.home() / 'token'}"
        raise Refused(f"{name} is the operator. To change that token, {where}, then restart Venue.")


def _new_token() -> str:
    return "venue_" + secrets.token_urlsafe(24)


def digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def is_owner_token(token: str) -> bool:
    return bool(token) and secrets.compare_digest(digest(token), digest(owner_token()))


def name_for(token: str) -> str | None:
    return User.objects.filter(token_hash=digest(token)).values_list("name", flat=True).first()
