"""Untrusted text and JSON as HTML of bounded size."""

import hashlib
import re
from functools import cache
from typing import TYPE_CHECKING, Any

from django.dispatch import receiver
from django.utils.html import escape
from django.utils.safestring import SafeString

from agents import jsontext
from agents.cache import Cache
from agents.store.erasure import erasing

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

ROOM = 20_000  # Characters of one value, where the caller names no other limit.
_LONGEST_MARKDOWN = 40_000  # Longer text is shown plain, which is far quicker.
_LONGEST_COLOURED = 8_000
_NODE = 30  # What one member of a tree takes from the room, besides its text.
_PROSE = re.compile(r"[^\W\d_][\w ,.;:?!'\"()/%$@=+-]*")  # One line that Markdown would leave as it is.

_cache = Cache[SafeString](2000)


def markdown(text: str) -> SafeString:
    """HTML in the text stays text, and an image shows as its address and is never loaded."""
    if len(text) > _LONGEST_MARKDOWN or ("_" not in text and _PROSE.fullmatch(text)):
        return SafeString(f'<p class="plain">{escape(text)}</p>')
    key = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()
    return _cache.get(key) or _cache.put(key, SafeString(_parser().render(jsontext.printable(text))))


@receiver(erasing)
def _forget(**_: Any) -> None:
    _cache.clear()


def coloured(code: str, language: str) -> SafeString:
    from pygments import highlight
    from pygments.formatters import HtmlFormatter
    from pygments.lexers import get_lexer_by_name

    if not _LANGUAGES.fullmatch(language) or len(code) > _LONGEST_COLOURED:
        return escape(code)
    lexer = get_lexer_by_name(language, stripnl=False, ensurenl=False)
    return SafeString(highlight(code, lexer, HtmlFormatter(nowrap=True, classprefix="t-")).removesuffix("\n"))


# Asking Pygments for a name that it lacks makes it search every installed package.
_LANGUAGES = re.compile(
    r"(ba)?sh|shell|c|cpp|css|diff|go|html|java|javascript|json|[jt]sx?|py|python"
    r"|ruby|rust|sql|toml|typescript|xml|yaml"
)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    options = {"html": False, "breaks": True, "highlight": lambda code, name, _: coloured(code, name)}
    # These would hide some of what was said: link definitions vanish, and <a:b> passes for a link.
    hiding = ["reference", "autolink", "entity"]
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"]).disable(hiding)
    parser.validateLink = lambda url: url.startswith(("http://", "https://"))  # type: ignore[method-assign]

    def link(renderer: Any, tokens: Any, index: int, *rest: Any) -> Any:
        tokens[index].attrs |= {"rel": "noreferrer nofollow", "target": "_blank"}
        return renderer.renderToken(tokens, index, *rest)

    def image(renderer: Any, tokens: Any, index: int, *rest: Any) -> str:
        return escape(f"![{tokens[index].content}]({tokens[index].attrs['src']})")

    parser.add_render_rule("link_open", link)
    parser.add_render_rule("image", image)
    # A turn's headings are no part of the page's outline, and the page allows no style attribute.
    parser.add_render_rule("heading_open", lambda *_: '<p class="heading">')
    parser.add_render_rule("heading_close", lambda *_: "</p>")
    parser.add_render_rule("th_open", lambda *_: "<th>")
    parser.add_render_rule("td_open", lambda *_: "<td>")
    return parser


class Value:
    """Text as it is, or JSON as a tree. `cut` says whether some of it did not fit the room."""

    def __init__(self, value: Any, room: int = ROOM) -> None:
        self.room, self.cut = room, False
        if isinstance(value, dict | list) and value:
            self.html = SafeString(f'<div class="tree">{self._members(value, 0)}</div>')
        else:
            self.html = SafeString(f'<pre class="text">{self._text(jsontext.as_text(value))}</pre>')

    def _text(self, text: str, least: int = 0) -> str:
        room = max(self.room, least)
        self.room -= min(len(text), room)
        self.cut |= len(text) > room
        return escape(text[:room]) + ("…" if len(text) > room else "")

    def _members(self, value: dict[str, Any] | list[Any], depth: int) -> str:
        lines = []
        for position, (key, member) in enumerate(
            value.items() if isinstance(value, dict) else enumerate(value)
        ):
            if self.room <= 0:
                self.cut = True
                lines.append(f'<div class="muted">… {len(value) - position:,} more</div>')
                break
            self.room -= _NODE
            lines.append(self._member(f"<b>{self._text(str(key), 80)}</b> ", member, depth))
        return "".join(lines)

    def _member(self, label: str, member: Any, depth: int) -> str:
        if isinstance(member, dict | list) and member and depth < 30:
            size = f"{{{len(member)}}}" if isinstance(member, dict) else f"[{len(member)}]"
            opened = " open" if depth < 2 and len(member) <= 12 else ""
            inner = self._members(member, depth + 1)
            return f"<details{opened}><summary>{label}<small>{size}</small></summary>{inner}</details>"
        kind = "string" if isinstance(member, str) else "literal"
        if kind == "string" and "\n" in member:
            return f'<div>{label}<pre class="text">{self._text(member, 80)}</pre></div>'
        return f'<div>{label}<span class="{kind}">{self._text(jsontext.as_text(member), 80)}</span></div>'
