"""Telling the user what was found in their data."""

import re
import sys
from collections import Counter
from collections.abc import Iterable
from typing import TextIO

from hf_compslu.core.corpus import Finding

_SHOWN = 5
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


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
