"""Saved checks: their files, what they expect, and how results are reported."""
