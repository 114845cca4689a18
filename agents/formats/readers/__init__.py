"""One module for each transcript format, and what they share."""
