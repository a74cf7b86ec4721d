"""Finding the data in a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from hf_compslu.core.errors import CompSLUError, Location
from hf_compslu.formats.detection import CONLL, JSON, TABLE, WORKBOOK, YAML, read_file
from hf_compslu.formats.draft import Draft
from hf_compslu.formats.files import UnknownFormatError
from hf_compslu.formats.schema_file import schema_beside
from hf_compslu.formats.seq import SEQ_FILES
from hf_compslu.formats.split_names import TEST, TRAIN, split_hinted, split_named, splits_of

MAX_FILES = 20_000

_DATA_SUFFIXES = (*YAML, *JSON, *TABLE, *WORKBOOK, *CONLL)
_SPREADSHEETS = (".xls", ".ods", ".numbers")
# Hidden files, Python's caches, Office's lock files and what macOS adds to an archive.
_LITTER = (".", "__", "~$")


def read_folder(folder: Path, draft: Draft) -> None:
    paths = []
    for path in _walk_project(folder, draft) if _is_rasa_project(folder) else _walk(folder):
        paths.append(path)
        if len(paths) > MAX_FILES:
            raise CompSLUError(f"the folder has more than the limit of {MAX_FILES:,} files", Location(str(folder)))
    # These are read with the file that they belong to.
    companions = {schema_beside(path) for path in paths if path.suffix.lower() == ".jsonl"}
    companions |= {path.with_name(name) for path in paths if path.name == SEQ_FILES[0] for name in SEQ_FILES[1:]}
    paths = [path for path in paths if path not in companions]
    names = [path.relative_to(folder) for path in paths]
    for path, name, split in zip(paths, names, splits_of(names), strict=True):
        _read_found(path, draft, split)
        if split is None and split_hinted(str(name)) == TEST:
            message = "the name suggests test data, but it is read with the rest; if it is, move it to a folder `test`"
            draft.report("warning", "split", message, Location(str(path)))


def _read_found(path: Path, draft: Draft, split: str | None) -> None:
    file, suffix = Location(str(path)), path.suffix.lower()
    expected = suffix in _DATA_SUFFIXES + _SPREADSHEETS or path.name in (*SEQ_FILES, "nlu.md")
    if not (expected or suffix in ("", ".txt") or split_named(suffix)):
        draft.report("note", "unused", "the file is not used", file)
        return
    own = draft.of_split(split)
    try:
        read_file(path, own)
    except CompSLUError as error:
        unknown = isinstance(error, UnknownFormatError)
        if expected and not unknown:
            own.fail(error, file)
        elif expected or not unknown:
            own.report("warning", "unused", f"the file is not used: {error.cause}", file)
        else:
            own.report("note", "unused", "the file is not used", file)


def _is_rasa_project(folder: Path) -> bool:
    marks = ("config.yml", "config.yaml", "domain.yml", "domain.yaml", "domain")
    return (folder / "data").is_dir() and any((folder / name).exists() for name in marks)


def _walk_project(folder: Path, draft: Draft) -> Iterator[Path]:
    """Rasa trains on `data/` alone. Beside it lie models, results, and the copies made by `rasa data split`."""
    # Both splits exist even if empty, so that neither ever stands in for the other.
    draft.of_split(TRAIN)
    draft.of_split(TEST)
    for path in sorted(folder.iterdir()):
        if path.is_dir() and (path.name == "data" or split_named(path.name)):
            yield from _walk(path)
        elif not path.name.startswith(_LITTER):
            draft.report("note", "unused", "only data/ and tests/ of a Rasa project are read", Location(str(path)))


def _walk(folder: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise error

    visited = {folder.resolve()}
    for parent, folders, files in os.walk(folder, onerror=fail, followlinks=True):
        names, folders[:] = sorted(folders), []
        for name in names:
            target = Path(parent, name).resolve()
            if not name.startswith(_LITTER) and target not in visited:
                visited.add(target)
                folders.append(name)
        yield from (Path(parent, name) for name in sorted(files) if not name.startswith(_LITTER))
