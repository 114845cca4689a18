"""A shop assistant on LangGraph, through OpenAI Chat Completions. It knows nothing of Venue."""

from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

SYSTEM_PROMPT = "You work for a small shop. Look an order up before you refund it."
ORDERS = {"4417": {"item": "kettle", "paid": 39.0, "status": "arrived broken"}}


@tool
def look_up_order(order_id: str) -> dict:
    """Find an order by its number."""
    return ORDERS.get(order_id, {"error": "no such order"})


@tool
def refund(order_id: str, amount: float) -> str:
    """Pay money back for an order."""
    print(f"Refunding {amount:.2f} for order {order_id}")
    return "Refunded."


tools = [look_up_order, refund]
model = ChatOpenAI(model="gpt-4.1-mini").bind_tools(tools)


def think(state: MessagesState) -> dict:
    return {"messages": [model.invoke([("system", SYSTEM_PROMPT), *state["messages"]])]}


graph = StateGraph(MessagesState)
graph.add_node(think)
graph.add_node("tools", ToolNode(tools))
graph.add_edge(START, "think")
graph.add_conditional_edges("think", tools_condition)
graph.add_edge("tools", "think")

if __name__ == "__main__":
    state = graph.compile().invoke({"messages": [("user", "Please refund order 4417.")]})
    print(state["messages"][-1].text)
