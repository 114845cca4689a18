"""A program with a harness and tools of its own, which knows nothing of Venue. The demo runs it."""

import json
from collections.abc import Callable
from typing import Any

ORDERS = {"5120": {"items": {"teapot": 24, "cups": 18}, "paid": 42, "arrived_broken": ["teapot"]}}


def look_up_order(order_id: str) -> Any:
    return ORDERS.get(order_id, "Error: no such order")


def refund(order_id: str, amount: float) -> Any:
    if amount > ORDERS[order_id]["paid"]:  # type: ignore[operator]
        return "Error: that is more than was paid"
    return {"refunded": amount}


TOOLS: dict[str, tuple[Callable[..., Any], str, dict[str, str]]] = {
    "look_up_order": (look_up_order, "Find an order by its number.", {"order_id": "string"}),
    "refund": (refund, "Pay money back for an order.", {"order_id": "string", "amount": "number"}),
}


def definition(name: str) -> Any:
    _, description, fields = TOOLS[name]
    properties = {field: {"type": kind} for field, kind in fields.items()}
    schema = {"type": "object", "properties": properties, "required": list(fields)}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}


def run_tool(name: str, arguments: str) -> str:
    try:
        result = TOOLS[name][0](**json.loads(arguments))
    except (KeyError, TypeError, ValueError) as error:
        result = f"Error: {name} failed with {error!r}"
    return result if isinstance(result, str) else json.dumps(result)


def main() -> None:
    from openai import OpenAI

    client = OpenAI(timeout=None, max_retries=0)
    messages: list[Any] = [
        {"role": "system", "content": "You work for a tea shop. Refund only what arrived broken."},
        {"role": "user", "content": "The teapot in order 5120 arrived broken. Can I have my money back?"},
    ]
    for _ in range(20):
        tools = list(map(definition, TOOLS))
        reply = (
            client.chat.completions.create(model="scripted", messages=messages, tools=tools)
            .choices[0]
            .message
        )
        messages.append(reply)
        if not reply.tool_calls:
            return
        for call in reply.tool_calls:
            if call.type == "function":
                result = run_tool(call.function.name, call.function.arguments)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


if __name__ == "__main__":
    main()
