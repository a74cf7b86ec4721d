"""Intents and slots from a few short examples."""

__version__ = "0.1.0"
