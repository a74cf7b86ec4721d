"""Utterances in, new utterances out."""
