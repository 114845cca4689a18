"""What a person would want to see first in a session."""

from collections.abc import Iterator

from pydantic import Field
from typing_extensions import TypedDict

from agents import jsontext
from agents.analysis.arguments import misfits
from agents.analysis.findings import CHECKS, Finding
from agents.config import WireFormat
from agents.formats.transcript import Setup
from agents.models import Session
from agents.ops.compaction import dropped_by
from agents.ops.lint import LISTED, problems_in
from agents.ops.prompt import replies
from agents.ops.shapes import SessionInput
from agents.runtime.authority import READ
from agents.runtime.call import Call
from agents.runtime.registry import operation
from agents.runtime.setups import likely_provider, setup_at
from agents.store import derived
from agents.store.history import history_of
from agents.store.threads import db

_OF_A_RULE = 5


class FindingsInput(SessionInput):
    provider: WireFormat | None = Field(None, description="Whose rules to apply. Default: the likeliest.")
    rule: str | None = Field(None, description="List only this rule's findings, up to 200 of them.")


class Findings(TypedDict):
    provider: str
    findings: list[Finding]
    counts: dict[str, int]


@operation("v/ops/session/findings", "List a session's findings", READ, state="any", read_only=True)
async def findings(call: Call, args: FindingsInput) -> Findings:
    """What to look at first: runs of failures, a call repeated, arguments that break a tool's schema, a
    result that swamps the context, cut-off replies, cache misses, what a summary dropped, and whatever the
    provider would refuse. Those last have a `source`, and session/repair mends them.

    The newest five of each rule are listed, and `counts` counts them all."""
    session, setup = call.session, await setup_at(call)
    provider = args.provider or likely_provider(session, setup)
    key = ("findings", provider, hash(repr(setup)))
    found = await db(
        derived.remembered, session, history_of(session), key, lambda: _findings(call, setup, provider)
    )
    if session.busy:  # Its last calls are still running.
        newest = (await db(replies, session))[-1:]
        found = [each for each in found if each["rule"] != "missing-result" or each["index"] not in newest]
    by_rule: dict[str, list[Finding]] = {}
    for finding in found:
        by_rule.setdefault(finding["rule"], []).append(finding)
    listed = (
        by_rule.get(args.rule, [])[-LISTED:]
        if args.rule
        else [f for each in by_rule.values() for f in each[-_OF_A_RULE:]]
    )
    return {
        "provider": provider,
        "findings": listed,
        "counts": {rule: len(each) for rule, each in by_rule.items()},
    }


def _findings(call: Call, setup: Setup, provider: str) -> list[Finding]:
    session = call.session
    turns = derived.facts(session)
    found = [finding for check in CHECKS for finding in check(turns)]
    found += _bad_arguments(call, setup)
    found += _lossy_summaries(session)
    found += [{**problem} for problem in problems_in(session, provider)]
    return found


def _bad_arguments(call: Call, setup: Setup) -> Iterator[Finding]:
    """Each reply is held to the tools that it was offered."""
    session = call.session
    offers = {0: setup.tools}
    if call.agent.settings.is_recorded:
        offers = dict(session.notes.filter(key="tools").order_by("index").values_list("index", "value"))
    for (start, tools), end in zip(offers.items(), [*offers, session.size][1:], strict=True):
        if tools:
            rows = enumerate(history_of(session)[start:end].columns("calls", "body"), start)
            yield from misfits(
                ((index, jsontext.loads(body)) for index, (calls, body) in rows if calls), tools
            )


def _lossy_summaries(session: Session) -> Iterator[Finding]:
    for index in session.records:
        # Small numbers go missing from every summary.
        if lost := [item["text"] for item in dropped_by(session, index) if item["kind"] != "number"]:
            more = f" and {len(lost) - 2:,} more" if len(lost) > 2 else ""
            message = f"Gone from the prompt, though the user gave them: {', '.join(lost[:2])}{more}."
            yield {"index": index, "rule": "summary-drops", "message": message}
