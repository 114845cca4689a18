"""What a provider would refuse in a session, and a fork that mends it."""

from typing_extensions import TypedDict

from agents.analysis import lint as rules
from agents.config import WireFormat
from agents.errors import Refused
from agents.harness.turns import Turn
from agents.models import Session
from agents.ops.fork import Forked
from agents.ops.shapes import SessionInput
from agents.runtime.authority import READ, WRITE
from agents.runtime.call import Call
from agents.runtime.registry import operation
from agents.store import derived, forks, notes, sessions
from agents.store.history import history_of, visible, visible_indexes

LISTED = 200


class LintInput(SessionInput):
    provider: WireFormat


class Linted(TypedDict):
    problems: list[rules.Problem]
    total: int


@operation("v/ops/session/lint", "Lint a session", READ, state="any", read_only=True)
def lint(call: Call, args: LintInput) -> Linted:
    """Check the turns in a session's prompt against a provider's rules. Each problem has the index of its
    turn and the source of its rule. The first 200 are listed."""
    problems = problems_in(call.session, args.provider)
    return {"problems": problems[:LISTED], "total": len(problems)}


@operation("v/ops/session/repair", "Repair a session in a fork", WRITE)
def repair(call: Call, args: LintInput) -> Forked:
    """Make a fork in which everything that session/lint reports for this provider is mended."""
    source = call.session
    with sessions.locked(source):
        mended = rules.repair_edits(_in_prompt(source), notes.setup_at(source), args.provider)
        if not (mended.edits or mended.insertions or mended.tools is not None):
            raise Refused(f"Nothing in this session needs repair for {args.provider}", field="provider")
        edits = {edit["index"]: edit["turn"] for edit in mended.edits}
        made = forks.fork(source, forks.Changes(source.size, edits, mended.insertions))
        if mended.tools is not None:
            notes.put(made, "tools", mended.tools, made.size)
    return {"agentId": call.agent.name, "sessionId": made.sid}


def problems_in(session: Session, provider: str) -> list[rules.Problem]:
    setup = notes.setup_at(session)
    key = ("lint", provider, hash(repr(setup)))
    return derived.remembered(
        session, history_of(session), key, lambda: rules.lint(_in_prompt(session), setup, provider)
    )


def _in_prompt(session: Session) -> list[tuple[int, Turn]]:
    return list(zip(visible_indexes(session), visible(session).entries(), strict=True))
