"""The agent loop, free of Django and of I/O: assemble a prompt, apply a reply."""
