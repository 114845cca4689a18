"""An experiment's model calls: counted against a hard limit, a few at a time, with progress on the job."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any, NotRequired

from typing_extensions import TypedDict

from agents import config as operator
from agents.analysis.facts import BYTES_PER_TOKEN
from agents.errors import ModelFailed
from agents.harness import loop
from agents.harness.prompt import Prompt
from agents.harness.turns import Tokens, Turn, sum_tokens
from agents.harness.world import Harness, Model
from agents.outbound import prices
from agents.runtime.call import Call
from agents.runtime.models import ProviderModel
from agents.store import jobs
from agents.store.threads import db

_REPLY_TOKENS = 300  # A guess, for estimates.
_PROGRESS_S = 0.25
_PAUSE_S = 0.25  # Before a retry, for each failure in a row.
_HOPELESS = 8  # Failures in a row. A wrong key or a stopped server should not use up the budget.
_ERRORS_KEPT = 5


class Failure(TypedDict):
    error: str
    count: int


class Spent(TypedDict):
    modelCalls: int
    maxCalls: int
    failedCalls: int
    errors: list[Failure]
    tokens: NotRequired[Tokens]
    cost: NotRequired[float]


def model_name(model: Model, prompt: Prompt) -> str:
    default = model.endpoint.model if isinstance(model, ProviderModel) else None
    return prompt.facts.get("model") or default or model.path


def estimated_tokens(prompt: Prompt) -> int:
    return prompt.facts["budget"]["used"] // BYTES_PER_TOKEN


def estimated_cost(model: Model, prompt: Prompt) -> float | None:
    """Of one call, or None if the model's price is unknown."""
    if not isinstance(model, ProviderModel):
        return 0.0
    return prices.cost(
        model_name(model, prompt), {"input": estimated_tokens(prompt), "output": _REPLY_TOKENS}
    )


class Spender:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.width = operator.settings().limits.concurrent_model_calls
        self.calls = 0
        self.errors = Counter[str]()
        self.usage: list[Tokens | None] = []
        self.costs: list[float | None] = []
        self._slots = asyncio.Semaphore(self.width)
        self._streaks = Counter[tuple[str, str]]()

    @property
    def left(self) -> int:
        return self.limit - self.calls

    def failure(self) -> ModelFailed:
        return ModelFailed(self.errors.most_common(1)[0][0])

    async def ask(
        self,
        harness: Harness,
        model: Model,
        prompt: Prompt,
        again: bool = False,
        judge: Callable[[Turn], bool | None] = bool,
    ) -> Turn | None:
        """One request, never retried by the SDK. None if it failed, or if there is no point in making it.

        `again` first waits out any recent failures. A reply that `judge` cannot decide counts as failed.
        """
        name = model_name(model, prompt)
        if isinstance(model, ProviderModel):
            model = replace(model, retries=0)
        key = (model.path, name)
        if again and self._streaks[key] < _HOPELESS:
            await asyncio.sleep(_PAUSE_S * self._streaks[key])
        async with self._slots:
            if not self.left or self._streaks[key] >= _HOPELESS:
                return None
            self.calls += 1
            await asyncio.sleep(0)  # A scripted model never waits, and would hold up the server.
            try:
                reply = await loop.infer(harness, model, prompt, loop.Trace())
                self._count(reply, name)
                if judge(reply) is None:
                    raise ModelFailed("The reply was cut off (finishReason: length). Raise config.maxTokens.")
            except ModelFailed as error:
                if error.reply:
                    self._count(error.reply, name)
                self.errors[str(error)] += 1
                self._streaks[key] += 1
                return None
        self._streaks[key] = 0
        return reply

    def _count(self, reply: Turn, model: str) -> None:
        self.usage.append(reply.get("tokens"))
        self.costs.append(prices.cost(reply.get("model") or model, reply.get("tokens")))

    def spent(self) -> Spent:
        spent: Spent = {
            "modelCalls": self.calls,
            "maxCalls": self.limit,
            "failedCalls": self.errors.total(),
            "errors": [{"error": text, "count": n} for text, n in self.errors.most_common(_ERRORS_KEPT)],
        }
        if tokens := sum_tokens(self.usage):
            spent["tokens"] = tokens
        if self.costs and None not in self.costs:
            spent["cost"] = round(sum(filter(None, self.costs)), 6)
        return spent


@asynccontextmanager
async def reporting(call: Call, spender: Spender, so_far: Callable[[], Any]) -> AsyncIterator[None]:
    """Keep `so_far()` on the job as its progress, and leave it there if the job is cancelled or fails."""

    async def note() -> None:
        call.tokens = sum_tokens(spender.usage)
        if call.job:
            await db(jobs.note_progress, call.job, so_far(), call.tokens)

    ended = asyncio.Event()

    async def keep_noting() -> None:
        noted = None
        while not ended.is_set():
            if noted != (noted := (spender.calls, len(spender.usage), spender.errors.total())):
                await note()
            with suppress(TimeoutError):
                await asyncio.wait_for(ended.wait(), _PROGRESS_S)

    noting = asyncio.create_task(keep_noting())
    try:
        yield
    finally:
        ended.set()
        await noting  # So that an older note cannot land after the last one.
        await note()
