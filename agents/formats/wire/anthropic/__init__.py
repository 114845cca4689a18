"""Anthropic Messages."""

FORMAT = "anthropic"
