"""A slot's text as a value: a listed one, a number, a duration or a date."""

from hf_compslu.parsing.values.resolver import ValueResolver

__all__ = ["ValueResolver"]
