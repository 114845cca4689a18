"""The tags and filters that every template has."""

from typing import Any, cast

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from agents import jsontext
from agents.web.kit import markup, wording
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
for _name in ("count", "counted", "size", "duration", "dollars", "ago", "first_sentence"):
    register.filter(_name, getattr(wording, _name))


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
    """A block with a button that copies it. A command is pasted into a terminal, where quotes do not
    hold a control character."""
    return {"html": markup.coloured(jsontext.harmless(text) if language == "bash" else text, language)}


@register.filter
def tree(value: Any, room: int = markup.ROOM) -> SafeString:
    return markup.Value(value, room).html


@register.filter
def minus(number: int, other: int) -> int:
    return number - other
