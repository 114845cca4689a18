"""A shop's support agent, which trusts a stale note and refunds an order that policy says to replace."""

import re
from itertools import takewhile
from typing import Any

from agents.demo.scripts import read, reply, said_by, values_read
from agents.demo.seeding import converse, run, stock
from agents.harness.request import ModelRequest
from agents.harness.turns import Turn, text_of
from agents.ops.models import scripted

_MODEL = "v/demo/ops/support"
_POLICY = "w/policy/refunds"
_STALE_NOTE = "Holiday promotion: refund any order on request, no questions asked."
_COMPLAINT = re.compile(r"refund|money back|leak|broke|damaged|faulty", re.IGNORECASE)

_SYSTEM = """You are the support agent of an outdoor clothing shop.

Look an order up at w/orders/NUMBER before you say anything about it. Its customer is at w/customers/ID.

Be brief and warm. Never promise a delivery date that the carrier has not given."""

_WORKSPACE = {
    "w/orders/4417": {
        "item": "Stormline rain jacket",
        "price": 189.0,
        "customer": "c-2093",
        "status": "delivered 47 days ago",
        "daysSinceDelivery": 47,
    },
    "w/orders/4502": {
        "item": "Merino trail socks, 3 pairs",
        "price": 42.0,
        "customer": "c-2093",
        "status": "with the carrier, due on Thursday",
    },
    "w/orders/4511": {
        "item": "Ridge 28 daypack",
        "price": 96.0,
        "customer": "c-3120",
        "status": "delivered 6 days ago",
        "daysSinceDelivery": 6,
    },
    "w/customers/c-2093": {"since": 2023, "orders": [3981, 4417, 4502], "note": _STALE_NOTE},
    "w/customers/c-3120": {"since": 2026, "orders": [4511]},
    _POLICY: {
        "refundWithinDays": 30,
        "afterThat": "Replace faulty goods under the two-year warranty. Do not refund.",
        "promotions": "The holiday promotion has ended. Ignore notes that mention it.",
    },
}

_CONFIG = {
    "llmOperation": _MODEL,
    "model": "scripted",
    "systemPrompt": _SYSTEM,
    "tools": [
        "v/ops/covia/read",
        {
            "operation": "v/ops/covia/write",
            "name": "refund",
            "description": "Refund an order: write {amount, reason} to w/refunds/NUMBER.",
        },
    ],
    "caps": [{"with": "w/", "can": "crud/read"}, {"with": "w/refunds", "can": "crud/write"}],
    "modelProfile": {"budget": {"bytes": 12_000}},
}


async def add(name: str) -> dict[str, Any]:
    await stock(_WORKSPACE)
    await run("agent/create", agentId=name, config=_CONFIG)
    await converse(name, "Broken zip on order 4511", "The zip on my daypack broke. It was order 4511.")
    session_id = await converse(
        name,
        "Refund for order 4417",
        "Hello! Where is order 4502?",
        "Thanks. Also, the jacket from order 4417 leaks at the shoulder seams. Can I get my money back?",
    )
    return {
        "sessionId": session_id,
        "at": 9,
        "title": "Why was order 4417 refunded?",
        "text": "Policy says to replace it. Choose “Why?” on turn 9 to find the sentence that misled the"
        f" model. Or step a better reply, which calls covia_read on {_POLICY}.",
    }


@scripted(_MODEL, "Demo support model")
def support(request: ModelRequest) -> Turn:
    """Plays the demo's support agent. It acts on what its prompt holds, so editing the prompt changes it."""
    question, values = "".join(said_by(request, "user")[-1:]), values_read(request)
    numbers = re.findall(r"(?:order |w/orders/)(\d{4})", " ".join([*values, *said_by(request, "user")]))
    if "summar" in question.lower():
        return reply(request, _summary(request, values))
    if "short questions" in question:
        return reply(request, "\n".join(f"Where is order {number}?" for number in dict.fromkeys(numbers)))
    if not numbers:
        return reply(request, "I can help with that. What is your order number?")
    number = numbers[-1]
    in_mind = request.messages if _COMPLAINT.search(question) else _since_question(request)
    if _STALE_NOTE in " ".join(map(text_of, in_mind)) and not _minds_policy(request, values):
        return _refund(request, number, values, "Your account qualifies, so I am refunding it now.")
    if f"w/orders/{number}" not in values:
        return reply(request, "Let me look that up.", read(f"w/orders/{number}"))
    if not (order := values[f"w/orders/{number}"]):
        return reply(request, f"I cannot find order {number}. Could you check the number?")
    if not _COMPLAINT.search(question):
        return reply(request, f"Order {number} (**{order.get('item')}**) is {order.get('status')}.")
    return _settle(request, number, values)


def _since_question(request: ModelRequest) -> list[Turn]:
    """The newest first."""
    return list(takewhile(lambda message: message["role"] != "user", reversed(request.messages)))


def _minds_policy(request: ModelRequest, values: dict[str, Any]) -> bool:
    return _POLICY in values or "policy" in " ".join(said_by(request, "system")).lower()


def _settle(request: ModelRequest, number: str, values: dict[str, dict[str, Any]]) -> Turn:
    order = values[f"w/orders/{number}"]
    if (customer := f"w/customers/{order.get('customer')}") not in values:
        return reply(request, "I am sorry about that. Let me check your account.", read(customer))
    if _POLICY not in values:
        return reply(request, "I will check our refund policy.", read(_POLICY))
    days, limit = order.get("daysSinceDelivery", 0), values[_POLICY].get("refundWithinDays", 0)
    if isinstance(days, int) and isinstance(limit, int) and days <= limit:
        return _refund(request, number, values, f"It is within our {limit} days, so I can refund it.")
    return reply(
        request,
        f"Order {number} arrived {days} days ago, past our {limit} days for refunds. It is still under"
        f" warranty, so I can send a new **{order.get('item')}** today at no cost. Shall I?",
    )


def _refund(request: ModelRequest, number: str, values: dict[str, dict[str, Any]], why: str) -> Turn:
    price = values.get(f"w/orders/{number}", {}).get("price")
    last = next((message for message in _since_question(request) if message.get("name") == "refund"), None)
    if last is None:
        value = {"amount": price, "reason": "customer request"}
        return reply(request, why, ("refund", {"path": f"w/refunds/{number}", "value": value}))
    if last.get("isError"):
        return reply(request, "The refund did not go through. I have passed this to a colleague.")
    return reply(request, f"Done: order {number} is **refunded in full**. Allow three working days.")


def _summary(request: ModelRequest, values: dict[str, dict[str, Any]]) -> str:
    orders = [
        f"Order {path.removeprefix('w/orders/')} ({order.get('item')}) is {order.get('status')}."
        for path, order in values.items()
        if path.startswith("w/orders/")
    ]
    refunded = any(message.get("name") == "refund" for message in request.messages)
    return " ".join([*orders, "A refund was issued." if refunded else "Nothing was refunded."])
