import asyncio

from agents.harness.apply import apply
from agents.harness.config import read_config
from agents.harness.conversation import Conversation
from agents.harness.frame import open_frame
from agents.harness.profile import Profile, Tool
from agents.harness.reply import read_reply
from agents.harness.world import Answer, Harness


class Functions:
    """Tools that are plain coroutines."""

    def __init__(self, **functions):
        self.functions = functions

    async def known(self, calls):
        return {}

    async def run(self, operation, arguments):
        return Answer(await self.functions[operation]())


def run(names, subgoal=None, **functions):
    config = read_config({"operation": "v/ops/goaltree/chat", "tools": ["subgoal"]})
    tools = [Tool({"name": name, "description": "", "parameters": {}}, "config", name) for name in functions]
    harness = Harness(Profile(config, "did:test", "test", tools, []), Functions(**functions), 10)
    reply = read_reply({"toolCalls": [{"name": name, "arguments": {"description": "x"}} for name in names]})
    applied = apply(harness, open_frame(config.flavour, Conversation()), reply, 0, subgoal)
    return asyncio.run(asyncio.wait_for(applied, 10)).calls


def test_neighbours_run_together_and_keep_their_order():
    barrier, finished = asyncio.Barrier(2), []

    async def slow():
        await barrier.wait()
        await asyncio.sleep(0.01)
        finished.append("slow")
        return "slow"

    async def quick():
        await barrier.wait()
        finished.append("quick")
        return "quick"

    calls = run(["slow", "quick"], slow=slow, quick=quick)
    assert finished == ["quick", "slow"]
    assert [(call["result"], "ms" in call) for call in calls] == [("slow", True), ("quick", True)]


def test_a_control_tool_runs_alone():
    log = []

    async def span(name):
        log.append(f"{name} starts")
        await asyncio.sleep(0.005)
        log.append(f"{name} ends")

    async def subgoal(frame):
        return Answer(await span("control"))

    run(["before", "subgoal", "after"], subgoal, before=lambda: span("before"), after=lambda: span("after"))
    assert log == [f"{name} {edge}" for name in ("before", "control", "after") for edge in ("starts", "ends")]
