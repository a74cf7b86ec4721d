"""Text in, parse out."""
