"""Running a check's command against its saved replies, to see what the program really sends."""

import asyncio
from pathlib import Path
from typing import Any

from agents.analysis.checks.shape import Check
from agents.analysis.checks.snapshot import Seen
from agents.errors import Refused
from agents.harness.config import read_config
from agents.harness.flavours import RECORDED
from agents.harness.profile import Profile
from agents.harness.request import ModelRequest
from agents.harness.turns import ToolCall, Turn, is_failure, read_arguments, result_of
from agents.outbound import providers

_OUTPUT_SHOWN = 2000


async def play(check: Check, folder: Path) -> tuple[Seen, Profile]:
    from agents.proxy import offline  # It loads a server, which most checks have no use for.

    assert check.command is not None
    replies = check.replies
    try:
        played = await asyncio.to_thread(
            offline.play, check.command, replies, cwd=folder, timeout_s=check.timeout
        )
    except (OSError, ValueError, Refused) as error:
        raise Refused(f"the command cannot be run: {error}", field="command") from None
    # The number of the request that the reply answers.
    if (answered := len(replies) - (check.reply is not None) - played.brought) < 0:
        raise Refused("the command's first request already holds this reply", field="reply")
    calls = (check.reply or {}).get("toolCalls", [])
    continues = bool(calls) and len(played.requests) > answered + 1
    if len(played.requests) <= answered or (not continues and (played.status or played.timed_out)):
        ending = (
            f"ran past its timeout of {check.timeout} s"
            if played.timed_out
            else f"exited with {played.status}"
        )
        progress = f"after {len(played.requests)} of {answered + 1 + bool(calls)} model calls"
        raise Refused(
            f"the command {ending} {progress}\n{played.output[-_OUTPUT_SHOWN:]}".strip(), field="command"
        )

    asked = played.requests[answered + continues]
    request = ModelRequest(
        asked.setup.before(asked.turns), asked.setup.tools or [], asked.setup.settings or {}
    )
    made = [_answered(call, asked.turns if continues else []) for call in calls]
    seen = Seen(request, made, check.reply and ("continues" if continues else "ends"))
    config = read_config({"operation": RECORDED.path, "llmOperation": providers.VENDORS[asked.format]})
    return seen, Profile(config, "", "", system=asked.setup.system, settings=request.settings)


def _answered(call: ToolCall, turns: list[Turn]) -> dict[str, Any]:
    turn = next((t for t in reversed(turns) if t["role"] == "tool" and t.get("id") == call["id"]), Turn())
    failed = turn.get("isError", False) or is_failure(result_of(turn))
    result = read_arguments(result_of(turn)) if turn else None
    return {"name": call["name"], "arguments": call["arguments"], "failed": failed, "result": result}
