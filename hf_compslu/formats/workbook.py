"""Excel workbooks."""

import re
import warnings
import zipfile
import zlib
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from hf_compslu.core.errors import CompSLUError, Location
from hf_compslu.formats.draft import Draft
from hf_compslu.formats.files import MAX_FILE_BYTES, UnknownFormatError, check_size
from hf_compslu.formats.split_names import split_named
from hf_compslu.formats.tables import NO_HEADER, Header, find_header, read_table

# Empty cells count, up to the last one that a row records.
MAX_CELLS = 20_000_000
MAX_ROWS = 1_048_576

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell\s+ref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')
_DAMAGED = (zipfile.BadZipFile, zlib.error, ParseError, LookupError, TypeError, ValueError, EOFError, OSError)


def read_workbook(path: Path, draft: Draft) -> None:
    """Every visible sheet that has a header. With several sheets, a place reads `file.xlsx[Sheet]:row`."""
    check_size(path)
    file = Location(str(path))
    try:
        sheets = _load(path)
    except CompSLUError:
        raise
    except _DAMAGED as error:
        raise CompSLUError(f"this is not a readable .xlsx workbook ({error})", file) from None
    tables = []
    for title, visible, values, merged in sheets:
        name = str(path) if len(sheets) == 1 else f"{path}[{title}]"
        rows = {line: [_as_typed(value) for value in cells] for line, cells in values.items()}
        header = find_header(rows.items()) if visible else None
        if header is not None:
            tables.append(name)
            own = draft.of_split(split_named(title) if len(sheets) > 1 else None)
            _spread_intents(rows, merged, header)
            _report_converted(values, header, name, own)
            read_table(header, rows.items(), name, own)
        elif rows:
            reason = "has no `text` column" if visible else "is hidden"
            draft.report("warning", "unused", f"the sheet {reason} and is not used", Location(name))
    if not tables:
        raise UnknownFormatError(NO_HEADER, file)


def _load(path: Path) -> list[tuple[str, bool, dict[int, tuple[Any, ...]], list[Any]]]:
    """Each sheet's title, whether it is visible, its rows that aren't empty, and its merged ranges."""
    from openpyxl import load_workbook
    from openpyxl.utils import range_boundaries

    with path.open("rb") as stream, zipfile.ZipFile(stream) as archive, warnings.catch_warnings():
        # zipfile never unpacks more than an entry declares.
        if sum(entry.file_size for entry in archive.infolist()) > MAX_FILE_BYTES:
            raise CompSLUError(
                f"the workbook unpacks to more than the limit of {MAX_FILE_BYTES // 2**20} MiB", Location(str(path))
            )
        warnings.filterwarnings("ignore", module="openpyxl")  # They are about styles and extensions.
        sheets, cell_count = [], 0
        for sheet in load_workbook(stream, read_only=True, data_only=True, keep_links=False).worksheets:
            sheet.reset_dimensions()  # Some programs record a wrong size, which would cut the sheet short.
            rows = {}
            for line, cells in enumerate(sheet.iter_rows(values_only=True), 1):
                cell_count += len(cells) or 1
                if line > MAX_ROWS or cell_count > MAX_CELLS:
                    cause = f"the workbook is past the limit of {MAX_ROWS:,} rows a sheet or {MAX_CELLS:,} cells"
                    raise CompSLUError(cause, Location(str(path), line))
                if cells.count(None) < len(cells):
                    rows[line] = cells
            # openpyxl gives merged ranges only when it holds every cell in memory, those of the ranges too.
            merged = [range_boundaries(ref.decode()) for ref in _MERGED.findall(archive.read(sheet._worksheet_path))]
            sheets.append((sheet.title, sheet.sheet_state == "visible", rows, merged))
        return sheets


def _as_typed(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else str(value)


def _spread_intents(rows: dict[int, list[str]], merged: list[Any], header: Header) -> None:
    """An intent in a cell merged over several rows holds for them all."""
    column, done, last = header.intent, header.line, max(rows)
    for left, top, _, bottom in sorted(merged):
        if column is not None and left == column + 1 and top > done and len(rows.get(top, ())) > column:
            done = min(bottom, last)
            for cells in filter(None, map(rows.get, range(top + 1, done + 1))):
                cells += [""] * (column + 1 - len(cells))
                cells[column] = rows[top][column]


def _report_converted(values: dict[int, tuple[Any, ...]], header: Header, name: str, draft: Draft) -> None:
    for line, cells in values.items():
        value = cells[header.text] if line > header.line and len(cells) > header.text else None
        if value is not None and not isinstance(value, str | int):
            message = f"the text is stored as a date or number, and is read as {_as_typed(value)!r}; format it as text"
            draft.report("warning", "converted", message, Location(name, line))
