"""Will this provider accept this history, and a fork that it would."""

from typing_extensions import TypedDict

from agents.analysis import lint as rules
from agents.harness.turns import Turn
from agents.models import Session
from agents.ops.shapes import Provider, SessionInput
from agents.runtime.authority import READ
from agents.runtime.call import Call
from agents.runtime.registry import operation
from agents.store import notes
from agents.store.history import visible, visible_indexes


class LintInput(SessionInput):
    provider: Provider


class Linted(TypedDict):
    problems: list[rules.Problem]
    total: int


@operation("v/ops/session/lint", "Lint a session", READ, state="any", read_only=True)
def lint(call: Call, args: LintInput) -> Linted:
    """Check the turns in a session's prompt against a provider's rules. Each problem has the index of its
    turn and the source of its rule. The first 200 are listed."""
    problems = rules.lint(_in_prompt(call.session), notes.setup_at(call.session), args.provider)
    return {"problems": problems[:200], "total": len(problems)}


def _in_prompt(session: Session) -> list[tuple[int, Turn]]:
    indexes = (index for part in visible_indexes(session) for index in part)
    return list(zip(indexes, visible(session).entries(), strict=True))
