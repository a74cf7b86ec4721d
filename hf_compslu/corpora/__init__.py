"""The public corpora, their splits, and their `datasets` builder."""
