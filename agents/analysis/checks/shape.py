"""What a check file holds."""

import re
import shlex
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from agents.analysis.experiments.behaviour import Behaviour, Word
from agents.errors import Refused
from agents.harness.reply import read_reply
from agents.harness.turns import Turn
from agents.harness.validation import checked_turn, validated

SUFFIXES = (".check.yaml", ".check.yml")

Outcome = Literal["continues", "ends", "completes", "fails"]


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is no regular expression: {error}") from None
    return text


def _words(command: Any) -> Any:
    return shlex.split(command) if isinstance(command, str) else command


Command = Annotated[list[str], Field(min_length=1), BeforeValidator(_words)]


class _Shape(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", alias_generator=to_camel, defer_build=True)


class RateWanted(_Shape):
    when: Behaviour
    of: int = Field(ge=1, le=250, description="How many replies to ask for.")
    at_least: int = Field(ge=1, description="How many of them must do it.")


class CallWanted(_Shape):
    name: str
    arguments: Any = None
    failed: bool = False
    result: Any = None


class PromptWanted(_Shape):
    system: str = ""
    tools: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    messages: list[Any] = []
    contains: list[Word] = []
    lacks: list[Word] = []


class Expect(_Shape):
    """Only the keys that a file gives are checked."""

    calls: list[CallWanted] = []
    outcome: Outcome = "continues"
    response: Any = None
    prompt: PromptWanted | None = None
    rate: RateWanted | None = None


class Ignore(_Shape):
    fields: list[str] = []
    patterns: list[Annotated[Word, AfterValidator(_pattern)]] = []


class ModelChoice(_Shape):
    llm_operation: str | None = None
    model: str | None = None


class Check(_Shape):
    name: str | None = None
    agent: Word | None = None
    command: Command | None = None
    timeout: int = Field(120, ge=1, le=3600)  # Seconds, for a command.
    history: list[Any] = []
    task: Any = None
    pending: list[dict[str, Any]] = []
    workspace: dict[str, Any] = {}
    reply: Any = None
    results: dict[str, Any] = {}
    model: ModelChoice | None = None
    ignore: Ignore | None = None
    expect: Expect | None = None

    @property
    def rate(self) -> RateWanted | None:
        return self.expect.rate if self.expect else None

    @property
    def replies(self) -> list[Turn]:
        """What a command is answered with, in order."""
        return [turn for turn in (*self.history, self.reply) if turn and turn.get("role") == "assistant"]

    @property
    def replayed_tools(self) -> list[str]:
        """The tools that a command will really run."""
        calls = (call for reply in self.replies for call in reply.get("toolCalls", ()))
        return list(dict.fromkeys(call["name"] for call in calls)) if self.command else []


def read_check(value: Any) -> Check:
    """With `history` and `reply` as turns. A refusal names the field at fault."""
    if not isinstance(value, dict):
        raise Refused("this is no check: it needs agent or command, history, reply and expect")
    check = validated(Check.model_validate, value)
    check.history = [_entry(entry, f"history[{index}]") for index, entry in enumerate(check.history)]
    check.reply = None if check.reply is None else read_reply(check.reply, "reply")
    ids = {call["id"] for call in (check.reply or {}).get("toolCalls", ())}
    expected = check.expect.model_fields_set if check.expect else set()
    faults = [
        ((check.agent is None) == (check.command is None), "command", "give either agent or command"),
        ((check.reply is None) == (check.rate is None), "reply", "give either reply or expect.rate"),
        (
            check.rate and check.rate.at_least > check.rate.of,
            "expect.rate.atLeast",
            "atLeast is more than of",
        ),
        *(
            (check.rate and key in expected, f"expect.{key}", f"expect.{key} needs a reply")
            for key in ("calls", "outcome", "response")
        ),
        *(
            (
                check.command and value.get(key),
                key,
                f"a command has its own tools and input, so it takes no {key}",
            )
            for key in ("results", "workspace", "task", "pending")
        ),
        (check.command and "response" in expected, "expect.response", "a command's response cannot be seen"),
        *(
            (key not in ids, f"results.{key}", f"the reply has no call with the id {key}")
            for key in check.results
        ),
    ]
    for at_fault, field, reason in faults:
        if at_fault:
            raise Refused(reason, field=field)
    return check


def _entry(entry: Any, name: str) -> Turn:
    if not (isinstance(entry, dict) and entry.keys() == {"summary", "turns"}):
        return checked_turn(entry, name)
    if not isinstance(entry["summary"], str) or type(entry["turns"]) is not int:
        raise Refused(f"{name} must have text as its summary and a number as its turns", field=name)
    return {"summary": entry["summary"], "turns": entry["turns"]}
