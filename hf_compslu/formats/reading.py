"""Files, folders and datasets in; a corpus out."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from hf_compslu.core.corpus import Corpus
from hf_compslu.core.errors import CompSLUError, Location
from hf_compslu.formats.assembly import assemble
from hf_compslu.formats.detection import read_file
from hf_compslu.formats.draft import Draft
from hf_compslu.formats.folders import read_folder
from hf_compslu.formats.garbage import paused_collector
from hf_compslu.formats.records import dataset_records, read_records
from hf_compslu.formats.seq import SEQ_FILES
from hf_compslu.formats.split_names import TEST, TRAIN, splits_of


@paused_collector()
def read(*paths: str | PathLike[str], split: str | None = None) -> Corpus:
    """Read files and folders of any format, or raise at what can't be read.

    Where a folder or a file holds several splits, `split` picks one: by default, the training data.
    """
    whole = Draft()
    sources = _sources(paths)
    for path, named in sources.items():
        whole.extend(_pick(_read_path(path), split, Location(str(path))))
        if named == TEST and split in (None, TRAIN) and set(sources.values()) != {TEST}:
            whole.report(
                "warning", "split", "this is named as test data, but is read with the rest", Location(str(path))
            )
    return _complete(whole, ", ".join(map(str, paths)), split)


def read_dataset(dataset: Iterable[Any], split: str | None = None) -> Corpus:
    """Read a `datasets.Dataset`, or any dicts, in one of the forms of a JSONL line."""
    draft = Draft()
    read_records(dataset_records(dataset), draft)
    return _complete(_pick(draft, split, Location("dataset")), "the dataset", split)


@paused_collector()
def read_splits(*paths: str | PathLike[str]) -> dict[str, Corpus]:
    """Everything in the paths, by split, for checking: what can't be read is a finding, not an exception.

    Here the names of the paths count too, so `train.jsonl` and `test.jsonl` are two splits.
    """
    drafts: dict[str, Draft] = {}
    for path, named in _sources(paths).items():
        draft = _read_path(path)
        for split, part in [(named or TRAIN, draft), *draft.splits.items()]:
            drafts.setdefault(split, Draft()).extend(part)
    return {split: assemble(draft) for split, draft in drafts.items()}


def _sources(paths: Iterable[str | PathLike[str]]) -> dict[Path, str | None]:
    """Each source once, although `atis/train/*` names three files of it, with the split that sets it apart by name."""
    distinct: dict[Path, Path] = {}
    for path in (Path(path).expanduser() for path in paths):
        if not path.exists():
            raise CompSLUError("no such file or folder", Location(str(path)))
        path = path.with_name(SEQ_FILES[0]) if path.name in SEQ_FILES and path.is_file() else path
        distinct.setdefault(path.resolve(), path)
    if not distinct:
        raise CompSLUError("no data was given")
    common = os.path.commonpath(list(distinct))
    return dict(zip(distinct.values(), splits_of([path.relative_to(common) for path in distinct]), strict=True))


def _read_path(path: Path) -> Draft:
    draft = Draft()
    with draft.attempt(Location(str(path))):
        (read_folder if path.is_dir() else read_file)(path, draft)
    return draft


def _pick(draft: Draft, split: str | None, source: Location) -> Draft:
    """One split of a source. Examples that no name marks are training data, unless they are all that there is."""
    parts = dict(draft.splits)
    if not parts:
        return draft
    # What belongs to no split goes with whichever is picked: a line that can't be read may be of any.
    picked = Draft(places=draft.places, schemas=draft.schemas)
    if draft.examples or TRAIN in parts:
        parts[TRAIN] = Draft()
        parts[TRAIN].extend(replace(draft, places=defaultdict(list), schemas=[]))
        parts[TRAIN].extend(draft.splits.get(TRAIN, Draft()))
    wanted = split or TRAIN
    if wanted not in parts:
        if len(parts) > 1:
            raise CompSLUError(
                f"there is no {wanted} split here, only {' and '.join(parts)}; name a file in it", source
            )
        [wanted] = parts
        if split is not None:
            picked.report("warning", "split", f"this is named as {wanted} data, but is read as {split} data", source)
    picked.extend(parts.pop(wanted))
    by_design = wanted in draft.splits and bool(draft.splits[wanted].examples)
    if wanted == TRAIN and by_design and parts:
        for file in _files(draft):
            picked.report("warning", "split", "examples of no named split are read as training data", file)
    for name, part in parts.items():
        for file in _files(part):
            message = f"{name} data is left out of the {wanted} split"
            picked.report("note" if by_design else "warning", "split", message, file)
        for (severity, kind, message), locations in () if part.examples else part.places.items():
            picked.places["note" if severity == "error" else severity, kind, message] += locations
    return picked


def _files(draft: Draft) -> list[Location]:
    return [Location(path) for path in dict.fromkeys(e.location.path for e in draft.examples if e.location)]


def _complete(draft: Draft, source: str, split: str | None) -> Corpus:
    corpus = assemble(draft)
    errors = [finding for finding in corpus.findings if finding.severity == "error"]
    if errors:
        others = sum(len(error.locations) for error in errors) - 1
        more = f" (and {others:,} more; `compslu check` lists them all)" if others else ""
        raise CompSLUError(errors[0].message + more, errors[0].locations[0])
    if not corpus.utterances:
        reasons = "".join(f"\n  {f._replace(locations=f.locations[:1])}" for f in corpus.findings[:5])
        raise CompSLUError(f"there are no {f'{split} ' if split else ''}examples in {source}{reasons}")
    return corpus
