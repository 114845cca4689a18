"""Users and their tokens."""

import hashlib
import os
import secrets
from contextlib import suppress
from functools import cache

from agents import config
from agents.models import User


@cache
def owner_token() -> str:
    """Kept readable in the home folder, so that each start can print a sign-in link."""
    if token := os.environ.get("VENUE_TOKEN"):
        return token
    path = config.home() / "token"
    with (
        suppress(FileExistsError),
        open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file,
    ):
        file.write(secrets.token_urlsafe(24))
    return path.read_text().strip()


def digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def is_owner_token(token: str) -> bool:
    return bool(token) and secrets.compare_digest(digest(token), digest(owner_token()))


def name_for(token: str) -> str | None:
    return User.objects.filter(token_hash=digest(token)).values_list("name", flat=True).first()
