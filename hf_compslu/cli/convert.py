"""`compslu convert`: any data as the native JSONL, with its schema."""

from pathlib import Path
from typing import Annotated

import typer

from hf_compslu.cli.common import Data, Overwrite, load_splits, pop_main_split
from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.messages import counted, print_findings


def convert(
    data: Data,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE.jsonl", help="The schema goes to FILE.schema.yml.")
    ],
    overwrite: Overwrite = False,
) -> None:
    """Write every example as JSONL, duplicates too, and the schema beside them."""
    from hf_compslu.formats import write_corpus
    from hf_compslu.formats.schema_file import schema_beside

    if output.suffix.lower() != ".jsonl":
        raise CompSLUError(f"the output is JSONL, so its name must end in .jsonl, unlike {output}")
    splits = load_splits(data)
    findings = [finding for corpus in splits.values() for finding in corpus.findings]
    count = sum(len(corpus.utterances) for corpus in splits.values())
    print_findings(findings)
    if any(finding.severity == "error" for finding in findings):
        raise CompSLUError("nothing was written, since examples would be lost; fix the errors above")
    if not count:
        raise CompSLUError(f"there are no examples in {', '.join(data)}")
    write_corpus(pop_main_split(splits), output, held_out=splits, overwrite=overwrite)
    marked = "".join(f", {len(corpus.utterances):,} of them marked as {split}" for split, corpus in splits.items())
    print(f"Wrote {counted(count, 'example')} to {output}{marked}, and the schema to {schema_beside(output)}")
