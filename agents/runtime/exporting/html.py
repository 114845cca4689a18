"""A session as one web page that loads nothing and runs no script."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any

from django.template.loader import get_template
from django.utils.safestring import SafeString

from agents import jsontext
from agents.formats.writers.masking import Mask
from agents.harness.turns import Part, Turn, is_record, result_of, text_of
from agents.models import Session
from agents.runtime.exporting.documents import about, bodies
from agents.store.history import history_of

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_LONGEST_MARKDOWN = 40_000
_FOLDED = 3_000  # A message longer than this starts closed.
_GIST = 100
_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_KINDS = ("user", "assistant", "tool", "system")
_BODY = "<!-- turns -->"


def page(session: Session, mask: Mask | None) -> Iterator[bytes]:
    agent, facts = about(session, mask)
    title = facts.get("title") or (None if mask else session.opening) or f"A session of {agent['agentId']}"
    changes = {change["index"]: change for change in facts.get("setups", ())}
    opening = {"system": agent["config"].get("systemPrompt"), **facts}
    context = {"title": title, "agent": agent["agentId"], "session": session, "is_masked": bool(mask)}
    before, after = get_template("exporting/file/page.html").render(context).split(_BODY)
    yield _bytes(before + _setup(opening, "Opening"))
    row = get_template("exporting/file/turn.html")
    for index, body in enumerate(bodies(history_of(session))):
        turn = jsontext.loads(body)
        changed = _setup(changes[index], "Changed") if index in changes else ""
        yield _bytes(changed + row.render(_shown(index, mask.record(turn) if mask else turn)))
    yield _bytes(after)


def _bytes(html: str) -> bytes:
    return jsontext.printable(html).encode()


def _setup(setup: dict[str, Any], when: str) -> str:
    supplied = setup.get("supplied", {})
    parts = [
        (f"{when} {label}", key in supplied, _plain(setup[key]))
        for key, label in (("system", "system prompt"), ("tools", "tools"), ("settings", "settings"))
        if setup.get(key)
    ]
    return get_template("exporting/file/setup.html").render({"parts": parts})


def _shown(index: int, turn: Turn) -> dict[str, Any]:
    role = turn.get("role", "compaction")
    said = result_of(turn) if role == "tool" else text_of(turn)
    text = _plain(said)
    is_prose = role in ("assistant", "compaction") and len(text) <= _LONGEST_MARKDOWN
    moment = turn.get("ts") or turn.get("created")
    return {
        "index": index,
        "turn": turn,
        "role": role,
        "kind": "record" if is_record(turn) else role if role in _KINDS else "system",
        "time": moment and f"{datetime.fromtimestamp(moment / 1000, UTC):%Y-%m-%d %H:%M:%S} UTC",
        "text": text,
        "prose": SafeString(_markdown().render(text)) if is_prose and text else None,
        "gist": _gist(said) if role in ("tool", "system") or len(text) > _FOLDED else None,
        "parts": [_part(part) for part in turn.get("parts", ())],
        "calls": [
            (call["name"], _gist(call["arguments"]), _plain(call["arguments"]))
            for call in turn.get("toolCalls", ())
        ],
    }


def _part(part: Part) -> dict[str, Any]:
    is_picture = part.get("mediaType") in _PICTURES and part.get("data")
    unknown = _plain(part.get("raw")) if part["type"] == "unknown" else "(not readable)"
    return {
        "type": part["type"],
        "text": part.get("text") or part.get("url") or part.get("mediaType") or unknown,
        "picture": f"data:{part['mediaType']};base64,{part['data']}" if is_picture else None,
    }


def _plain(value: Any) -> str:
    return value if isinstance(value, str) else jsontext.pretty(value)


def _gist(value: Any) -> str:
    return " ".join(jsontext.as_text(value)[: 4 * _GIST].split())[: 2 * _GIST] or "(empty)"


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table").disable("image")
    # A link of another scheme can start a program on the reader's machine.
    parser.validateLink = lambda url: url.startswith(("http://", "https://"))  # type: ignore[method-assign]
    return parser
