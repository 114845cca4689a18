"""The tags and filters that every template has."""

import re
from datetime import UTC, datetime
from typing import Any, cast

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from agents import jsontext
from agents.harness.world import now_ms
from agents.web.kit import markup
from agents.web.kit.composer import about
from agents.web.kit.models import cost_of
from agents.web.kit.routes import url_of
from agents.web.kit.slots import FILLINGS

register = template.Library()

register.filter("url", url_of)
register.filter("markdown", markup.markdown)
register.filter("pretty", jsontext.pretty)
register.filter("json", jsontext.dumps)
register.filter("cost", cost_of)
register.filter("about", about)

_AGES = ((86_400_000, "d"), (3_600_000, "h"), (60_000, "min"))


@register.simple_tag(takes_context=True)
def slot(context: template.Context, name: str) -> SafeString:
    assert context.template is not None
    drawn = []
    for filling in FILLINGS.get(name, ()):
        more = filling.supply(cast(dict[str, Any], context.flatten())) if filling.supply else {}
        if more is not None:
            with context.push(more):
                drawn.append(context.template.engine.get_template(filling.template).render(context))
    return SafeString("".join(drawn).strip())


@register.simple_tag
def icon(name: str) -> SafeString:
    """The names are in templates/icons.html."""
    return format_html('<svg class="icon" aria-hidden="true"><use href="#i-{}"/></svg>', name)


@register.inclusion_tag("code.html")
def code(text: str, language: str = "") -> dict[str, Any]:
    """A block with a button that copies it."""
    return {"html": markup.coloured(text, language)}


@register.filter
def tree(value: Any, room: int = markup.ROOM) -> SafeString:
    return markup.Value(value, room).html


@register.filter
def count(number: int | None) -> str:
    """12.4k for 12,400."""
    if number is None:
        return "not measured"
    for size, unit in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if number >= size * 0.9995 and number >= 1000:
            return f"{number / size:.3g}{unit}"
    return str(number)


@register.filter
def minus(number: int, other: int) -> int:
    return number - other


@register.filter
def first_sentence(text: str) -> str:
    return re.split(r"(?<=\.)\s", text.removeprefix("A scripted model. "), maxsplit=1)[0]


@register.filter
def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@register.filter
def size(number: int) -> str:
    for limit, unit in ((10**6, "MB"), (10**3, "kB")):
        if number >= limit:
            return f"{number / limit:.1f} {unit}".replace(".0 ", " ")
    return f"{number} B"


@register.filter
def duration(ms: Any) -> str:
    if not isinstance(ms, int | float):
        return ""
    if ms < 1000:
        return f"{ms:.0f} ms"
    return f"{ms / 1000:.1f} s" if ms < 60_000 else f"{ms // 60_000:.0f} min {ms % 60_000 // 1000:.0f} s"


@register.filter
def dollars(amount: float | None) -> str:
    if amount is None:
        return "not measured"
    return "<$0.0001" if 0 < amount < 0.0001 else f"${amount:,.{4 if 0 < amount < 0.1 else 2}f}"


@register.filter
def ago(ms: Any) -> str:
    try:
        moment = datetime.fromtimestamp(ms / 1000, UTC)
    except (TypeError, ValueError, OverflowError, OSError):  # An imported time can be anything.
        return ""
    age = now_ms() - ms
    words = next((f"{age // span} {unit} ago" for span, unit in _AGES if age >= span), "just now")
    shown = f"{moment:%Y-%m-%d}" if age > 14 * _AGES[0][0] else words
    return format_html('<time datetime="{0}" title="{0}">{1}</time>', f"{moment:%Y-%m-%dT%H:%M:%SZ}", shown)
