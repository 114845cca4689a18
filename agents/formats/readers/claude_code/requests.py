"""What newer releases of Claude Code record of their requests: the system prompt, tools and settings."""

from dataclasses import replace

from agents.formats.readers.threads import Recent
from agents.formats.readers.values import object_at, text_at, without
from agents.formats.transcript import Setup
from agents.formats.wire import CODECS
from agents.formats.wire.fields import Json, as_list, as_object, as_string

_CODEC = CODECS["anthropic"]


class Requests:
    """A log also holds requests made on the side, so one counts only once a reply refers to it."""

    def __init__(self) -> None:
        self._shapes: Recent[Setup] = Recent(100)
        self._setups: Recent[Setup] = Recent(1_000)

    def take_row(self, row: Json) -> Json:
        """Returns what is left of the row."""
        shape = text_at(row, "shapeHash") or ""
        if row.get("type") == "api-request-shape":
            self._shapes.put(shape, _read(object_at(row, "shape")))
            return without(row, "shape")
        sent = _read(without(object_at(row, "params"), "betas"))  # Those go in a header.
        setup = replace(self._shapes.get(shape, Setup()), settings=sent.settings)
        self._setups.put(text_at(row, "id") or "", setup)
        return without(row, "tail", "cacheControl")

    def setup_of(self, reply: Json) -> Setup:
        return self._setups.get(text_at(reply, "requestRef") or "") or Setup()


def read_snapshot(snapshot: Json, before: Setup) -> Setup:
    """A snapshot of the prompt, which lists the tools only now and then."""
    passages = [snapshot.get("cliPrefix"), *as_list(snapshot.get("systemPrompt"))]
    system = "\n\n".join(
        text for text in map(as_string, passages) if text and "_DYNAMIC_BOUNDARY_" not in text
    )
    tools = [as_object(tool).get("schema") for tool in as_list(snapshot.get("tools"))]
    return Setup(system or before.system, _CODEC.read_tools(tools) or before.tools)


def _read(body: Json) -> Setup:
    setup, _ = _CODEC.read_request({**body, "messages": []})
    return Setup(setup.system, setup.tools or None, setup.settings or None)
