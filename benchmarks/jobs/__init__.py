"""One module per family of jobs, each with a `run()` that yields rows."""
