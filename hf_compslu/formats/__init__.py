"""Reading, checking and writing training data."""

from hf_compslu.formats.checks import check
from hf_compslu.formats.reading import read, read_dataset, read_splits
from hf_compslu.formats.schema_file import read_schema
from hf_compslu.formats.writing import write_corpus, write_jsonl

__all__ = ["check", "read", "read_dataset", "read_schema", "read_splits", "write_corpus", "write_jsonl"]
