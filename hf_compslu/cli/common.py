"""What the commands share."""

import re
import sys
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, TextIO

import typer

from hf_compslu.core.corpus import Corpus, Finding
from hf_compslu.core.schema import Schema

Data = Annotated[
    list[str], typer.Argument(metavar="DATA", help="Files, folders or dataset configs.", show_default=False)
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an earlier output at the same path.")]

_SHOWN = 5
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def load_splits(data: list[str]) -> dict[str, Corpus]:
    """Every split of the DATA argument. What can't be read is among the findings."""
    from hf_compslu.corpora.configs import CONFIGS
    from hf_compslu.corpora.loading import load
    from hf_compslu.formats import read_splits

    paths = [item for item in data if item not in CONFIGS]
    configs = [item for item in data if item in CONFIGS]
    splits = read_splits(*paths) if paths else {}
    for split in ("train", "validation", "test") if configs else ():
        splits[split] = load([splits[split], *configs] if split in splits else configs, split)
    return splits


def pop_main_split(splits: dict[str, Corpus]) -> Corpus:
    """Take out the training data; or, if there is none and only one other split has examples, that one."""
    from hf_compslu.corpora.loading import load

    filled = [split for split, corpus in splits.items() if corpus.utterances]
    main = filled[0] if len(filled) == 1 else "train"
    names = [split for split in splits if split == main or split not in filled]
    return load([splits.pop(split) for split in names]) if names else Corpus([], Schema())


def print_findings(findings: Iterable[Finding], *, brief: bool = True, file: TextIO | None = None) -> None:
    """Print findings as `file:line: severity: message`, by default to stderr.

    Further places follow, a line each. `brief` keeps to the first few places, and the first few findings of a kind.
    """
    file = file or sys.stderr
    seen: Counter[tuple[str, str]] = Counter()
    for finding in findings:
        seen[finding.severity, finding.kind] += 1
        if brief and seen[finding.severity, finding.kind] > _SHOWN:
            continue
        others = finding.locations[1:]
        lines = [str(finding._replace(locations=finding.locations[:1]))]
        lines += [f"    also {location}" for location in (others[:_SHOWN] if brief else others)]
        if brief and len(others) > _SHOWN:
            lines.append(f"    and {counted(len(others) - _SHOWN, 'more place')}")
        for line in lines:
            print(_printable(line, file.encoding or "utf-8"), file=file)
    for (severity, kind), count in seen.items():
        if brief and count > _SHOWN:
            print(
                f"{counted(count - _SHOWN, f'more {severity}')} of the kind {kind}; `compslu check --all` lists them",
                file=file,
            )


def _printable(line: str, encoding: str) -> str:
    """Text from the data must neither steer the terminal nor fail in its encoding."""
    escaped = _CONTROL.sub(lambda match: repr(match[0])[1:-1], line)
    return escaped.encode(encoding, "backslashreplace").decode(encoding)
