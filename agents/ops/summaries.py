"""Trying a summary before compacting with it."""

import asyncio
import re

from pydantic import Field
from typing_extensions import TypedDict

from agents.analysis.experiments.groups import form_of
from agents.errors import ModelFailed, Refused
from agents.harness.conversation import Conversation
from agents.harness.frame import open_frame
from agents.harness.loop import next_prompt
from agents.harness.turns import Turn, text_of
from agents.ops.compact import Keep
from agents.ops.sample import MOST_CALLS, subject_of
from agents.ops.shapes import ConfigChange, NotBlank, SessionInput, present
from agents.ops.step import ContextInput
from agents.runtime.authority import ADMINISTER
from agents.runtime.call import Call
from agents.runtime.registry import operation
from agents.runtime.spending import Spender, Spent, reporting
from agents.store import compaction
from agents.store.history import history_of
from agents.store.threads import db

DRAFTED = 4

_DRAFT = (
    f"Write {DRAFTED} short questions about this conversation, one to a line, whose answers someone would"
    " need to carry on with it: rules given, decisions made, facts found and work left. Call no tool."
)
_ANSWER = "\n\nAnswer briefly, from this conversation alone. Call no tool."
_CARRY_ON = "Carry on: take your next action."
_QUESTION = re.compile(r"^[\s*#>\d.)-]*(.+[?？])[\s*]*$", re.MULTILINE)


class SummaryTestInput(SessionInput):
    summary: NotBlank = Field(description="The summary that you would compact with.")
    keep: int = Keep
    questions: list[NotBlank] | None = Field(
        None, max_length=20, description=f"What to ask. Without any, the model drafts up to {DRAFTED}."
    )
    max_calls: int | None = Field(None, ge=1, le=MOST_CALLS, description="A hard limit on model calls.")
    config: ConfigChange | None = Field(
        None, description="Merged over the agent's config, for this call alone."
    )


class Replies(TypedDict, total=False):
    """A side is absent if its call failed."""

    full: Turn
    compacted: Turn
    same: bool  # The same calls, or the same words. Answers that differ may still agree.


class Answers(Replies):
    question: str


class SummaryTestOutput(Spent):
    answers: list[Answers]
    nextAction: Replies
    drafted: bool
    model: str
    notes: list[str]


def calls_for(questions: int) -> int:
    return 2 * (questions or DRAFTED) + 2 + (not questions)


@operation("v/ops/session/test-summary", "Test a summary", ADMINISTER, job=True)
async def try_summary(call: Call, args: SummaryTestInput) -> SummaryTestOutput:
    """Ask the same questions of the whole session and of the session as your summary would leave it, and ask
    each for its next action. Nothing is compacted and no tool runs.

    It makes two model calls for each question, two for the next action, and one to draft questions if you
    give none."""
    needed = calls_for(len(args.questions or ()))
    if args.max_calls is not None and args.max_calls < needed:
        raise Refused(f"maxCalls is {args.max_calls}, but this takes {needed} model calls", field="maxCalls")
    moment = args.model_dump(include={"agent_id", "session_id", "config"})
    subject = await subject_of(call, ContextInput.model_construct(**moment))
    full = subject.stage.conversation
    kept = await db(compaction.last_turns, call.session, args.keep)
    record: Turn = {"summary": args.summary, "turns": full.turns, "kept": kept}
    staying = await db(lambda: list(history_of(call.session).pick(kept).entries()))
    sides = {"full": full, "compacted": full.add([record, *staying])}
    spender, notes = Spender(needed), await db(subject.notes)
    questions = [*(args.questions or ())]
    heard: dict[tuple[str, str], Turn | None] = {}

    async def ask(conversation: Conversation, text: str) -> Turn | None:
        frame = open_frame(
            subject.stage.profile.config.flavour, conversation, [{"role": "user", "content": text}]
        )
        return await spender.ask(subject.harness, subject.model, await next_prompt(subject.harness, frame))

    async def hear(side: str, text: str) -> None:
        heard[side, text] = await ask(sides[side], text)

    def replies(text: str) -> Replies:
        both: Replies = present(**{side: heard.get((side, text)) for side in sides})
        if len(both) == len(sides):
            both["same"] = form_of(both["full"]) == form_of(both["compacted"])
        return both

    def so_far() -> SummaryTestOutput:
        return {
            "answers": [{"question": question, **replies(question + _ANSWER)} for question in questions],
            "nextAction": replies(_CARRY_ON),
            "drafted": not args.questions,
            "model": subject.model_name,
            "notes": notes,
            **spender.spent(),
        }

    async with reporting(call, spender, so_far):
        if not questions:
            if (draft := await ask(full, _DRAFT)) is None:
                raise spender.failure()
            questions += _QUESTION.findall(text_of(draft))[:DRAFTED]
            if not questions:
                raise ModelFailed("The model drafted no questions. Give your own.", field="questions")
        texts = dict.fromkeys([*(question + _ANSWER for question in questions), _CARRY_ON])
        await asyncio.gather(*(hear(side, text) for text in texts for side in sides))
    if not any(heard.values()):
        raise spender.failure()
    return so_far()
