"""Whether a program asked what it asked before, leaving aside what changes from run to run."""

import difflib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from agents import jsontext
from agents.analysis.alignment import words
from agents.analysis.recording.marks import mark, number
from agents.analysis.recording.tools import callable_tools
from agents.formats.transcript import Setup
from agents.harness.turns import Turn, media_of, read_arguments, text_of

_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?"
    r"|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\.?"
)
_WEEKDAY = r"(?:(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?,? )?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)?(?:Z|[+-]\d\d:?\d\d)?"
_DATE = re.compile(
    rf"\b(?:{_WEEKDAY}(?:\d{{4}}[-/]\d\d[-/]\d\d|\d\d?/\d\d?/\d{{4}}|{_MONTH} +{_DAY},?(?: {_TIME})? \d{{4}}"
    rf"|{_DAY} {_MONTH},? \d{{4}})(?:(?:T|,? | at ){_TIME})?|\d\d:\d\d:\d\d(?:\.\d+)?)(?!\d)"
)
# An order's number or an amount is no such id: these are the shapes that only a machine makes up.
_ID = re.compile(
    r"\b(?:[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{16,}"
    r"|(?:call|toolu|srvtoolu|msg|resp|fc|rs|req|run|chatcmpl)[_-](?=[A-Za-z]*\d)[A-Za-z0-9]{8,})\b"
)
_TIME_KEY = re.compile(r"(?i:ts|.*time(?:stamp)?|created|updated|now)|.*(?:_at|At)")
_BOOKKEEPING = ("user", "metadata", "prompt_cache_key", "safety_identifier", "client_metadata", "store")
_SHOWN = 20_000  # Characters of a diff.


def steady(value: Any, ignore: Collection[str] = ()) -> Any:
    """The value with a placeholder for each date and generated id, and without the ignored keys."""
    if isinstance(value, str):
        return _ID.sub("<id>", _DATE.sub("<date>", value))
    if isinstance(value, list):
        return [steady(item, ignore) for item in value]
    if isinstance(value, dict):
        return {
            key: "<date>" if _is_time(key, item) else steady(item, ignore)
            for key, item in value.items()
            if key not in ignore
        }
    return value


def _is_time(key: str, value: Any) -> bool:
    return isinstance(value, int | float) and value > 10**9 and bool(_TIME_KEY.fullmatch(key))


@dataclass(frozen=True)
class Difference:
    part: str  # "system", "tool NAME", "settings" or "message N", counting from 1.
    recorded: str
    sent: str

    @property
    def digest(self) -> int:
        return number(jsontext.encode([self.recorded, self.sent]))

    def shown(self) -> dict[str, Any]:
        return {
            "part": self.part,
            "words": words(jsontext.printable(self.recorded), jsontext.printable(self.sent)),
        }


def differences(
    recorded: tuple[Setup, list[Turn]], sent: tuple[Setup, list[Turn]], ignore: Collection[str] = ()
) -> Iterator[Difference]:
    """What a recording does not say, such as the tools of most imported logs, is no difference."""
    for part, write in (("system", _system), ("tools", _tools), ("settings", _settings)):
        was, now = getattr(recorded[0], part), getattr(sent[0], part)
        if was is not None and was != now and part not in ignore:
            before, after = write(was, ignore), write(now, ignore)
            for name in before | after:
                yield from _compared(name, before.get(name, ""), after.get(name, ""))
    pairs = () if "messages" in ignore else zip_longest(recorded[1], sent[1])
    for position, (was, now) in enumerate(pairs, 1):
        if was is None or now is None or (was != now and mark(was) != mark(now)):
            yield from _compared(f"message {position}", _turn(was, ignore), _turn(now, ignore))


def as_diff(found: list[Difference]) -> str:
    lines = []
    for each in found:
        changes = list(difflib.unified_diff(each.recorded.splitlines(), each.sent.splitlines(), n=2))[3:]
        lines += [f"@@ {each.part}", *(" …" if line.startswith("@@") else line for line in changes)]
    text = jsontext.printable("\n".join(lines))
    return text if len(text) <= _SHOWN else text[:_SHOWN] + "\n …"


def _compared(part: str, recorded: str, sent: str) -> list[Difference]:
    return [] if recorded == sent else [Difference(part, recorded, sent)]


def _text(value: Any, ignore: Collection[str]) -> str:
    value = steady(value, ignore)
    return (
        value.strip()
        if isinstance(value, str)
        else jsontext.pretty(jsontext.loads(jsontext.canonical(value)))
    )


def _system(system: str | None, ignore: Collection[str]) -> dict[str, str]:
    return {"system": _text(system or "", ignore)}


def _tools(tools: Any, ignore: Collection[str]) -> dict[str, str]:
    described = {
        tool["name"]: [tool.get("description"), tool.get("parameters")] for tool in callable_tools(tools)
    }
    return {
        f"tool {name}": "\n".join(_text(each or "", ignore) for each in (name, *parts))
        for name, parts in described.items()
        if name not in ignore
    }


def own_settings(settings: Any) -> dict[str, Any]:
    """The settings that bear on a reply, with those particular to a provider among the rest."""
    flat = dict(settings or {})
    for options in flat.pop("providerOptions", {}).values():
        flat |= options
    return {key: value for key, value in flat.items() if key not in _BOOKKEEPING}


def _settings(settings: Any, ignore: Collection[str]) -> dict[str, str]:
    return {"settings": _text(own_settings(settings), ignore)}


def _turn(turn: Turn | None, ignore: Collection[str]) -> str:
    if turn is None:
        return ""
    lines = [turn["role"]]
    if not (turn["role"] == "tool" and turn.get("name") in ignore) and (text := text_of(turn).strip()):
        lines.append(_text(read_arguments(text), ignore))
    lines += (f"{call['name']} {_text(call['arguments'], ignore)}" for call in turn.get("toolCalls", ()))
    media = media_of(turn)
    lines += (f"{p['type']} {number(jsontext.encode(p.get('data') or p.get('url'))):x}" for p in media)
    return "\n".join(lines)
