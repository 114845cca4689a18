"""Every operation, page and command, on shapes that nothing was tuned to."""
