"""Telling a file's format, and handing it to its reader."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from hf_compslu.core.errors import CompSLUError, Location
from hf_compslu.formats.conll import read_conll
from hf_compslu.formats.draft import Draft
from hf_compslu.formats.files import UnknownFormatError, read_text
from hf_compslu.formats.rasa import OTHER_RASA_KEYS, read_rasa_json, read_rasa_yaml
from hf_compslu.formats.records import is_record, jsonl_records, read_records
from hf_compslu.formats.schema_file import is_schema, read_schema, schema_beside, schema_of
from hf_compslu.formats.seq import SEQ_FILES, read_seq
from hf_compslu.formats.snips import is_snips_yaml, read_snips_json, read_snips_yaml
from hf_compslu.formats.tables import read_csv
from hf_compslu.formats.trees import decode_json, load_json, load_yaml, locate
from hf_compslu.formats.workbook import read_workbook

YAML = (".yml", ".yaml")
JSON = (".json", ".jsonl", ".ndjson")
TABLE = (".csv", ".tsv")
WORKBOOK = (".xlsx", ".xlsm")
CONLL = (".conll", ".conllu", ".bio", ".iob", ".iob2", ".bioes", ".bmes")

_ADVICE = {
    ".md": "Markdown is not read; `rasa data convert nlu` in Rasa 2 turns it into YAML",
    **dict.fromkeys((".xls", ".ods", ".numbers"), "this kind of spreadsheet is not read; save it as .xlsx or CSV"),
    **dict.fromkeys((".zip", ".gz", ".tar", ".tgz"), "archives are not read; unpack it"),
}
_FORMATS = "Rasa or Snips data, JSONL, CoNLL columns, or a table with a `text` column"


def read_file(path: Path, draft: Draft) -> None:
    suffix, file = path.suffix.lower(), Location(str(path))
    if suffix in _ADVICE:
        raise UnknownFormatError(_ADVICE[suffix], file)
    if path.name in SEQ_FILES:
        return read_seq(path.parent, draft)
    if suffix in WORKBOOK:
        return read_workbook(path, draft)
    text = read_text(path)
    if not text.strip():
        return draft.report("warning", "empty", "the file is empty", file)
    if suffix in YAML:
        return _read_documents(load_yaml(text, file.path), file, draft)
    if suffix in JSON or (suffix not in TABLE + CONLL and text.lstrip().startswith('{"')):
        return _read_json(text, path, draft)
    if suffix in CONLL:
        return read_conll(text, file.path, draft, certain=True)
    try:
        return (
            read_csv(text, file.path, draft) if suffix in TABLE else read_conll(text, file.path, draft, certain=False)
        )
    except UnknownFormatError:
        # Columns of words and tags come as .tsv too, and Excel saves its tab-separated tables as .txt.
        with suppress(UnknownFormatError):
            if suffix == ".tsv":
                return read_conll(text, file.path, draft, certain=False)
            if "\t" in text:
                return read_csv(text, file.path, draft)
        raise


def _read_json(text: str, path: Path, draft: Draft) -> None:
    file = Location(str(path))
    first_line = None
    with suppress(CompSLUError):
        first_line = decode_json(text.lstrip().partition("\n")[0], file)
    if is_record(first_line) or (path.suffix.lower() in JSON[1:] and not text.lstrip().startswith(("[", "{\n"))):
        read_records(jsonl_records(text, file.path, draft), draft)
        if schema_beside(path).exists():
            draft.schemas.append(read_schema(schema_beside(path)))
        return
    document = load_json(text, file.path)
    if isinstance(document, list) and any(map(is_record, document)):
        read_records(((record, locate(record, file)) for record in document), draft)
    else:
        _read_documents([document], file, draft)


def _read_documents(documents: list[Any], file: Location, draft: Draft) -> None:
    if not documents:
        draft.report("note", "empty", "the file has only comments", file)
    for document in documents:
        location = locate(document, file)
        try:
            _read_document(document if isinstance(document, dict) else {}, location, draft)
        except CompSLUError as error:
            if len(documents) == 1:
                raise
            draft.fail(error, location)


def _read_document(document: dict[str, Any], location: Location, draft: Draft) -> None:
    file = Location(location.path)
    intents = document.get("intents")
    if "rasa_nlu_data" in document:
        read_rasa_json(document, file, draft)
    elif isinstance(intents, dict) and any(isinstance(i, dict) and "utterances" in i for i in intents.values()):
        read_snips_json(document, file, draft)
    elif is_snips_yaml(document):
        read_snips_yaml(document, file, draft)
    elif is_schema(document):
        draft.schemas.append(schema_of(document, file))
    elif "nlu" in document or (
        file.path.lower().endswith(YAML) and document.keys() & {*OTHER_RASA_KEYS, "intents", "slots"}
    ):
        read_rasa_yaml(document, file, draft)
    elif is_record(document):
        read_records([(document, location)], draft)
    else:
        keys = f"; its keys are {', '.join(document):.100}" if document else ""
        raise UnknownFormatError(f"this is not {_FORMATS}{keys}", location)
