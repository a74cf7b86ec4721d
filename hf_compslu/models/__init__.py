"""Configs and models. They import only each other, torch and transformers, so they also work as remote code."""
