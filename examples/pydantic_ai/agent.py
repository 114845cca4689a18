"""A shop assistant on Pydantic AI, through Anthropic Messages. It knows nothing of Venue."""

from pydantic_ai import Agent

SYSTEM_PROMPT = "You work for a small shop. Look an order up before you refund it."
ORDERS = {"4417": {"item": "kettle", "paid": 39.0, "status": "arrived broken"}}

agent = Agent("anthropic:claude-haiku-4-5", instructions=SYSTEM_PROMPT)


@agent.tool_plain
def look_up_order(order_id: str) -> dict:
    """Find an order by its number."""
    return ORDERS.get(order_id, {"error": "no such order"})


@agent.tool_plain
def refund(order_id: str, amount: float) -> str:
    """Pay money back for an order."""
    print(f"Refunding {amount:.2f} for order {order_id}")
    return "Refunded."


if __name__ == "__main__":
    print(agent.run_sync("Please refund order 4417.").output)
