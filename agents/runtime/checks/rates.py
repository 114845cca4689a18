"""A check that asks a model for a rate."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from agents.analysis.checks.shape import Check
from agents.errors import Refused
from agents.harness.loop import next_prompt
from agents.harness.profile import Profile
from agents.harness.request import ModelRequest
from agents.models.agents import OPERATOR
from agents.runtime.checks.stepping import opening
from agents.runtime.models import model_for, with_model
from agents.runtime.spending import Spender, estimated_cost


async def shortfall(
    check: Check, profile: Profile, request: ModelRequest, spender: Spender, announce: Callable[[str], None]
) -> list[str]:
    """What to report if the model does it too rarely. Raises Refused if failed calls leave that unknown."""
    wanted = check.rate
    assert wanted is not None
    if wanted.of > spender.left:
        message = f"this takes {wanted.of} model calls, and --max-calls leaves {spender.left}"
        raise Refused(message, field="expect.rate.of")
    chosen = check.model.model_dump(exclude_none=True) if check.model else {}
    config = profile.config.model_copy(update=chosen)
    harness, frame = opening(check, with_model(replace(profile, config=config), ()))
    model = model_for(OPERATOR, harness.profile.config)
    prompt = await next_prompt(harness, frame)
    if check.command:  # What it really sent, which may no longer be the check's history.
        prompt = replace(prompt, request=replace(request, settings=prompt.request.settings))
    cost = estimated_cost(model, prompt)
    price = "price unknown" if cost is None else f"about ${wanted.of * cost:.2f}"
    announce(f"{wanted.of} model calls, {spender.width} at a time ({price})")
    asking = (spender.ask(harness, model, prompt, judge=wanted.when.verdict) for _ in range(wanted.of))
    replies = [reply for reply in await asyncio.gather(*asking) if reply]
    hits, failed = sum(map(wanted.when.shown_by, replies)), wanted.of - len(replies)
    if hits >= wanted.at_least:
        return []
    if hits + failed >= wanted.at_least:
        raise Refused(f"{failed} of {wanted.of} model calls failed. {spender.failure()}", field="expect.rate")
    return [
        f"expect.rate: the model {wanted.when} in {hits} of {len(replies)} replies, not {wanted.at_least}"
    ]
