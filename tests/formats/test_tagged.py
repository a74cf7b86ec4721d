"""CoNLL columns and seq.in folders."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_compslu import formats
from hf_compslu.core.errors import Location
from hf_compslu.formats.tagged import spans_of_tags
from tests.formats.helpers import lines, refusal, rows, texts, warnings, write

NEW_YORK = [("to New York", None, [("city", "New York")])]


@pytest.mark.parametrize("scheme", ["BBII", "SBIE", "UBIL", "SBME"])
@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(runs=st.lists(st.tuples(st.sampled_from([None, "a", "b-c"]), st.integers(1, 4)), min_size=1, max_size=6))
def test_every_scheme_gives_back_its_spans(scheme, runs):
    single, first, middle, last = scheme
    tags, expected = [], []
    for name, length in runs:
        if name:
            expected.append((name, 2 * len(tags), 2 * (len(tags) + length) - 1))
        prefixes = [single] if length == 1 else [first, *middle * (length - 2), last]
        tags += [f"{prefix}-{name}" if name else "O" for prefix in prefixes]
    assert list(spans_of_tags(["w"] * len(tags), tags, Location("file"))[1]) == expected


@pytest.mark.parametrize(
    "text",
    [
        "to O\nNew B-city\nYork I-city",
        "to\tO\r\nNew\tB-city\r\nYork\tE-city\r\n\r\n\r\n",
        "to\t\tO\nNew\tI-city\nYork \tI-city\t\n",
        "to\tO\nNew York\tS-city\n",
        "-DOCSTART- -X- -X- O\n\nto TO B-PP O\nNew NNP B-NP B-city\nYork NNP I-NP I-city\n",
        "# a remark\n1\tto\tO\n2\tNew\tB-city\n3\tYork\tI-city\n",
        "O\tto\nB-city\tNew\nI-city\tYork\n",
        "to\tO\nNew\tB- city\nYork\tI-city\n",
    ],
    ids=["spaces", "BIOES", "IOB1, ragged", "space in a word", "CoNLL-2003", "numbered", "tag first", "space in a tag"],
)
@pytest.mark.parametrize("name", ["a.conll", "a.txt", "a.tsv", "a"])
def test_conll_layouts(tmp_path, name, text):
    assert rows(formats.read(write(tmp_path / name, text))) == NEW_YORK


def test_comments_give_the_intent_and_the_text_as_written(tmp_path):
    text = "# text = 去成都吗？\n# intent = go\n1\t去\tO\n2\t成都\tB-city\n3\t吗？\tO\n\n# intent: greet\n1\thi\tO\n"
    corpus = formats.read(write(tmp_path / "a.conll", text))
    assert rows(corpus) == [("去成都吗？", "go", [("city", "成都")]), ("hi", "greet", [])]
    assert lines(corpus) == [3, 8]


def test_an_intent_column_and_a_blank_word(tmp_path):
    corpus = formats.read(write(tmp_path / "a.conll", "1\tto\tgo\tO\n2\t\tgo\tO\n3\tOslo\tgo\tB-city\n"))
    assert rows(corpus) == [("to  Oslo", "go", [("city", "Oslo")])]


def test_a_hash_may_be_a_word(tmp_path):
    corpus = formats.read(write(tmp_path / "a.conll", "# text = #tbt # plan B-52\n#tbt B-tag\n# O\nplan O\nB-52 O\n"))
    assert rows(corpus) == [("#tbt # plan B-52", None, [("tag", "#tbt")])]


def test_a_text_comment_that_differs_from_the_words_is_listed(tmp_path):
    corpus = formats.read(write(tmp_path / "a.conll", "# text = to Rome\nto O\nOslo B-city\n"))
    assert texts(corpus) == ["to Oslo"] and lines(corpus.findings[0]) == [2]


def test_a_line_without_its_tag(tmp_path):
    assert "a.conll:2: the line has 1 column" in refusal(write(tmp_path / "a.conll", "to O\nNew\nYork I-city\n"))


def seq(folder, **files):
    for name, text in files.items():
        write(folder / name.replace("_", "."), text)
    return folder


def test_seq_folder(tmp_path):
    seq(
        tmp_path, seq_in="to  New York \n\nhi\u2028you\n", seq_out="O B-city I-city\n\nO O\n\n", label="go#ask\n\ngreet"
    )
    expected = [("to New York", "go#ask", [("city", "New York")]), ("hi you", "greet", [])]
    assert rows(formats.read(tmp_path)) == expected
    assert rows(formats.read(*tmp_path.iterdir())) == expected
    assert lines(formats.read(tmp_path)) == [1, 3]


def test_seq_folder_without_labels(tmp_path):
    corpus = formats.read(seq(tmp_path, seq_in="to New York\n", seq_out="O B-city I-city\n"))
    assert rows(corpus) == NEW_YORK and "no intents" in warnings(corpus)[0].message


def test_seq_files_of_different_lengths(tmp_path):
    seq(tmp_path, seq_in="a\nb\nc\n", seq_out="O\nO\nO\n", label="x\ny\n")
    assert refusal(tmp_path) == f"{tmp_path / 'label'}:3: the file has 2 lines, but seq.in has 3"
