"""CSV, TSV and Excel files."""

import datetime

import pytest
from openpyxl import Workbook

from hf_compslu import formats
from tests.formats.helpers import lines, refusal, rows, texts, warnings, write

EXPECTED = [("to Zürich, please", "go", [("city", "Zürich")]), ("007", "no", [])]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'text,intent\n"to [Zürich](city), please",go\n007,no'),
        ("a.csv", '\ufeffText,Intent\r\n"to [Zürich](city), please",go\r\n,\r\n007,no\r\n'),
        ("a.csv", "sep=;\nMy examples;;\n\nID;Intent name;User utterance\n1;go;to [Zürich](city), please\n2;no;007\n"),
        ("a.csv", ',text, label\n0, "to [Zürich](city), please", go\n,text,label\n1, 007 , no\n'),
        ("a.csv", '```csv\ntext,intent\n"to [Zürich]{""entity"": ""city""}, please",go\n007,no\n```\n'),
        ("a.tsv", "sentence\tintent\nto [Zürich](city), please\tgo\n007\tno\n"),
        ("a.txt", "text\tintent\nto [Zürich](city), please\tgo\n007\tno\n"),
    ],
)
def test_as_spreadsheets_save_them(tmp_path, name, text):
    corpus = formats.read(write(tmp_path / name, text))
    assert rows(corpus) == EXPECTED and warnings(corpus) == []


def test_a_tsv_file_that_leaves_quotes_as_they_are(tmp_path):
    path = write(tmp_path / "a.tsv", 'text\tintent\n"Help" by them\tplay\n"open\tplay\n')
    assert texts(formats.read(path)) == ['"Help" by them', '"open']


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("text,intent\nhi,greet\nyes, please,affirm\n", ":3: the row has more cells"),
        ('text,intent\nhi,greet\n"yes,affirm\nno,deny\n', ":3: invalid CSV"),
        ("hi,greet\nwhy,question\nno,deny\n", ":1: no header"),
        ("text,text,intent\na,b,c\n", ":1: two columns are named 'text'"),
        ("intent,text\ngreet,hi\n,hello\nleave,bye\n,ciao\n", ":3: the intent is empty; repeat it on every row"),
    ],
)
def test_what_would_be_misread_is_refused(tmp_path, text, message):
    assert f"a.csv{message}" in refusal(write(tmp_path / "a.csv", text))


def test_another_encoding_is_refused_with_its_line(tmp_path):
    (tmp_path / "a.csv").write_bytes("text,intent\nhi,a\nZürich,b\n".encode("cp1252"))
    assert "a.csv:3: the file is not UTF-8" in refusal(tmp_path / "a.csv")


def test_doubtful_rows_and_columns_are_listed(tmp_path):
    text = 'text,intent,slots\n"a\nb",x,\nc,x,\npurple,,\n,x,\ngreen,nlu_fallback,\n'
    corpus = formats.read(write(tmp_path / "a.csv", text))
    assert [row[:2] for row in rows(corpus)] == [("a\nb", "x"), ("c", "x"), ("purple", None), ("green", None)]
    assert {finding.kind: lines(finding) for finding in warnings(corpus)} == {
        "unused": [1],
        "annotation": [2],
        "no-intent": [5],
        "empty": [6],
    }


def test_a_split_column(tmp_path):
    path = write(tmp_path / "a.csv", "text,intent,split\na,x,Train\nb,x,Test\n")
    assert (texts(formats.read(path)), texts(formats.read(path, split="test"))) == (["a"], ["b"])


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for title, table in sheets.items():
        sheet = book.create_sheet(title)
        for row in table:
            sheet.append(row)
    return book


def read(book, tmp_path, **options):
    book.save(tmp_path / "a.xlsx")
    return formats.read(tmp_path / "a.xlsx", **options)


def test_workbook(tmp_path):
    table = [["Our bot"], [], [None, "Text", "Intent"], [None, "to [Zürich](city), please", "go"], [None, "007", "no"]]
    corpus = read(workbook(Sheet1=table), tmp_path)
    assert rows(corpus) == EXPECTED and lines(corpus) == [4, 5]


def test_cells_that_excel_turned_into_numbers_and_dates(tmp_path):
    table = [["text", "intent"], [42, 1], [4.5, True], [datetime.date(2030, 3, 4), "day"]]
    corpus = read(workbook(Sheet1=table), tmp_path)
    assert [row[:2] for row in rows(corpus)[:2]] == [("42", "1"), ("4.5", "TRUE")]
    assert [lines(finding) for finding in warnings(corpus)] == [[3], [4]]


def test_an_intent_merged_over_its_rows(tmp_path):
    book = workbook(Sheet1=[["text", "intent"], ["hi", "greet"], ["hello"], ["hey"], ["bye", "leave"]])
    book.active.merge_cells("B2:B4")
    assert [row[1] for row in rows(read(book, tmp_path))] == ["greet", "greet", "greet", "leave"]


def test_sheets(tmp_path):
    tables = {title: [["text", "intent"], [title, "x"]] for title in ("Travel", "Food", "Old", "Test")}
    book = workbook(**tables, Help=[["how to fill this in"]])
    book["Old"].sheet_state = "hidden"
    corpus = read(book, tmp_path)
    assert texts(corpus) == ["Travel", "Food"]
    assert str(corpus.utterances[1].location).endswith("a.xlsx[Food]:2")
    assert [finding.locations[0].path.rpartition("[")[2] for finding in warnings(corpus)] == ["Old]", "Help]", "Test]"]
    assert texts(read(book, tmp_path, split="test")) == ["Test"]


def test_a_damaged_workbook(tmp_path):
    assert "not a readable .xlsx workbook" in refusal(write(tmp_path / "a.xlsx", "text,intent\n"))
