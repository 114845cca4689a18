"""Timings of Venue. `python -m benchmarks [NAME...]` runs modules of benchmarks/jobs."""
