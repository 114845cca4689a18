"""What every reader of a transcript yields, and the store takes in."""

from dataclasses import dataclass, field
from typing import Any

from agents import jsontext
from agents.harness.turns import ToolDefinition, Turn, media_of, text_of


@dataclass
class Setup:
    """What a recorded program sent besides its turns. None means that the source does not say."""

    system: str | None = None
    tools: list[ToolDefinition] | None = None
    settings: dict[str, Any] | None = None  # As in ModelRequest.

    def before(self, turns: list[Turn]) -> list[Turn]:
        """The turns, after any system prompt."""
        return [{"role": "system", "content": self.system}, *turns] if self.system else turns


@dataclass
class Transcript:
    """A session, or its next stretch: a long log arrives as many of these with one `key`.

    `entries` is flat and in time order. A compaction record sits where it was made, without `items`.
    Indexes count from the session's start. A later stretch's `title` and `raw` keys replace earlier ones.
    """

    key: str  # Tells this session from the file's others, and stays the same as the file grows.
    entries: list[Turn] = field(default_factory=list)
    setups: dict[int, Setup] = field(default_factory=dict)  # By the session's index at which each began.
    title: str | None = None
    program: str | None = None  # What wrote it, such as "claude-code".
    parent: str | None = None  # The key of the session that this one branched from, or is a subagent of.
    run: str | None = None  # Tells apart runs whose key, such as a conversation id, is the same.
    branch_at: int | None = None  # A branch shares this many entries with its parent; `entries` follow them.
    parent_call: str | None = None  # A subagent: the id of the call that started it.
    subagents: dict[int, str] = field(default_factory=dict)  # By a result's index: its subagent's key.
    raw: dict[str, Any] = field(default_factory=dict)  # Recorded facts that belong to no turn.
    exported: dict[str, Any] = field(default_factory=dict)  # What only a Venue export says of it.
    warnings: list[str] = field(default_factory=list)
    last: bool = True  # No further stretch of this session follows.
    is_call: bool = False  # A request with its response. The next request repeats only their `substance`.


def substance(turn: Turn) -> bytes:
    """The same for a reply and for what a client sends back of it, which often lacks its thinking."""
    calls = [[call["id"], call["name"], call["arguments"]] for call in turn.get("toolCalls", ())]
    media = [part.get("data") or part.get("url") for part in media_of(turn)]
    rest = jsontext.canonical([turn.get("id"), calls, media]) if calls or media or "id" in turn else ""
    return f"{turn.get('role')}\0{text_of(turn).strip()}\0{rest}".encode(errors="surrogatepass")
