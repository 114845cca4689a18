"""What the readers of traces share: a trace records each model call whole, and no conversation."""
