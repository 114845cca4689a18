"""One live cycle: the harness's loop on a session, with its turns stored and its jobs settled."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from agents.errors import INTERNAL_ERROR, ModelFailed, NotFound, Refused
from agents.harness import loop
from agents.harness.frame import Task, open_frame
from agents.harness.loop import Inference
from agents.harness.prompt import shown_tools
from agents.harness.turns import Turn, result_of
from agents.models.cycles import Cycle, Work
from agents.runtime import settling
from agents.runtime.authority import Caller
from agents.runtime.models import model_path, ready_model
from agents.runtime.recorder import Recorder, Unsaved
from agents.runtime.settling import Ending
from agents.runtime.stage import set_stage
from agents.runtime.toolbox import Toolbox
from agents.store import bulk, cycles, timeline
from agents.store.faults import Unavailable
from agents.store.history import history_of
from agents.store.threads import db

logger = logging.getLogger(__name__)

_MOST_CRASHES = 5


class LiveCycle:
    def __init__(self, cycle: Cycle, work: list[Work], *, resumed: bool) -> None:
        self.cycle, self.work, self.resumed = cycle, work, resumed
        self.task = next((item for item in work if item.kind == Work.Kind.TASK), None)
        self.recorder = Recorder(cycle, cycle.session, self.task) if cycle.session else None

    async def run(self) -> Ending:
        if self.cycle.stop or self.recorder is None:
            return Refused("Stopped")
        if self.cycle.crashes >= _MOST_CRASHES:
            return ModelFailed(f"Venue stopped {_MOST_CRASHES} times in this cycle, so it was given up")
        try:
            return await self._loop(self.recorder)
        except (Unsaved, Unavailable):
            raise
        except (cycles.Lost, NotFound):
            return Refused("Stopped")
        except Refused as refusal:
            return refusal if isinstance(refusal, ModelFailed) else ModelFailed(str(refusal))
        except Exception:
            logger.exception("A cycle of %s failed", self.cycle.agent.name)
            return ModelFailed(INTERNAL_ERROR)

    async def _loop(self, recorder: Recorder) -> loop.Outcome:
        agent, work = self.cycle.agent, self.task
        if self.resumed:
            await db(self._recall, recorder)
        stage = await set_stage(agent, recorder.session)
        config = stage.profile.config
        model = recorder.watching(await ready_model(agent.owner_id, config))
        task = Task(work.jid or "", work.content, work.schema, work.strict) if work else None
        frame = open_frame(config.flavour, stage.conversation, task=task, midway=True)
        frame = replace(frame, task_open=frame.task_open and not recorder.trace.task)
        depth = max((item.depth for item in self.work), default=0)
        tools = Toolbox(stage, Caller(agent.owner_id, depth=depth, within=(agent.pk,)))
        harness = replace(stage.harness(tools), record=recorder.record)
        return await loop.run(harness, model, frame, recorder.trace)

    def _recall(self, recorder: Recorder) -> None:
        """Tell the trace what the cycle had done when its last process stopped."""
        history = history_of(recorder.session)[self.cycle.first :]
        recorder.stored = dict(zip(history.ids(), history.entries(), strict=True))
        op = model_path(self.cycle.agent.settings) or ""
        recorder.trace.inferences += _inferences(recorder.stored.values(), op)
        recorder.trace.usage += [turn.get("tokens") for turn in recorder.stored.values()]

    def end(self, ending: Ending) -> None:
        """Call it within `agents.locked`, holding the recorder's lock. Raises Lost."""
        cycle, recorder = self.cycle, self.recorder
        session = cycle.session = recorder.session if recorder and bulk.lock(recorder.session) else None
        if (stop := cycles.stop_reason(cycle)) is not None:
            ending = Refused(stop)
        if session is None or recorder is None:
            cycles.close(cycle, None, failed=True)
            return
        if stop is not None:  # A late reply is dropped, but results are what really happened.
            recorder.trace.task = None
            recorder.waiting = [turn for turn in recorder.waiting if turn.get("role") == "tool"]
        recorder.write()
        recorder.add_side_usage()
        results = settling.settle(cycle, self.work, ending, recorder.trace)
        prompt = recorder.first_prompt
        briefing = prompt and {"context": prompt.shown[: prompt.lead], "tools": shown_tools(prompt.request)}
        cycles.close(
            cycle,
            session,
            failed=settling.failure_of(ending) is not None,
            tokens=recorder.trace.tokens,
            briefing=briefing and timeline.briefing_for(session, briefing),
            detail=timeline.fold(self._detail(recorder, ending, results), recorder.stored),
        )

    def _detail(self, recorder: Recorder, ending: Ending, results: dict[str, Any]) -> dict[str, Any]:
        inferences: list[Any] = recorder.trace.inferences
        made_here = (step for step in _in_order(inferences) if step["ts"] >= recorder.began)
        for step, call in zip(made_here, recorder.calls, strict=False):
            if call.request:
                step["requestId"] = call.request
        failure = settling.failure_of(ending)
        optional = {
            "error": failure and str(failure),
            "messages": [
                {"message": item.content, "caller": item.caller} | ({"jobId": item.jid} if item.jid else {})
                for item in self.work
                if item is not self.task
            ],
            "tasks": self.task and [{"id": self.task.jid, "input": self.task.content}],
            "taskResults": results,
        }
        return {
            "result": ending.response if isinstance(ending, loop.Outcome) else f"Error: {ending}",
            **{key: value for key, value in optional.items() if value},
            "inferences": inferences,
        }


def _in_order(inferences: list[Any]) -> Iterator[Any]:
    for inference in inferences:
        yield inference
        for call in inference.get("calls", ()):
            yield from _in_order(call.get("frame", {}).get("inferences", []))


def _inferences(turns: Iterable[Turn], op: str) -> list[Inference]:
    found: list[Inference] = []
    for turn in turns:
        if turn.get("role") == "assistant" and "ms" in turn:
            reply = timeline.as_reply(turn)
            found.append({"ts": turn["ts"] - turn["ms"], "ms": turn["ms"], "op": op, "reply": reply})
        elif turn.get("role") == "tool" and found:
            call = {
                "id": turn["id"],
                "name": turn["name"],
                "ms": turn.get("ms", 0),
                "result": result_of(turn),
            }
            found[-1].setdefault("calls", []).append(call | ({"isError": True} if "isError" in turn else {}))
    return found
