"""A folder with `seq.in`, `seq.out` and `label`: a line of words, a line of tags and an intent for each example."""

from itertools import zip_longest
from pathlib import Path

from hf_compslu.core.errors import CompSLUError, Location
from hf_compslu.core.tags import OUTSIDE
from hf_compslu.formats.draft import Draft
from hf_compslu.formats.files import read_text
from hf_compslu.formats.tagged import spans_of_tags

SEQ_FILES = ("seq.in", "seq.out", "label")


def read_seq(folder: Path, draft: Draft) -> None:
    words_path, tags_path, labels_path = (folder / name for name in SEQ_FILES)
    sentences = _lines(words_path)
    tag_lines, labels = (_beside(path, len(sentences), draft) for path in (tags_path, labels_path))
    words_name, tags_name = str(words_path), str(tags_path)
    for line, (sentence, tags, label) in enumerate(zip_longest(sentences, tag_lines, labels, fillvalue=""), 1):
        words, label, location = sentence.split(), label.strip(), Location(words_name, line)
        if not (words or tags.strip() or label):
            continue
        if labels and not label:
            draft.report("warning", "no-intent", "the line has no intent", Location(str(labels_path), line))
        try:
            text, slots = spans_of_tags(
                words, tags.split() if tag_lines else [OUTSIDE] * len(words), Location(tags_name, line)
            )
            draft.add(text, label, slots, location)
        except CompSLUError as error:
            draft.fail(error, location)


def _lines(path: Path) -> list[str]:
    text = read_text(path).rstrip()
    return text.split("\n") if text else []


def _beside(path: Path, count: int, draft: Draft) -> list[str]:
    if not path.exists():
        missing = "intents" if path.name == "label" else "slots"
        draft.report(
            "warning", "missing", f"there is no such file, so the examples have no {missing}", Location(str(path))
        )
        return []
    lines = _lines(path)
    if len(lines) != count:
        location = Location(str(path), min(len(lines), count) + 1)
        raise CompSLUError(f"the file has {len(lines):,} lines, but seq.in has {count:,}", location)
    return lines
