"""Column types that every family of tables shares."""

import secrets
from typing import TYPE_CHECKING, Any

from django.db import models

from agents import jsontext

if TYPE_CHECKING:
    _Field = models.Field[Any, Any]
    _TextField = models.TextField[Any, Any]
else:
    _Field = models.Field
    _TextField = models.TextField


class Label(_TextField):
    """Text from outside that is only shown or looked up. Lone surrogates and NUL become U+FFFD."""

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else jsontext.printable(value)


class JsonText(_Field):
    """JSON kept as text. Django's JSONField is jsonb on PostgreSQL, which reorders keys and refuses NUL."""

    def get_internal_type(self) -> str:
        return "TextField"

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else jsontext.dumps(value)

    def from_db_value(self, value: str | None, *_: object) -> Any:
        return None if value is None else jsontext.loads(value)


def new_id() -> str:
    return secrets.token_hex(16)
