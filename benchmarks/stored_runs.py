"""Experiments that are run once and stored as small files, and the tables made from them."""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

Result = dict[str, Any]
RESULTS = Path(__file__).with_name("results")
NOT_RUN = "–"
USAGE = """
Finished runs are stored and skipped, so the command resumes where it stopped, and several may share a folder.
After a change to a recipe, delete its files. Corpora are read as by `load_dataset`; see COMPSLU_MIRROR.
"""


def command(doc: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=f"{doc}{USAGE}", formatter_class=argparse.RawTextHelpFormatter)
    arguments.add_argument("--results", type=Path, default=RESULTS, help="the folder of stored runs")
    arguments.add_argument("--print", action="store_true", help="run nothing; print the tables of what is stored")
    arguments.add_argument("--threads", type=int, default=1, help="two commands of one thread beat one of two")
    return arguments


class Store:
    """A run is a named tuple, and its fields name its file."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, run: Any, suffix: str = "json") -> Path:
        return self.folder / f"{'-'.join(map(str, run))}.{suffix}"

    def finish(self, runs: Iterable[Any], execute: Callable[[Any], Result], threads: int) -> None:
        torch.set_num_threads(threads)
        self.folder.mkdir(parents=True, exist_ok=True)
        for run in runs:
            with suppress(Timeout), FileLock(self.path(run, "lock"), blocking=False):
                if not self.path(run).exists():
                    print(self.path(run).stem, file=sys.stderr)
                    start = time.process_time()
                    result = execute(run) | {"cpu_seconds": round(time.process_time() - start)}
                    self.path(run, "partial").write_text(json.dumps(_rounded(result)) + "\n")
                    self.path(run, "partial").replace(self.path(run))

    def percents(self, runs: Iterable[Any], *keys: str) -> list[float]:
        """What the finished runs hold under these nested keys."""
        values = []
        for result in filter(None, map(self.read, runs)):
            with suppress(KeyError):
                value: Any = result
                for key in keys:
                    value = value[key]
                values.append(100 * value)
        return values

    def read(self, run: Any) -> Result | None:
        return json.loads(self.path(run).read_bytes()) if self.path(run).exists() else None


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return round(value, 5) if isinstance(value, float) else value


def summary(values: Sequence[float]) -> str:
    """The mean and the standard deviation, or a dash where nothing was run."""
    if not values:
        return NOT_RUN
    return f"{statistics.mean(values):.1f}" + (f" ± {statistics.stdev(values):.1f}" if len(values) > 1 else "")


def beside(ours: str, published: float | None) -> str:
    return ours if published is None else f"{ours} ({published:.1f})"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]], labels: int = 1) -> None:
    """In Markdown. The first `labels` columns are text, and the rest figures. Rows with no run are left out."""
    rows = [row for row in rows if not all(str(cell).startswith(NOT_RUN) for cell in row[labels:])]
    if not rows:
        return
    print(f"\n{title}\n")
    for row in (header, ["---"] * labels + ["--:"] * (len(header) - labels), *rows):
        print(f"| {' | '.join(map(str, row))} |")
