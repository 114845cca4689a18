"""YAML that holds JSON's values and no others, read with the line of each.

`yaml.safe_load` would read `no` as false and `2027-01-05` as a date, let a repeated key win in silence,
and expand aliases without limit.
"""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from agents import jsontext
from agents.errors import Refused

Place = tuple[str | int, ...]

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,4000})(\.[0-9]+)?([eE][-+]?[0-9]+)?\Z")
# libyaml would escape an emoji, and put its whole text on one line. So it is given a stand-in for each.
_STAND_IN = "\ue000"
_WIDE = re.compile(f"[{_STAND_IN}\U00010000-\U0010ffff]")
_SLIPS = {
    "\t": " Indent with spaces, not tabs.",
    "\xa0": " Retype the no-break space here or just above.",
    "```": " Delete the Markdown fence.",
}
_WORDS = {
    spelled: value
    for word, value in {"": None, "~": None, "null": None, "true": True, "false": False}.items()
    for spelled in (word, word.title(), word.upper())
}


class BadFile(Refused):
    def __init__(self, reason: str, line: int) -> None:
        super().__init__(reason)
        self.line = line


@dataclass(frozen=True)
class Document:
    text: str
    encoding: str
    value: Any
    lines: dict[Place, int]  # Counting from 1.

    def line_of(self, field: str | None) -> int:
        """The line of a field such as `history[2].role`, or else of the nearest thing that holds it."""
        steps = re.findall(r"\[(\d+)\]|([^.\[]+)", field or "")
        place = tuple(int(index) if index else key for index, key in steps)
        return next((self.lines[place[:n]] for n in range(len(place), 0, -1) if place[:n] in self.lines), 1)

    def with_key(self, key: str, value: Any) -> bytes:
        """The file with a new value for one top-level key. The rest keeps its comments and line ends."""
        lines = [line.removesuffix("\r") for line in self.text.split("\n")]
        first = self.lines.get((key,), len(lines) + 1) - 1
        later = (line - 1 for place, line in self.lines.items() if len(place) == 1 and line - 1 > first)
        end = min(later, default=len(lines))
        while end > first and lines[end - 1][:1] in ("", "#"):
            end -= 1
        text = "\n".join([*lines[:first], dump({key: value}).removesuffix("\n"), *(lines[end:] or [""])])
        whole = self.value | {key: value}
        with suppress(BadFile):
            if load(text.encode()).value == whole:
                return text.replace("\n", "\r\n" if "\r\n" in self.text else "\n").encode(self.encoding)
        return dump(whole).encode()  # It was in a style, such as JSON's, where a key has no lines of its own.


def load(data: bytes) -> Document:
    import yaml

    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding)
        return Document(text, encoding, *_build(yaml.parse(text, yaml.CSafeLoader)))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadFile("this is not UTF-8 text. Save the file again as UTF-8.", line) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        near = "".join(text.split("\n")[max(line - 2, 0) : line])
        hint = "".join(advice for mark, advice in _SLIPS.items() if mark in near)
        start = f" ({error.context} at line {error.context_mark.line + 1})" if error.context_mark else ""
        raise BadFile(f"not valid YAML: {error.problem}{start}.{hint}", line) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise BadFile(f"not valid YAML: {error.reason}", line) from None


def dump(value: Any, sort_keys: bool = False) -> str:
    import yaml

    class Dumper(yaml.CSafeDumper):
        def ignore_aliases(self, data: Any) -> bool:
            return True

    set_aside: list[str] = []

    def represent(dumper: Dumper, text: str) -> Any:
        set_aside.extend(_WIDE.findall(text))
        # YAML counts these as line breaks and editors do not, so they are written as escapes.
        style = '"' if re.search("[\x85\u2028\u2029]", text) else "|" if "\n" in text else None
        return dumper.represent_scalar("tag:yaml.org,2002:str", _WIDE.sub(_STAND_IN, text), style)

    Dumper.add_representer(str, represent)
    Dumper.add_implicit_resolver("tag:yaml.org,2002:float", _NUMBER, "-0123456789")
    options: dict[str, Any] = {"sort_keys": sort_keys, "allow_unicode": True, "width": 100}
    first, *rest = yaml.dump(jsontext.well_formed(value), Dumper=Dumper, **options).split(_STAND_IN)
    return str(first) + "".join(wide + after for wide, after in zip(set_aside, rest, strict=True))


def _build(events: Any) -> tuple[Any, dict[Place, int]]:
    documents: list[Any] = []
    lines: dict[Place, int] = {}
    stack: list[tuple[Any, Place]] = [(documents, ())]
    key: str | None = None
    for event in events:
        kind, line = type(event).__name__.removesuffix("Event"), event.start_mark.line + 1
        holder, place = stack[-1]
        if kind in ("MappingEnd", "SequenceEnd"):
            stack.pop()
        elif kind == "Alias" or getattr(event, "tag", None):
            raise BadFile("YAML aliases and tags are not read. Quote text that starts with * or !.", line)
        elif isinstance(holder, dict) and key is None:
            if kind != "Scalar" or event.value in holder:
                raise BadFile(
                    f"{event.value} is given twice" if kind == "Scalar" else "a key must be text", line
                )
            key = event.value
            lines[*place, event.value] = line
        elif kind in ("Scalar", "MappingStart", "SequenceStart"):
            value = _scalar(event) if kind == "Scalar" else {} if kind == "MappingStart" else []
            inner = () if holder is documents else (*place, len(holder) if key is None else key)
            lines.setdefault(inner, line)
            if key is not None:
                holder[key], key = value, None
            elif holder is not documents or value is not None:
                holder.append(value)
            if kind != "Scalar":
                stack.append((value, inner))
            if len(documents) > 1:
                raise BadFile("a second document starts here. Keep one in each file.", line)
            if len(stack) > jsontext.MAX_DEPTH:
                raise BadFile(f"this is nested more than {jsontext.MAX_DEPTH} levels deep", line)
    return next(iter(documents), None), lines


def _scalar(event: Any) -> Any:
    text = event.value
    if event.style:
        return text
    if text in _WORDS:
        return _WORDS[text]
    return jsontext.loads(text) if _NUMBER.match(text) else text
