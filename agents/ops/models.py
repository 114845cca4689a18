"""Models as operations: from messages to a reply."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pydantic import Field

from agents.errors import Refused
from agents.harness.config import AgentConfig, Definition
from agents.harness.request import ModelRequest
from agents.harness.turns import Turn
from agents.harness.validation import checked_turn
from agents.ops.shapes import present
from agents.outbound import providers
from agents.runtime.authority import INVOKE
from agents.runtime.call import Call
from agents.runtime.models import SCRIPTS, Script, endpoint_for
from agents.runtime.registry import Input, operation


class ModelInput(Input):
    messages: list[Any] = Field(description="The prompt, as turns.")
    tools: list[Definition] | None = None
    model: str | None = None
    max_tokens: int | None = Field(None, ge=1)
    temperature: float | None = None
    top_p: float | None = None
    response_format: str | dict[str, Any] | None = None
    provider_options: dict[str, dict[str, Any]] | None = Field(
        None, description="Further keys of the request body, under the name of its format."
    )

    def request(self) -> ModelRequest:
        messages = [checked_turn(turn, f"messages[{index}]") for index, turn in enumerate(self.messages)]
        tools = [tool.plain() for tool in self.tools or ()]
        return ModelRequest(
            messages, tools, present(**self.model_dump(by_alias=True, exclude={"messages", "tools"}))
        )


def scripted(path: str, title: str) -> Callable[[Script], Script]:
    """Declare a model that follows a script instead of calling a provider."""

    def declare(script: Script) -> Script:
        async def reply(call: Call, args: ModelInput) -> Turn:
            return script(args.request())

        reply.__doc__ = f"A scripted model. {script.__doc__}"
        example = {"messages": [{"role": "user", "content": "Hello"}]}
        operation(path, title, INVOKE, read_only=True, example=example)(reply)
        SCRIPTS[path] = script
        return script

    return declare


def _declare_provider(path: str, name: str, format_: str) -> None:
    async def reply(call: Call, args: ModelInput) -> Turn:
        endpoint, timeout_ms = endpoint_for(call.caller.user, path), AgentConfig().model_timeout
        answer = await providers.complete(endpoint, args.request(), timeout_s=timeout_ms / 1000)
        call.tokens = answer.get("tokens")
        return answer

    reply.__doc__ = (
        f"Ask a model of the provider {name} for one reply, in the {format_} format. No tool runs."
        " An agent uses it by giving this path as its config.llmOperation."
    )
    operation(path, f"Model: {name}", INVOKE)(reply)


with suppress(Refused):  # Every command reports a broken venue.toml before it does anything.
    for _path, _endpoint in providers.endpoints().items():
        _declare_provider(_path, _endpoint.name, _endpoint.format)
