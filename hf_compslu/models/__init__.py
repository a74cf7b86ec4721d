"""Configs and models. They import only each other, torch and transformers, so they also work as remote code."""

# The first import of transformers registers these models, which must not happen while one is half imported.
import transformers  # noqa: F401
