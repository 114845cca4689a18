"""A prompt as parts that a search can leave out, blank or put back."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from agents.analysis.experiments.passages import Span, paragraphs, sentences
from agents.analysis.experiments.search import Pool
from agents.harness.conversation import shown, size_of
from agents.harness.profile import Profile
from agents.harness.turns import Turn, text_of

Kind = Literal["system", "context", "tool", "description", "turn", "calls", "archived"]


class Part(NamedTuple):
    kind: Kind
    key: int  # A turn's index, or the position of a paragraph, a pinned entry or a tool.
    span: Span | None = None  # Only this much of its text.
    batch: tuple[int, ...] = ()  # The indexes of a reply that makes calls, and of their results.


@dataclass(frozen=True)
class Material:
    """What a prompt is assembled from."""

    profile: Profile
    visible: Mapping[int, Turn]  # By index, in the prompt's order.
    archive: Mapping[int, Turn]  # What compactions took out of the prompt, by index.
    spared: str | None = None  # The tool in question. That it cannot be called when absent explains nothing.

    @cached_property
    def system(self) -> str:
        config = self.profile.config
        recorded = config.is_recorded and config.system_prompt is None
        return (self.profile.system if recorded else config.system_prompt) or ""

    @cached_property
    def question(self) -> int | None:
        """The index of the last user turn."""
        return max(
            (index for index, turn in self.visible.items() if turn.get("role") == "user"), default=None
        )

    def pools(self, room: int) -> list[Pool[Part]]:
        """`room` is how many bytes of the archive one prompt can take back.

        The question is searched alone, so that every other trial still asks the model the same thing.
        """
        turns = _units(self.visible, "turn", "calls")
        tools = [
            Part("description" if tool.name == self.spared else "tool", position)
            for position, tool in enumerate(self.profile.tools)
        ]
        rest = [
            *(part for part in turns if part.key != self.question),
            *tools,
            *(Part("context", position) for position in range(len(self.profile.config.context))),
            *(Part("system", position, span) for position, span in enumerate(paragraphs(self.system))),
        ]
        asked = [part for part in turns if part.key == self.question]
        return [*map(Pool, self._archive_lots(room)), Pool(rest, split=True), Pool(asked)]

    def pieces(self, part: Part) -> list[Part]:
        if part.kind == "calls":
            return [Part("turn", index) for index in part.batch if text_of(self.visible[index])]
        if part.kind == "archived":
            results = part.batch[1:] if part.key in part.batch[:1] else ()
            return [part._replace(key=index) for index in results]
        if part.kind == "tool":
            return [Part("description", part.key)] if self.text(part) else []
        if part.kind == "context" or (part.span and part.kind != "system"):
            return []
        text = self.text(part)
        spans = sentences(text, part.span)
        one_passage = len(spans) == 1 and (part.span or not text[: spans[0][0]].strip())
        return [] if one_passage else [part._replace(span=span) for span in spans]

    def text(self, part: Part) -> str:
        """The text that the part's span counts in."""
        if part.kind == "system":
            return self.system
        if part.kind == "context":
            pinned = self.profile.config.context[part.key]
            return pinned.text or pinned.ref or ""
        if part.kind in ("tool", "description"):
            return self.profile.tools[part.key].definition["description"]
        return text_of((self.archive if part.kind == "archived" else self.visible)[part.key])

    def _archive_lots(self, room: int) -> list[list[Part]]:
        """The newest lot first."""
        lots: list[list[Part]] = []
        left = 0
        for part in reversed(_units(self.archive, "archived", "archived")):
            size = sum(size_of(shown(self.archive[index])) for index in part.batch or (part.key,))
            if size > left:
                lots.append([])
                left = room
            lots[-1].append(part)
            left -= size
        return lots


def _units(turns: Mapping[int, Turn], alone: Kind, together: Kind) -> list[Part]:
    """A call never goes without its result, nor a result without its call."""
    batches: dict[int, list[int]] = {}
    awaited: dict[str | None, int] = {}
    for index, turn in turns.items():
        if turn.get("role") == "assistant":
            awaited = {call["id"]: index for call in turn.get("toolCalls", ())}
        reply = awaited.get(turn.get("id"), index) if turn.get("role") == "tool" else index
        batches.setdefault(reply, []).append(index)
    return [
        Part(together, index, batch=tuple(batch)) if turns[index].get("toolCalls") else Part(alone, index)
        for index, batch in batches.items()
    ]


def spans_by_key(parts: Iterable[Part], *kinds: Kind) -> dict[int, list[Span | None]]:
    found: dict[int, list[Span | None]] = {}
    for part in parts:
        if part.kind in kinds:
            found.setdefault(part.key, []).append(part.span)
    return found
