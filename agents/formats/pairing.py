"""Finds calls without results and results without calls, as a session's entries go by."""

from collections import deque

from agents.harness.turns import Turn

_SHOWN_CHARACTERS = 80


class Pairing:
    def __init__(self) -> None:
        self.problems: list[str] = []
        self._waiting: dict[str, deque[tuple[int, str]]] = {}  # By id: each call's index and name.

    def see(self, index: int, entry: Turn) -> None:
        """Note an entry. A result that has no name takes that of its call."""
        for call in entry.get("toolCalls", ()):
            # Ids recur, and a result belongs to the latest turn that used its id.
            if call["id"] in self._waiting and self._waiting[call["id"]][0][0] != index:
                self._give_up(call["id"])
            self._waiting.setdefault(call["id"], deque()).append((index, call["name"]))
        if entry.get("role") != "tool":
            return
        if calls := self._waiting.get(entry["id"]):
            _, name = calls.popleft()
            entry["name"] = entry["name"] or name
            if not calls:
                del self._waiting[entry["id"]]
        else:
            self.problems.append(f"turn {index}: {_named('result', entry['id'], entry['name'])} has no call")

    def end(self) -> None:
        for call_id in list(self._waiting):
            self._give_up(call_id)

    def _give_up(self, call_id: str) -> None:
        for index, name in self._waiting.pop(call_id):
            self.problems.append(f"turn {index}: {_named('call', call_id, name)} has no result")


def _named(kind: str, call_id: str, name: str) -> str:
    words = (kind, call_id[:_SHOWN_CHARACTERS], name and f"({name[:_SHOWN_CHARACTERS]})")
    return " ".join(filter(None, words))
