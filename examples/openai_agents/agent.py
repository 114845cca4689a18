"""A shop assistant on the OpenAI Agents SDK, through streamed Responses. It knows nothing of Venue."""

import asyncio

from agents import Agent, RunConfig, Runner, function_tool

SYSTEM_PROMPT = "You work for a small shop. Look an order up before you refund it."
ORDERS = {"4417": {"item": "kettle", "paid": 39.0, "status": "arrived broken"}}


@function_tool
def look_up_order(order_id: str) -> dict:
    """Find an order by its number."""
    return ORDERS.get(order_id, {"error": "no such order"})


@function_tool
def refund(order_id: str, amount: float) -> str:
    """Pay money back for an order."""
    print(f"Refunding {amount:.2f} for order {order_id}")
    return "Refunded."


agent = Agent("Shop", instructions=SYSTEM_PROMPT, model="gpt-4.1-mini", tools=[look_up_order, refund])


async def main() -> None:
    # The SDK would upload traces straight to OpenAI, whatever the base URL.
    run = Runner.run_streamed(agent, "Please refund order 4417.", run_config=RunConfig(tracing_disabled=True))
    async for _ in run.stream_events():
        pass
    print(run.final_output)


if __name__ == "__main__":
    asyncio.run(main())
