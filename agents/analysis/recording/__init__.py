"""Making sense of the requests that a running program sends."""
