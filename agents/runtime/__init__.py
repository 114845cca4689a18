"""Runs operations, jobs and cycles, joining the harness to the store and the outside."""
