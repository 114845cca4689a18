"""Calls that leave the process: model providers, MCP tool servers and HTTP."""
