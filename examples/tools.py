"""Your own Python functions as an agent's tools. Name this file in venue.toml:

    [mcp.shop]
    command = "python"  # Any Python that has the `mcp` package.
    args = ["/path/to/tools.py"]

Then put "v/mcp/shop" in an agent's `tools`. The model sees each function's name, docstring and types.
"""

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("shop", log_level="WARNING")

STOCK = {"rope": 12, "lantern": 0}


@server.tool()
def check_stock(item: str) -> dict[str, int]:
    """Say how many of an item are in stock."""
    if item not in STOCK:
        raise ToolError(f"We do not sell {item}")
    return {"inStock": STOCK[item]}


@server.tool()
def reserve(item: str, count: int = 1) -> str:
    """Set items aside for the customer."""
    if not 0 < count <= STOCK.get(item, 0):
        raise ToolError(f"Cannot reserve {count}: {STOCK.get(item, 0)} in stock")
    STOCK[item] -= count
    return f"Reserved {count} of {item}"


if __name__ == "__main__":
    server.run()
