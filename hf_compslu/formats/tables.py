"""Tables with a text column in `[value](slot)` markup and an intent column; CSV and TSV files."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from hf_compslu.core.errors import CompSLUError, Location
from hf_compslu.formats.draft import Draft
from hf_compslu.formats.files import UnknownFormatError
from hf_compslu.formats.markup import parse_rasa
from hf_compslu.formats.rasa import FALLBACK_INTENT
from hf_compslu.formats.split_names import SPLIT_FIELDS, split_named
from hf_compslu.formats.tagged import is_tag

Row = tuple[int, Sequence[str]]

MAX_COLUMNS = 1_000
HEADER_ROWS = 30
NO_HEADER = f"no header in the first {HEADER_ROWS} rows names a `text` column; name the columns `text` and `intent`"

_TEXT = ("text", "utterance", "sentence", "example", "phrase", "query", "question", "message")
_INTENT = ("intent", "label", "class", "category")
_FILLER = {"name", "user", "training", "sample", "annotated", "example", "the"}


class Header(NamedTuple):
    line: int
    names: Sequence[str]
    text: int
    intent: int | None
    split: int | None


def find_header(rows: Iterable[Row]) -> Header | None:
    """The first row that names both columns, or else the first that names the text. A title may stand above it."""
    headers, widest = [], 0
    for line, cells in islice(rows, HEADER_ROWS):
        names = [_column_name(cell) for cell in cells]
        text, intent, split = (
            next((names.index(name) for name in wanted if name in names), None)
            for wanted in (_TEXT, _INTENT, SPLIT_FIELDS)
        )
        width = sum(map(bool, names))
        # In a file without a header, `question` may well be a word or a label.
        if text is not None and (intent is not None or (width > widest and not any(map(is_tag, cells)))):
            headers.append(Header(line, cells, text, intent, split))
        widest = max(widest, width)
    return min(headers, key=lambda header: header.intent is None, default=None)


def _column_name(cell: str) -> str:
    """`text` for `Text`, `Texts`, `Example text` and `Text (English)`."""
    words = [word if word == "class" else word.removesuffix("s") for word in re.findall(r"\w+", _plain(cell))]
    return " ".join([word for word in words if word not in _FILLER] or words[-1:])


def _plain(cell: str) -> str:
    return cell[:100].partition("(")[0].casefold().replace("_", " ")


def read_table(header: Header, rows: Iterable[Row], path: str, draft: Draft) -> None:
    used = (header.text, header.intent, header.split)
    names = [name.strip() for name in header.names]
    for column in (header.text, header.intent):
        if column is not None and [name.casefold() for name in names].count(names[column].casefold()) > 1:
            raise CompSLUError(f"two columns are named {names[column]!r}; rename one", Location(path, header.line))
    width = max(index for index, name in enumerate(names) if name) + 1
    if width > MAX_COLUMNS:
        raise CompSLUError(
            f"the table has {width:,} columns; the limit is {MAX_COLUMNS:,}", Location(path, header.line)
        )
    unused = [name for index, name in enumerate(names) if name and index not in used]
    unnamed = [index for index in range(width) if not names[index]]
    draft.unused_fields(unused, Location(path, header.line), "column")
    intents, blank = [], []
    for line, cells in rows:
        cells, location = [cell.strip() for cell in cells], Location(path, line)
        if not any(cells) or (cells[0].startswith("```") and not any(cells[1:])):
            continue
        cells += [""] * (width - len(cells))
        if line < header.line:
            draft.report("note", "unused", "a row above the header is not used", location)
        if line <= header.line or cells[:width] == names[:width]:
            continue
        if any(cells[width:]):
            draft.report("warning", "unused", "a cell to the right of the named columns is not used", location)
        if any(cells[index] for index in unnamed):
            draft.report("note", "unused", "a column without a name is not used", Location(path))
        intent = None if header.intent is None else cells[header.intent]
        if intent:
            intents.append(intent)
        elif header.intent is not None and cells[header.text]:
            blank.append(location)
        own = draft if header.split is None else draft.of_split(split_named(cells[header.split]))
        try:
            text, slots = parse_rasa(cells[header.text], own, location)
            own.add(text, None if intent == FALLBACK_INTENT else intent, slots, location)
        except CompSLUError as error:
            own.fail(error, location)
    _report_blank_intents(intents, blank, draft)


def _report_blank_intents(intents: list[str], blank: list[Location], draft: Draft) -> None:
    # An intent typed once above each group of rows must not turn the rest into examples of what to reject.
    grouped = 0 < len(intents) == len(set(intents)) <= len(blank)
    for location in blank if intents else ():
        if grouped:
            message = f"the intent is empty; repeat it on every row, or write {FALLBACK_INTENT} for out-of-scope text"
            draft.report("error", "no-intent", message, location)
        else:
            message = "the intent is empty, so a row without slots is an example of what to reject"
            draft.report("warning", "no-intent", message, location)


def read_csv(text: str, path: str, draft: Draft) -> None:
    """The delimiter is the one under which the header shows."""
    found = []
    for delimiter in ",;\t|":
        with suppress(CompSLUError):
            if header := find_header(_rows(text[:100_000], path, delimiter, strict=False)):
                found.append((header, delimiter))
    if not found:
        raise UnknownFormatError(NO_HEADER, Location(path, 1))
    header, delimiter = max(found, key=lambda pair: (pair[0].intent is not None, len(pair[0].names)))
    try:
        rows = list(_rows(text, path, delimiter))
    except CompSLUError:
        if delimiter != "\t":
            raise
        # Spreadsheets quote the cells of a TSV file; other tools leave a quote as it is.
        rows = list(enumerate((line.split("\t") for line in text.split("\n")), 1))
    read_table(header, _well_formed(rows, header, delimiter, path, draft), path, draft)


def _well_formed(rows: list[Row], header: Header, delimiter: str, path: str, draft: Draft) -> Iterator[Row]:
    width = len(header.names)
    for line, cells in rows:
        if line > header.line and len(cells) > width and "".join(cells[width:]).strip():
            message = f"the row has more cells than the header's {width}; quote a text that holds {delimiter!r}"
            draft.report("error", "unreadable", message, Location(path, line))
            continue
        if len(cells) > header.text and "\n" in cells[header.text].strip():
            message = "the text goes over several lines; if these are several rows, a quote is not closed"
            draft.report("warning", "annotation", message, Location(path, line))
        yield line, cells


def _rows(text: str, path: str, delimiter: str, *, strict: bool = True) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        cause = f"invalid CSV ({error}); a quoted cell must end with a quote, and a quote inside it is doubled"
        raise CompSLUError(cause, Location(path, line)) from None
