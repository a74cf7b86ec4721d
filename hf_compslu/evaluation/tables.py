"""A summary as tables for a terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from hf_compslu.evaluation.figures import p_value, percent, points
from hf_compslu.evaluation.metrics import TITLES
from hf_compslu.evaluation.result import GROUPINGS

WORST_ROWS = 10


def print_summary(summary: Mapping[str, Any]) -> None:
    """Scores are percentages. The lists of intents, confusions and slots are cut to their worst rows."""
    # Labels are users' text, not markup.
    console = Console(markup=False, emoji=False, highlight=False)
    console.print(f"{summary['model']}: {summary['examples']:,} examples", style="bold", soft_wrap=True)
    tables = [_scores(summary)]
    if "comparison" in summary:
        tables.append(_comparison(summary))
    tables += [_groups(title, summary[name]) for name, title in GROUPINGS.items() if name in summary]
    if "by_intent" in summary:
        tables.append(_labels("Intent", summary["by_intent"]))
    if summary.get("confusions"):
        rows = [(row["gold"], row["predicted"] or "nothing", f"{row['count']:,}") for row in summary["confusions"]]
        tables.append(_worst(("Gold intent", "Taken for", "Examples"), rows))
        tables[-1].columns[1].justify = "left"
    if "by_slot" in summary:
        tables.append(_labels("Slot", summary["by_slot"]))
    for table in tables:
        console.print("", table)
    for note in summary["notes"]:
        console.print(f"\n{_printable(note)}", soft_wrap=True)


def _scores(summary: Mapping[str, Any]) -> Table:
    return _table(
        ("Score", "%", "95% interval"),
        (
            (title, percent(summary[name]), " to ".join(map(percent, summary["intervals"].get(name, ()))))
            for name, title in TITLES.items()
            if name in summary
        ),
    )


def _comparison(summary: Mapping[str, Any]) -> Table:
    return _table(
        (f"Against {summary['comparison']['model']}", "Its %", "Difference", "95% interval", "p"),
        (
            (
                TITLES[name],
                percent(row["other"]),
                points(row["difference"]),
                " to ".join(map(points, row["interval"])),
                p_value(row["p_value"]),
            )
            for name, row in summary["comparison"]["scores"].items()
        ),
    )


def _groups(title: str, groups: Mapping[str, Mapping[str, float]]) -> Table:
    names = [name for name in TITLES if any(name in row for row in groups.values())]
    return _table(
        (title, "Examples", *(TITLES[name] for name in names)),
        (
            (group, f"{row['examples']:,}", *(percent(row[name]) if name in row else "" for name in names))
            for group, row in groups.items()
        ),
    )


def _labels(title: str, scores: Mapping[str, Mapping[str, float]]) -> Table:
    rows = [
        (
            name,
            *(percent(row[key]) for key in ("f1", "precision", "recall")),
            f"{row['gold']:,}",
            f"{row['predicted']:,}",
        )
        for name, row in sorted(scores.items(), key=lambda item: (item[1]["f1"], -item[1]["gold"]))
    ]
    return _worst((title, "F1", "Precision", "Recall", "Gold", "Predicted"), rows)


def _worst(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    table = _table(headings, rows[:WORST_ROWS])
    if len(rows) > WORST_ROWS:
        table.caption = f"The worst {WORST_ROWS} of {len(rows):,}; --json has all."
    return table


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, caption_justify="left")
    for index, heading in enumerate(headings):
        table.add_column(heading, justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(_printable, row))
    return table


def _printable(text: str) -> str:
    """A label must not steer the terminal."""
    return text if text.isprintable() else repr(text)[1:-1]
