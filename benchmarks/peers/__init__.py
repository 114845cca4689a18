"""Venue and the tools that a user might pick instead, timed on the same jobs in one run."""
