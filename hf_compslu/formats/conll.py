"""CoNLL columns: a word and its tag on each line, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from hf_compslu.core.errors import CompSLUError, Location
from hf_compslu.formats.draft import Draft
from hf_compslu.formats.files import UnknownFormatError
from hf_compslu.formats.tagged import check_tag, is_tag, on_sentence, spans_of_tags

_COMMENT = re.compile(r"#\s*(?P<key>[\w.-]+)\s*[=:]\s*(?P<value>.*)")
_SAMPLE_SENTENCES = 200


class _Sentence(NamedTuple):
    comments: dict[str, str]
    lines: list[int]
    rows: list[list[str]]


class _Columns(NamedTuple):
    width: int
    word: int
    tag: int
    intent: int | None


def read_conll(text: str, path: str, draft: Draft, *, certain: bool) -> None:
    """`certain` says that the file's name promises this format, so that bad tags are mistakes in it."""
    sentences = _sentences(text)
    sample = list(islice(sentences, _SAMPLE_SENTENCES))
    columns = _find_columns(sample, path, certain)
    if columns.width > 2 + (columns.word == 1 and columns.tag != 0) + (columns.intent is not None):
        message = f"words are read from column {columns.word + 1} and tags from {columns.tag + 1}; the rest is not used"
        draft.report("note", "unused", message, Location(path))
    unused: set[str] = set()
    for sentence in chain(sample, sentences):
        location = Location(path, sentence.lines[0])
        unused.update(sentence.comments)
        try:
            _add(sentence, columns, draft, location)
        except CompSLUError as error:
            draft.fail(error, location)
    if unused := unused - {"intent", "text"}:
        draft.report("note", "unused", f"these comments are not used: {', '.join(sorted(unused)):.200}", Location(path))


def _add(sentence: _Sentence, columns: _Columns, draft: Draft, location: Location) -> None:
    for line, row in zip(sentence.lines, sentence.rows, strict=True):
        if len(row) != columns.width:
            cause = f"the line has {len(row)} column(s), but the others have {columns.width}"
            raise CompSLUError(cause, Location(location.path, line))
        if not is_tag(row[columns.tag]):
            check_tag(row[columns.tag], Location(location.path, line))
    words, tags = ([row[column] for row in sentence.rows] for column in (columns.word, columns.tag))
    text, slots = on_sentence(sentence.comments.get("text"), *spans_of_tags(words, tags, location), draft, location)
    intent = sentence.comments.get("intent", None if columns.intent is None else sentence.rows[0][columns.intent])
    draft.add(text, intent, slots, location)


def _sentences(text: str) -> Iterator[_Sentence]:
    sentence = _Sentence({}, [], [])
    for number, line in enumerate(chain(text.split("\n"), [""]), 1):
        line = line.strip()
        row = line.split()
        if "\t" in line and len(row) != line.count("\t") + 1:
            row = _cells(line)
        if not row or row[0] == "-DOCSTART-":
            if sentence.rows:
                yield sentence
                sentence = _Sentence({}, [], [])
        elif line[0] == "#" and _is_comment(line, row):
            if comment := _COMMENT.match(line):
                key = comment["key"].lower()
                if sentence.rows and key in sentence.comments:  # The blank line between two sentences is missing.
                    yield sentence
                    sentence = _Sentence({}, [], [])
                sentence.comments[key] = comment["value"]
        else:
            sentence.lines.append(number)
            sentence.rows.append(row)


def _cells(line: str) -> list[str]:
    """Tabs allow a space inside a word, and after a word's number even a blank word."""
    cells = [cell.strip() for cell in line.split("\t")]
    keeps_blank = len(cells) > 3 and cells[0].isdigit()
    return [cell for index, cell in enumerate(cells) if cell or (keeps_blank and index == 1)]


def _is_comment(line: str, row: list[str]) -> bool:
    """`#` and `#hashtag` are also words."""
    return not is_tag(row[-1]) or (len(row) > 2 and "\t" not in line and _COMMENT.match(line) is not None)


def _find_columns(sample: list[_Sentence], path: str, certain: bool) -> _Columns:
    widths = Counter(len(row) for sentence in sample for row in sentence.rows)
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    sentences = [rows for sentence in sample if (rows := [row for row in sentence.rows if len(row) == width])]
    shares = [sum(is_tag(row[i]) for rows in sentences for row in rows) / widths[width] for i in range(width)]
    # The last column of tags holds the slots: CoNLL-2003 has phrase chunks before it.
    tagged = [i for i in range(width) if shares[i] > (0.2 if i == width - 1 and shares[0] < 1 else 0.8)]
    if width < 2 or not (tagged or certain):
        line = sample[0].lines[0] if sample else None
        raise UnknownFormatError(
            "expected CoNLL columns: a word and a tag, such as O or B-city, on each line", Location(path, line)
        )
    tag = tagged[-1] if tagged else width - 1
    numbered = width > 2 and all(row[0].isdigit() for rows in sentences for row in rows)
    # xSID repeats the intent on each line, between the word and its tag.
    repeats_intent = (
        numbered
        and (width, tag) == (4, 3)
        and any(len(rows) > 1 for rows in sentences)
        and all(row[2] == rows[0][2] not in ("_", "-") and not is_tag(row[2]) for rows in sentences for row in rows)
    )
    return _Columns(width, int(numbered or tag == 0), tag, 2 if repeats_intent else None)
