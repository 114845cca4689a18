"""Seeded random histories, as broken as real ones get, and random JSON for fuzzing."""

import copy

IDS = ["a", "b", "call_1", "", "0", "x" * 70 + "1", "x" * 70 + "2", "functions.f:0", "half \ud83e"]
NAMES = ["look", "look.up", "look_up", "n" * 140, "", "9lives", "поиск"]
TEXTS = ["hello", "two\nlines", "", " ", "half \ud83e", "naïve 🙂", {"n": 7340032000000000123}, None]
ARGUMENTS = [{}, {"to": "Oban"}, {"n": 2**70}, '{"port": "Os', [1]]
PARTS = [
    {"type": "thinking", "text": "hm", "format": "anthropic", "raw": {"signature": "c2ln"}},
    {"type": "thinking", "text": "hm", "format": "anthropic"},
    {"type": "thinking", "text": "hm", "format": "openai-responses", "raw": {"id": "rs_1"}},
    {"type": "thinking", "text": "hm"},
    {"type": "image", "mediaType": "image/png", "data": "aGk="},
    {"type": "image", "url": "https://example.com/a.png"},
    {"type": "file", "mediaType": "application/pdf", "data": "aGk="},
    {"type": "text", "text": "more"},
    {"type": "unknown", "format": "elsewhere", "raw": {"type": "video"}},
]


def history(rng, length=10):
    turns, waiting = [], []
    for _ in range(rng.randrange(length)):
        roles = ["user", "assistant", "assistant", "tool", "system", "exit"] + ["tool"] * 4 * bool(waiting)
        turn = {"role": rng.choice(roles)}
        if (text := rng.choice(TEXTS)) is not None:
            turn["content"] = text
        if turn["role"] == "assistant" and rng.random() < 0.6:
            turn["toolCalls"] = [
                {"id": rng.choice(IDS), "name": rng.choice(NAMES), "arguments": rng.choice(ARGUMENTS)}
                for _ in range(rng.randint(1, 3))
            ]
            waiting = [call["id"] for call in turn["toolCalls"]]
        elif turn["role"] == "tool":
            turn["id"] = waiting.pop(rng.randrange(len(waiting))) if waiting else rng.choice(IDS)
            turn |= {"name": "look", "isError": True} if rng.random() < 0.3 else {"name": "look"}
        elif turn["role"] == "system" and rng.random() < 0.5:
            turn["source"] = "harness"
        if rng.random() < 0.25:
            turn["parts"] = rng.sample(PARTS, rng.randint(1, 2))
        turns.append(turn)
    return turns


def tools(rng):
    return [{"name": name, "description": "", "parameters": {}} for name in rng.choices(NAMES, k=3)]


def mutated(rng, value):
    """A copy with a few values, at any depth, removed or replaced by one of another type."""
    root = [copy.deepcopy(value)]
    for _ in range(rng.randint(1, 3)):
        holder, key = rng.choice(list(_places(root)))
        if isinstance(holder, dict) and rng.random() < 0.3:
            del holder[key]
        else:
            holder[key] = rng.choice(
                [None, True, -1, 1e300, "", "x", "\ud83e", [], [[]], [{}], {}, {"type": {}}]
            )
    return root[0]


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])
