"""A page of a long list, for templates/pager.html."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest

from agents.web.kit import fields

SIZE = 40


def page_of(request: HttpRequest, rows: QuerySet[Any]) -> dict[str, Any]:
    """One row more than is shown says that another page follows, so nothing is counted."""
    number = fields.number(request.GET, "page") or 1
    found = list(rows[(number - 1) * SIZE : number * SIZE + 1])
    return {"rows": found[:SIZE], "before": number - 1, "after": number + 1 if len(found) > SIZE else 0}
