"""What a check saw, in the form of its `expect`, and how the two differ."""

import difflib
import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile, zip_longest
from typing import Any

from agents import jsontext
from agents.analysis.checks import yamltext
from agents.analysis.checks.shape import Check, Ignore, Outcome
from agents.analysis.recording.likeness import own_settings, steady
from agents.analysis.recording.tools import callable_tools
from agents.harness.conversation import Conversation
from agents.harness.request import ModelRequest
from agents.harness.turns import Turn, media_of, read_arguments, text_of

_ASSERTED = ("rate", "contains", "lacks")  # The user's own claims, which accepting never rewrites.
_DIFF_LINES = 200


@dataclass(frozen=True)
class Seen:
    request: ModelRequest  # The next prompt; or, if there is none, the one that the reply answered.
    calls: Sequence[dict[str, Any]] = field(default_factory=list)  # {name, arguments, failed, result}
    outcome: Outcome | None = None
    response: Any = None


def is_empty(expect: dict[str, Any]) -> bool:
    """Whether it would pass whatever the agent did."""
    return all(value is None or (key.endswith(_ASSERTED) and not value) for key, value in _sections(expect))


def expectation(check: Check, seen: Seen) -> dict[str, Any]:
    """Everything that is worth expecting. The calls' results are among the prompt's messages."""
    whole = _snapshot(check, seen)
    whole["calls"] = [{key: call[key] for key in call if key != "result"} for call in whole["calls"]]
    return {key: value for key, value in whole.items() if value not in (None, [])}


def accepted(check: Check, seen: Seen, expect: dict[str, Any]) -> dict[str, Any]:
    """`expect`, with what was seen under each of its keys."""
    whole = _snapshot(check, seen)
    new = {
        key: value if key in _ASSERTED else whole[key] for key, value in expect.items() if value is not None
    }
    if prompt := expect.get("prompt"):
        new["prompt"] = {
            key: value if key in _ASSERTED else whole["prompt"][key] for key, value in prompt.items()
        }
    if "calls" in expect:
        pairs = zip_longest(whole["calls"], expect["calls"][: len(whole["calls"])])
        new["calls"] = [
            {key: call[key] for key in keys or ("name", "arguments", "failed")} for call, keys in pairs
        ]
    return expect | new


def differences(check: Check, seen: Seen, expect: dict[str, Any]) -> list[str]:
    """A diff for each key that is not as expected."""
    both = expect, accepted(check, seen, expect)
    sides = [dict(_sections(_steadied(side, check.ignore))) for side in both]
    unlike = (
        key for key in sides[0] if jsontext.canonical(sides[0][key]) != jsontext.canonical(sides[1][key])
    )
    return [_diff(key, sides[0][key], sides[1][key]) for key in unlike]


def broken_claims(check: Check, seen: Seen) -> list[str]:
    wanted = check.expect and check.expect.prompt
    if not wanted or not (wanted.contains or wanted.lacks):
        return []
    messages, tools = seen.request.messages, callable_tools(seen.request.tools)
    calls = [call["arguments"] for message in messages for call in message.get("toolCalls", ())]
    offered = [tool.get(key) for tool in tools for key in ("name", "description", "parameters")]
    text = "\n".join([*map(text_of, messages), *map(jsontext.as_text, calls + offered)])
    return [
        *(
            f"expect.prompt.contains: the prompt lacks “{words}”"
            for words in wanted.contains
            if words not in text
        ),
        *(f"expect.prompt.lacks: the prompt holds “{words}”" for words in wanted.lacks if words in text),
    ]


def _snapshot(check: Check, seen: Seen) -> dict[str, Any]:
    request = seen.request
    system = list(takewhile(_opens_prompt, request.messages))
    prompt: dict[str, Any] = {
        "system": "\n\n".join(map(text_of, system)),
        "tools": {
            tool["name"]: {k: tool.get(k) for k in ("description", "parameters")}
            for tool in callable_tools(request.tools)
        },
        "settings": own_settings(request.settings),
    }
    prompt["messages"] = _abridged(request.messages[len(system) :], check)
    whole = {"calls": [*seen.calls], "outcome": seen.outcome, "response": seen.response, "prompt": prompt}
    return _steadied(whole, check.ignore)


def _steadied(expect: dict[str, Any], ignore: Ignore | None) -> dict[str, Any]:
    """An ignored field is one of the data's. It never takes out a key of the check or of a tool's schema."""

    def section(key: str, value: Any) -> Any:
        if key == "prompt" and value:
            return _steadied(value, ignore)
        if key in ("calls", "messages"):
            return [
                {k: _masked(v, ignore) for k, v in e.items()} if isinstance(e, dict) else e for e in value
            ]
        return _masked(
            value, ignore and ignore.model_copy(update={"fields": []}) if key == "tools" else ignore
        )

    return {key: value if key in _ASSERTED else section(key, value) for key, value in expect.items()}


def _opens_prompt(message: Turn) -> bool:
    return message["role"] == "system" and not text_of(message).startswith("[From: ")


def _abridged(messages: Sequence[Turn], check: Check) -> list[Any]:
    """With a line such as `history 0 to 8` for each run of messages that only repeats the check's history."""

    def likeness(turn: Turn) -> Hashable:
        """A program makes its history anew, with other dates and ids. An agent file is handed the check's."""
        if check.command:
            return jsontext.canonical(_message(turn, check.ignore))
        return turn["role"], text_of(turn), jsontext.encode(turn.get("toolCalls"))

    places: dict[Hashable, list[int]] = {}
    for index, turn in reversed(list(enumerate(check.history))):
        alone = turn if "role" in turn else Conversation().add([turn]).messages[0]
        places.setdefault(likeness(alone), []).append(index)
    lines: list[Any] = []
    for message in messages:
        if not (unused := places.get(likeness(message))):
            lines.append(_message(message, check.ignore))
        elif lines and isinstance(lines[-1], range) and lines[-1].stop == unused[-1]:
            lines[-1] = range(lines[-1].start, unused.pop() + 1)
        else:
            lines.append(range(unused[-1], unused.pop() + 1))
    return [_run(line) if isinstance(line, range) else line for line in lines]


def _run(indexes: range) -> str:
    return f"history {indexes[0]}" + (f" to {indexes[-1]}" if len(indexes) > 1 else "")


def _message(turn: Turn, ignore: Ignore | None) -> dict[str, Any]:
    """Call ids are left out, since they are made up afresh on each run."""
    text = text_of(turn)
    message = {turn["role"]: _masked(read_arguments(text) if text.strip() else "", ignore)}
    if calls := turn.get("toolCalls"):
        message["calls"] = [{call["name"]: _masked(call["arguments"], ignore)} for call in calls]
    if media := [part["type"] for part in media_of(turn)]:
        message["attached"] = media
    return message


def _masked(value: Any, ignore: Ignore | None) -> Any:
    def masked(node: Any) -> Any:
        if isinstance(node, dict):
            return {key: masked(item) for key, item in node.items()}
        if isinstance(node, list):
            return [masked(item) for item in node]
        for pattern in ignore.patterns if ignore and isinstance(node, str) else ():
            node = re.sub(pattern, "<ignored>", node)
        # An editor may add or drop the last line break of a file, and a program may write 1.0 as 1.
        return node.rstrip("\n") if isinstance(node, str) else int(node) if _is_whole(node) else node

    return masked(steady(jsontext.well_formed(value), ignore.fields if ignore else ()))


def _is_whole(value: Any) -> bool:
    return isinstance(value, float) and value.is_integer()


def _sections(expect: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    yield from ((key, value) for key, value in expect.items() if key != "prompt")
    yield from ((f"prompt.{key}", value) for key, value in (expect.get("prompt") or {}).items())


def _diff(key: str, expected: Any, found: Any) -> str:
    def lines(value: Any) -> list[str]:
        text = value if isinstance(value, str) else yamltext.dump(value, sort_keys=True)
        return text.removesuffix("\n...\n").rstrip("\n").split("\n")

    changes = list(difflib.unified_diff(lines(expected), lines(found), n=2))[3:]
    changes = changes or [f"-{jsontext.dumps(expected)}", f"+{jsontext.dumps(found)}"]
    shown = [" …" if line.startswith("@@") else line for line in changes[:_DIFF_LINES]]
    rest = [f" … and {len(changes) - _DIFF_LINES} more lines"] * (len(changes) > _DIFF_LINES)
    return "\n".join([f"expect.{key} (- expected, + found)", *shown, *rest])
