"""LiteLLM's proxy, with no database, so that it records nothing."""

import json
from collections.abc import Iterator
from contextlib import ExitStack

from playwright.sync_api import Browser

from benchmarks.measure import Row
from benchmarks.peers import shared
from benchmarks.peers.install import program
from benchmarks.peers.upstream import upstream

NAME = "LiteLLM"
_ENV = {
    "LITELLM_MASTER_KEY": shared.KEY,
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
}


def run(browser: Browser) -> Iterator[Row]:
    with ExitStack() as stack:
        model = stack.enter_context(upstream())
        route = {"model": "openai/stub", "api_base": model, "api_key": "x"}
        config = json.dumps({"model_list": [{"model_name": "stub", "litellm_params": route}]})
        argv = [program("litellm"), "--host", "127.0.0.1", "--port", "{port}", "--config", "config.yaml"]
        proxy = yield from shared.serve(
            stack, argv, "/health/liveliness", _ENV, lambda home: (home / "config.yaml").write_text(config)
        )
        yield from shared.added_latency(model, f"{proxy.url}/v1")
