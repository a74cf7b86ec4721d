"""`compslu check`: what is wrong or doubtful in the data, by file and line."""

import json
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from hf_compslu.cli.common import Data, load_splits, pop_main_split
from hf_compslu.core.corpus import Corpus, Finding
from hf_compslu.core.messages import counted, print_findings


def check(
    data: Data,
    test: Annotated[
        list[str] | None,
        typer.Option(metavar="DATA", help="Held-out data to compare with. Data named like `test` needs no option."),
    ] = None,
    schema: Annotated[Path | None, typer.Option(metavar="FILE", help="A schema file, as for `train`.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    everything: Annotated[bool, typer.Option("--all", help="List every note, not only the first few.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Find broken annotations, conflicts, thin or misspelt labels and test data that leaked into training."""
    from hf_compslu import formats
    from hf_compslu.corpora.loading import load

    splits = load_splits(data)
    corpus = pop_main_split(splits)
    if schema is not None:
        corpus = replace(corpus, schema=corpus.schema.merged(formats.read_schema(schema)))
    held_out = [part for split, part in splits.items() if split != "unused"]
    if test:
        given = load_splits(test)
        # A folder or a config with training data of its own gives only its test split.
        several = sum(bool(part.utterances) for part in given.values()) > 1 and len(test) == 1
        held_out += [given["test"]] if several and "test" in given else given.values()
    others = load(held_out) if held_out else None
    findings = formats.check(corpus, others)
    if not corpus.utterances and not any(finding.severity == "error" for finding in findings):
        findings.insert(0, Finding("error", "empty", f"there are no training examples in {', '.join(data)}"))

    counts = Counter(finding.severity for finding in findings)
    totals = _totals(corpus, others)
    if as_json:
        print(json.dumps(totals | {"findings": [_as_dict(finding) for finding in findings]}, indent=2))
    else:
        print_findings((f for f in findings if f.severity != "note"), brief=False, file=sys.stdout)
        print_findings((f for f in findings if f.severity == "note"), brief=not everything, file=sys.stdout)
        sizes = ", ".join(counted(totals[f"{noun}s"], noun) for noun in ("example", "intent", "slot"))
        sizes += f", {totals['held_out']:,} held out" if others else ""
        print(f"{sizes}: {', '.join(counted(counts[severity], severity) for severity in ('error', 'warning', 'note'))}")
    if counts["error"] or (strict and counts["warning"]):
        raise typer.Exit(1)


def _totals(corpus: Corpus, held_out: Corpus | None) -> dict[str, Any]:
    return {
        "examples": len(corpus.utterances),
        "intents": len(corpus.schema.intents),
        "slots": len(corpus.schema.slots),
        "held_out": len(held_out.utterances) if held_out else 0,
    }


def _as_dict(finding: Finding) -> dict[str, Any]:
    return finding._asdict() | {"locations": [location._asdict() for location in finding.locations]}
