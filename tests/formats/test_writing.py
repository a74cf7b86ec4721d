"""The JSONL writer and schema files."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_compslu import formats
from hf_compslu.core.corpus import Corpus
from hf_compslu.core.errors import CompSLUError
from hf_compslu.core.schema import Schema, SlotSpec
from hf_compslu.core.utterance import Slot, Utterance
from tests.formats.helpers import write

awkward = st.sampled_from(["no", "007", "~", "a: b", "#", "<<", "- x", "a\u2028b", "a\x85b", "[a](b)", "*", "😀"])
words = awkward | st.text(min_size=1, max_size=6).filter(lambda text: text == text.strip())


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(text=words, intent=words, slot=words, value=words)
def test_any_text_survives_the_round_trip(tmp_path_factory, text, intent, slot, value):
    utterances = [Utterance(text, intent, (Slot(slot, 0, len(text)),)), Utterance(f" {text}\r\n")] * 2
    declared = Schema(slots={slot: SlotSpec(value, {value: (text,)}, closed=True)}, synonyms={text: (value,)})
    corpus = Corpus(utterances, Schema.infer(utterances).merged(declared))
    path = tmp_path_factory.getbasetemp() / "round_trip.jsonl"
    formats.write_corpus(corpus, path, overwrite=True)
    assert formats.read(path) == corpus
    assert len(path.read_text(encoding="utf-8").splitlines()) == 4


def test_a_line_of_jsonl(tmp_path):
    formats.write_jsonl([Utterance("à Oslo", "go", (Slot("city", 2, 6),))], tmp_path / "a.jsonl")
    line = '{"text": "à Oslo", "intent": "go", "slots": [{"name": "city", "start": 2, "end": 6}]}\n'
    assert (tmp_path / "a.jsonl").read_bytes() == line.encode()


def test_schema_file(tmp_path):
    text = """\
        intents:
          book: [to, day]
        slots:
          to:
            values: [no, 007, {OSL: [Oslo]}]
            closed: yes
          day: {type: datetime}
        """
    assert formats.read_schema(write(tmp_path / "s.yml", text)) == Schema(
        {"book": ("to", "day")},
        {"to": SlotSpec(values={"no": (), "007": (), "OSL": ("Oslo",)}, closed=True), "day": SlotSpec(type="datetime")},
    )
    assert formats.read_schema(write(tmp_path / "s.json", '{"slots": {"a": {}}}')) == Schema(slots={"a": SlotSpec()})
    assert formats.read_schema(write(tmp_path / "empty.yml", "# nothing yet\n")) == Schema()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("slots:\n  a: {}\n  b: {type: date}\n", r"s.yml:3: slots.b.type is 'date'"),
        ("intents: {}\nslot:\n  a: {}\n", r"s.yml:3: the schema has the unknown key 'slot'"),
        ("slots:\n  a: {}\n  a: {}\n", r"s.yml:3: the key 'a' occurs twice"),
        ("slots: {}\n---\nintents: {}\n", r"s.yml:3: a schema file holds one"),
    ],
)
def test_a_mistake_in_a_schema_file(tmp_path, text, message):
    with pytest.raises(CompSLUError, match=message):
        formats.read_schema(write(tmp_path / "s.yml", text))
