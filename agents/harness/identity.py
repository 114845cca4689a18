"""Who an agent is, and what each caller is to it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Identity:
    did: str
    owner: str
    operator: str

    def relation(self, caller: str) -> str:
        user, _, agent = caller.partition(":g:")
        if caller == self.did:
            return "self"
        if agent:
            return f"same owner's agent {agent}" if user == self.owner else f"other user's agent {agent}"
        if caller == self.owner:
            return "owner"
        return "venue" if caller == self.operator else "other user"
