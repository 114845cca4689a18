"""A message's ordered blocks, to and from a turn's `content`, `parts` and `toolCalls`.

A turn holds its text once, as one string. Where the blocks were not in the usual order, or the text came
in several, `raw.layout` lists them: "part" and "call" for the next of each, `[start, end]` for a slice of
the text, with that block's other fields as a third item.
"""

from typing import Any, NamedTuple

from agents.formats.wire.fields import Json, as_object, keep
from agents.harness.turns import Part, ToolCall, Turn, text_of


class Text(NamedTuple):
    text: str
    raw: Json = {}  # The block's other fields, under the name of their format.


class Call(NamedTuple):
    call: ToolCall


Block = Text | Call | Part


def text_block(text: str, format_: str, fields: Json) -> Text:
    return Text(text, {format_: fields} if fields else {})


def unknown_part(format_: str, block: Any) -> Part:
    return {"type": "unknown", "format": format_, "raw": block}


def media_part(kind: str, format_: str, url: str, fields: Json) -> Part:
    """An image or file, from its address or its `data:` URL."""
    part: Part = {"type": kind, "format": format_}
    head, found, data = url.partition(";base64,")
    if found and head.startswith("data:"):
        part["mediaType"], part["data"] = head.removeprefix("data:"), data
    else:
        part["url"] = url
    if fields:
        part["raw"] = fields
    return part


def media_url(part: Part) -> str:
    if "data" in part:
        return f"data:{part.get('mediaType', 'application/octet-stream')};base64,{part['data']}"
    return part.get("url", "")


def own_fields(part: Part, format_: str) -> Json:
    return as_object(part.get("raw")) if part.get("format") == format_ else {}


def turn_from(role: str, blocks: list[Block]) -> Turn:
    turn: Turn = {"role": role}
    texts = [block for block in blocks if isinstance(block, Text)]
    # Citations cut a sentence into several blocks; any other blocks are separate passages.
    cited = any("citations" in fields for text in texts for fields in text.raw.values())
    separator = "" if cited else "\n"
    if texts:
        turn["content"] = separator.join(text.text for text in texts)
    if len(blocks) == len(texts) == 1 and not texts[0].raw:
        return turn
    if calls := [block.call for block in blocks if isinstance(block, Call)]:
        turn["toolCalls"] = calls
    if parts := [block for block in blocks if isinstance(block, dict)]:
        turn["parts"] = parts
    if blocks != _usual_order(turn):
        keep(turn, "layout", _layout(blocks, len(separator)))
    return turn


def blocks_of(turn: Turn) -> list[Block]:
    """The turn's blocks as recorded, or in the usual order once an edit has outdated its layout."""
    layout = turn["raw"].get("layout") if "raw" in turn else None
    return (isinstance(layout, list) and _recorded_order(turn, layout)) or _usual_order(turn)


def _usual_order(turn: Turn) -> list[Block]:
    parts = turn.get("parts", ())
    blocks: list[Block] = [part for part in parts if part.get("type") == "thinking"]
    if text := text_of(turn):
        blocks.append(Text(text))
    blocks += [part for part in parts if part.get("type") != "thinking"]
    blocks += map(Call, turn.get("toolCalls", ()))
    return blocks


def _layout(blocks: list[Block], gap: int) -> list[Any]:
    layout: list[Any] = []
    start = 0
    for block in blocks:
        if isinstance(block, Text):
            end = start + len(block.text)
            layout.append([start, end, block.raw] if block.raw else [start, end])
            start = end + gap
        else:
            layout.append("call" if isinstance(block, Call) else "part")
    return layout


def _recorded_order(turn: Turn, layout: list[Any]) -> list[Block] | None:
    text, parts, calls = text_of(turn), turn.get("parts", []), turn.get("toolCalls", [])
    if layout.count("part") != len(parts) or layout.count("call") != len(calls):
        return None
    next_part, next_call = iter(parts), iter(calls)
    blocks: list[Block] = []
    for entry in layout:
        match entry:
            case "part":
                blocks.append(next(next_part))
            case "call":
                blocks.append(Call(next(next_call)))
            case [int(), int(end), *_] if end > len(text):
                return None
            case [int(start), int(end), *raw]:
                blocks.append(Text(text[start:end], as_object(raw[0]) if raw else {}))
    slices = [block.text for block in blocks if isinstance(block, Text)]
    return blocks if text in ("\n".join(slices), "".join(slices)) else None
