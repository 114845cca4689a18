"""Where each row of a log went, for the rows that refer to it later."""

from typing import Any

from agents.formats.readers.threads import Recent
from agents.formats.readers.values import object_at
from agents.formats.wire.fields import Json, as_list, as_string


class Places(Recent[tuple[str, range]]):
    """By a row's id: its session's key, and the indexes of the entries that it became."""

    def locate(self, row: Json, start: int, end: int) -> None:
        if (uuid := as_string(row.get("uuid"))) in self:
            self[uuid] = self[uuid][0], range(start, end)

    def session_of(self, uuid: Any) -> str:
        return self._place(uuid)[0]

    def kept_by(self, compaction: Json) -> list[int]:
        listed = as_list(object_at(compaction, "preservedMessages").get("uuids"))
        if kept := [index for uuid in listed for index in self._place(uuid)[1]]:
            return kept
        segment = object_at(compaction, "preservedSegment")
        (known, head), (_, tail) = self._place(segment.get("headUuid")), self._place(segment.get("tailUuid"))
        return list(range(head.start, tail.stop)) if known else []

    def _place(self, uuid: Any) -> tuple[str, range]:
        return self.get(as_string(uuid), ("", range(0)))
