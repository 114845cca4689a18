from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


def echo(x: int) -> int:
    """Return the input."""
    return x


builder = StateGraph(MessagesState)
builder.add_node("model", lambda state: {"messages": [("ai", "ok")]})
builder.add_node("tools", ToolNode([echo]))
builder.add_edge(START, "model")
builder.add_conditional_edges("model", tools_condition)
builder.add_edge("tools", "model")
graph = builder.compile()
