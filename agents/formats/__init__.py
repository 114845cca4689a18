"""Transcript and wire formats, read into turns and written from them."""
