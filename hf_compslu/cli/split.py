"""`compslu split`: the compositional splits, on a user's own data."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from hf_compslu.cli.common import Data, Overwrite
from hf_compslu.core.corpus import Corpus
from hf_compslu.core.messages import counted, print_findings
from hf_compslu.core.output import check_free, staged
from hf_compslu.core.schema import Schema
from hf_compslu.core.utterance import Utterance

# It also marks a folder as one that --overwrite may replace.
_RECORD = "SPLIT.md"


class Kind(StrEnum):
    novel_combo = "novel_combo"
    length = "length"


def split(
    data: Data,
    kind: Annotated[
        Kind, typer.Option(help="Test on new combinations of slot types, or on more slots than training has.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="A new folder for the two sets.")],
    seed: Annotated[int, typer.Option(help="Picks the held-out combinations and the replaced values.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Split data into a training set and a test set of compositional generalisation."""
    from hf_compslu.corpora.loading import load
    from hf_compslu.corpora.splits import split_own_data
    from hf_compslu.formats import write_corpus

    check_free(output, overwrite=overwrite, marker=_RECORD)
    corpus = load(data, "train")
    print_findings(corpus.findings)
    parts = split_own_data(kind.value, corpus.utterances, seed)
    originals = set(corpus.utterances)
    rewritten = sum(row not in originals for row in parts.test)
    remarks = {
        "test": f"; in {rewritten:,}, a value that training lacks is replaced by one that it has" * (rewritten > 0),
        "unused": "; too long to train on, but no test of composition",
    }
    lines = []
    with staged(output, overwrite=overwrite, marker=_RECORD) as folder:
        folder.mkdir()
        for name, rows in parts._asdict().items():
            if rows:
                write_corpus(Corpus(rows, _schema_for(rows, corpus)), folder / f"{name}.jsonl")
                combinations = counted(len({row.combination for row in rows}), "combination")
                lines.append(f"{name}.jsonl: {counted(len(rows), 'example')}, {combinations}{remarks.get(name, '')}")
        record = [f"# The {kind.value} split, with seed {seed}", "", *(f"- {line}" for line in lines), ""]
        (folder / _RECORD).write_text("\n".join(record), encoding="utf-8")
    for line in lines:
        print(f"{output}/{line}")


def _schema_for(rows: list[Utterance], whole: Corpus) -> Schema:
    """What the rows show and what the files declare, without what only the other examples give away."""
    own, shown = Schema.infer(rows), Schema.infer(whole.utterances)
    intents = {
        intent: unshown
        for intent, names in whole.schema.intents.items()
        if (unshown := tuple(name for name in names if name not in shown.intents.get(intent, ())))
    }
    slots = {
        name: replace(spec, seen=())
        for name, spec in whole.schema.slots.items()
        if name in own.slots or name not in shown.slots
    }
    return own.merged(Schema(intents, slots, whole.schema.synonyms))
