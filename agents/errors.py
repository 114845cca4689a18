"""Failures that the user caused or can mend. Every door shows their message as it is."""

from typing import Any

INTERNAL_ERROR = "An internal error; the server's log has it"  # All that is shown of any other failure.


class Refused(Exception):
    """The request cannot be carried out. `field` names the input at fault, for forms."""

    status = 400

    def __init__(self, message: str, *, code: str | None = None, field: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.field = field


class Forbidden(Refused):
    status = 403


class NotFound(Refused):
    """A failed operation answers 400 all the same; only a route that names the thing answers 404."""


class Conflict(Refused):
    status = 409


class TooLarge(Refused):
    status = 413


class Busy(Refused):
    status = 429


class ModelFailed(Refused):
    """The model gave no usable reply."""

    reply: Any = None  # The one that it did give, whose tokens were spent all the same.


class ModelTimedOut(ModelFailed):
    """The model gave no reply in time. Unlike other model failures, this suspends no agent."""
