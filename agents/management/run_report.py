"""What `venue record` tells the user, on standard error, while their program runs."""

import sys
from contextlib import suppress
from itertools import islice
from pathlib import Path

from agents import jsontext
from agents.models.proxy import Held, ProxyKey
from agents.runtime.address import url_for
from agents.runtime.recording import replay, wording
from agents.store import faults, held

_LISTED = 30  # Sessions, and a replay's calls.
_CAUSES = {
    "claude": "Claude Code may be set to use Bedrock, Vertex or Foundry, or have a managed base URL.",
    "codex": "Codex may be using another provider or a ChatGPT sign-in.",
}
_USUAL_CAUSE = (
    "Most likely the program sets its base URL in code, uses an SDK other than OpenAI's or Anthropic's,"
    " runs in a container that does not inherit OPENAI_BASE_URL and ANTHROPIC_BASE_URL, or ended before its"
    " first call."
)


def say(text: str) -> None:
    print(f"venue: {jsontext.harmless(text)}", file=sys.stderr, flush=True)


def list_calls_ahead(plan: replay.Replay) -> None:
    tools = replay.tools_ahead(plan)
    if not tools:
        return
    lines = ["Your program's own tools will really run these calls:"]
    for _, index, call in islice(replay.calls_ahead(plan), _LISTED):
        note = "" if call["name"] in plan.allow else "  (held first)"
        lines.append(f"  {index:>4}  {call['name']} {jsontext.as_text(call['arguments'])[:100]}{note}")
    if tools.total() > _LISTED:
        lines.append("  In all: " + ", ".join(f"{name} {count} times" for name, count in tools.most_common()))
    if not set(tools) <= set(plan.allow):
        lines.append("To let a tool run without asking, add --allow TOOL.")
    say("\n".join(lines))


class RunReport:
    def __init__(self, key: ProxyKey, url: str) -> None:
        self.key, self.url = key, url
        self.page = url + url_for(key.agent.name)
        self.sessions = 0
        self.told: set[str] = set()
        say(f"{'Replaying' if key.replay else 'Recording'} into {self.page}")
        if point := held.breakpoint_of(key.agent):
            say(f"A breakpoint is set: {wording.breakpoint(point)}.")

    def update(self) -> bool:
        """Tell what is new. Returns whether a call is held."""
        with suppress(faults.Unavailable), faults.explained():
            self._tell_sessions()
            waiting = list(held.waiting().filter(key=self.key))
            for call in waiting:
                if call.id not in self.told:
                    self._tell_held(call)
            return bool(waiting)
        return False

    def finish(self, command: list[str]) -> None:
        self._tell_sessions()
        key = ProxyKey.objects.filter(pk=self.key.pk).first() or self.key
        if (more := key.tracks.count() - _LISTED) > 0:
            say(f"{more} more sessions are at {self.page}")
        if key.unrecorded:
            say(f"{key.unrecorded} of the calls could not be recorded. The last because: {key.problem}")
        elif not self.sessions:
            say(f"No model call arrived. {_CAUSES.get(Path(command[0]).stem, _USUAL_CAUSE)}")
        if key.replay and self.sessions:
            then = ", and then the model was called" if key.replay["live"] else ""
            say(f"Replies that came from the recording: {key.replay['answered']}{then}.")

    def _tell_sessions(self) -> None:
        first = self.key.tracks.order_by("pk").values_list("session__sid", flat=True)[:_LISTED]
        for session_id in first if self.sessions < _LISTED else ():
            if session_id not in self.told:
                self.told.add(session_id)
                self.sessions += 1
                say(f"Session {self.page}sessions/{session_id}/")

    def _tell_held(self, call: Held) -> None:
        self.told.add(call.id)
        diff = f"\n{call.detail['diff']}" if "diff" in call.detail else ""
        say(f"{wording.why_held(call)}{diff}\nAnswer or release it at {self.url}/held/{call.id}/")
