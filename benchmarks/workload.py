"""The sessions that jobs are timed on."""

import json
import random
from typing import Any

SIZES = (100, 1_000, 10_000)

_LETTERS, _FREQUENCY = "etaoinshrdlcumwfgypbvk", range(24, 2, -1)
_seeded = random.Random(0)
_WORDS = ["".join(_seeded.choices(_LETTERS, _FREQUENCY, k=_seeded.randint(2, 9))) for _ in range(5000)]


def prose(seeded: random.Random, size: int) -> str:
    """Text that neither repeats nor compresses better than real text does."""
    return " ".join(seeded.choices(_WORDS, k=size // 3 + 1))[:size]


def rounds(turns: int, seed: int = 0) -> list[dict[str, Any]]:
    """OpenAI Chat messages in fours: 200 bytes from the user, a call, a 2 KB result and a 400-byte reply."""
    seeded, messages = random.Random(seed), []
    for number in range(turns // 4):
        call = {"name": "lookup", "arguments": json.dumps({"n": number})}
        messages += [
            {"role": "user", "content": prose(seeded, 200)},
            {"role": "assistant", "tool_calls": [{"id": f"c{number}", "type": "function", "function": call}]},
            {"role": "tool", "tool_call_id": f"c{number}", "content": prose(seeded, 2000)},
            {"role": "assistant", "content": prose(seeded, 400)},
        ]
    return messages
