"""Claude's thinking is signed together with all that came before it, so an edit may void what follows.

https://platform.claude.com/docs/en/build-with-claude/preserved-thinking
"""

from agents.analysis.lint.problems import Edit, Indexed
from agents.formats.wire.repairs.thinking import is_signed, without_thinking

SIGNATURE_WARNING = (
    "Later turns hold thinking that Anthropic signed before this edit, and some models refuse it now. "
    "You can leave those blocks out."
)


def leave_out_thinking(turns: Indexed, changed: int) -> list[Edit]:
    """Edits that take the signed thinking out of every turn from the changed index on, if any has some."""
    edits: list[Edit] = []
    for index, turn in turns:
        if index >= changed and any(map(is_signed, turn.get("parts", ()))):
            rest = without_thinking(turn)
            says_more = not rest.keys().isdisjoint(("content", "toolCalls", "parts"))
            edits.append({"index": index, "turn": rest if says_more else None})
    return edits
