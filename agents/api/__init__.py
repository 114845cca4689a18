"""The REST and MCP doors."""
