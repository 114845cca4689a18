"""The tools that only read."""

from urllib.parse import urlencode

from agents import jsontext
from agents.api.debug.tool import Asked, Json, Tool


async def outline(asked: Asked, given: Json) -> Json:
    if "sessionId" in given:
        found = await asked.page("session/outline", given)
        return found | {"url": asked.url(found, turn=given.get("start"))}
    paging = {("offset" if key == "start" else key): value for key, value in given.items()}
    found = await asked.page("session/list", paging)
    end = given.get("start", 0) + len(found["sessions"])
    return found | ({"next": end} if end < found["total"] else {}) | {"url": f"{asked.site}/"}


async def read_turn(asked: Asked, given: Json) -> Json:
    found = await asked.page("session/turn", given, "characters")
    return found | {"url": asked.url(await _session(asked, given), turn=given["index"])}


async def search(asked: Asked, given: Json) -> Json:
    found = await asked.page("session/search", {"limit": 10, **given})
    hits = [
        _except(hit, "match", "time") | {"url": asked.url(hit, turn=hit["index"])} for hit in found["hits"]
    ]
    return found | {
        "hits": hits,
        "url": f"{asked.site}/search/?{urlencode({'q': jsontext.printable(given['query'][:200])})}",
    }


async def findings(asked: Asked, given: Json) -> Json:
    found = await asked.run("session/findings", given)
    context = await asked.run("session/breakdown", _ref(given))
    brief = _except(context, "at", "growth", "definitions") | {"largest": context["largest"][:3]}
    return found | {"contextTokens": brief, "url": asked.url(await _session(asked, given))}


async def diff(asked: Asked, given: Json) -> Json:
    session = await _session(asked, given)
    if given.get("index") in session["compactions"]:
        review = await asked.run("session/compaction", {**_ref(given), "index": given["index"]})
        return _except(review, "prompt") | {"url": asked.url(session, turn=given["index"])}
    found = await asked.run("session/diff", given)
    differences = [_marked(difference) for difference in found["differences"]]
    return found | {
        "differences": differences,
        "url": asked.url(session, turn=found["index"], panel="prompt"),
    }


async def compare(asked: Asked, given: Json) -> Json:
    found = await asked.page("session/compare", {"limit": 10, **given})
    left = found["left"]
    return found | {
        "rows": [_marked(row) for row in found["rows"]],
        "setup": [_marked(difference) for difference in found["setup"]],
        "url": asked.url(found["right"], "compare/", agent=left["agentId"], other=left["sessionId"]),
    }


async def _session(asked: Asked, given: Json) -> Json:
    """With its ids in their plain form, however they were given."""
    return await asked.run("session/outline", {**_ref(given), "limit": 1})


def _ref(given: Json) -> Json:
    return {key: given[key] for key in ("agentId", "sessionId") if key in given}


def _except(holder: Json, *keys: str) -> Json:
    return {key: value for key, value in holder.items() if key not in keys}


def _marked(holder: Json) -> Json:
    """Words as `git diff --word-diff` prints them, which is short and familiar."""
    if "words" not in holder:
        return holder
    forms = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}", "skipped": " …({})… "}
    return holder | {"words": "".join(forms[piece["op"]].format(piece["text"]) for piece in holder["words"])}


TOOLS = [
    Tool(
        "outline",
        "Outline a session",
        "A session's counts and its turns, a line for each: the newest, or from `start`. With `failed`, only"
        " the calls that failed. Without `sessionId`, it lists sessions, the latest first.",
        outline,
        "session/outline",
        required=(),
    ),
    Tool(
        "read_turn",
        "Read a turn",
        "One turn in full as JSON text or, with `part`, the system prompt or tools there. A long one comes in"
        " pieces: pass `next` as `offset`.",
        read_turn,
        "session/turn",
    ),
    Tool(
        "search",
        "Search sessions",
        "Find text in messages, arguments, results and archived turns. Pass `next` as `cursor` for more.",
        search,
        "session/search",
    ),
    Tool(
        "findings",
        "List findings",
        "What went wrong in a session, by turn: failures, loops, bad arguments, lossy summaries, cache misses"
        " and what the provider would refuse. Also what fills its context, in estimated tokens.",
        findings,
        "session/findings",
    ),
    Tool(
        "diff",
        "Diff a reply's prompt",
        "What changed in the prompt behind a reply since the call before, as [-removed-] and {+added+} words."
        " Given the index of a compaction, it shows what that folded and what its summary dropped.",
        diff,
        "session/diff",
    ),
    Tool(
        "compare",
        "Compare two sessions",
        "Line up a session (right) with another (left, by default its parent), from where they part.",
        compare,
        "session/compare",
    ),
]
