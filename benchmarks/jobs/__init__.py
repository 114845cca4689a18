"""One module per family of jobs, each with a `run(full)` that yields rows."""
